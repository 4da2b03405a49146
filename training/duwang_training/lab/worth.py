"""What a component is worth: the same deals with it, and with a plain one in its place."""

import dataclasses
import math
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from duwang_env import InputError
from duwang_training.arena.schedule import blocks
from duwang_training.jobs.job import Job
from duwang_training.lab.arms import Arm, Purpose
from duwang_training.lab.counts import Counts, share
from duwang_training.lab.figures import POINTS, SHARE, Figure
from duwang_training.lab.measured import Measured, Reading
from duwang_training.lab.work import Work, together
from duwang_training.stats.intervals import Estimate, contrast, rate

_QUICK_GAMES, _FULL_SCALE = 4000, 9
_DEALS_A_JOB = 48
_FEWEST_DEALS = 5  # behind a worth


@dataclass(frozen=True)
class Pairs:
    """The counts of the same deals both ways. "won" says whether the component's seat won."""

    real: Counts = field(default_factory=Counts)
    plain: Counts = field(default_factory=Counts)

    def worth(self, among: np.ndarray | slice = slice(None)) -> Estimate | None:
        real, plain = self.real["won"][among], self.plain["won"][among]
        return contrast(real, plain, 1)[0] if len(real) >= _FEWEST_DEALS else None

    def figures(self, groups: Mapping[str, np.ndarray]) -> dict[str, Figure]:
        """Over all the deals, and over each group's, which is a mask of them."""
        won = self.real["won"]
        figures = {"plain_win_rate": Figure(SHARE, rate(self.plain["won"]))}
        masks = {"": np.ones(len(won), bool)} | {f"{name}.": each for name, each in groups.items()}
        for prefix, among in masks.items():
            figures[f"{prefix}worth"] = Figure(POINTS, self.worth(among))
            figures[f"{prefix}win_rate"] = Figure(SHARE, share(won & among, among))
        return figures


def asked_for(kind: str, given: object, find: Callable[[str], str]) -> list[str]:
    """The components that a user has named. "all" names none, and so asks for the roster alone."""
    typed = [given] if isinstance(given, str) else given
    if not (isinstance(typed, list | tuple) and typed and all(isinstance(n, str) for n in typed)):
        raise InputError(f"{kind} must be a name, a list of names or 'all', not {given!r}")
    names = []
    for each in typed:
        try:
            names.append(find(each))
        except InputError:
            if each.strip().lower() != "all":
                raise
    return list(dict.fromkeys(names))


class Components(ABC):
    """Parts of a game that a plain one can stand in for, such as generals or cards, in one arm.

    Each of those that are named plays paired deals. If the plan measures the whole roster, that
    shares one further set of games. The plan's `games` pay for those and for one named component.

    The first jobs of `measure` are also asked for once, to estimate the time.
    """

    kind: str  # as in the figure KIND.NAME.worth
    quick_reach = 0.029  # of a named component's interval, on either side
    worth_needs_plain = True  # if not, the deals that only narrow a worth are played once

    def __init__(self, arm: Arm, names: Sequence[str]) -> None:
        if not isinstance(arm.start.player, str | os.PathLike):
            raise InputError(
                f"a worth needs an agent by name, such as heuristic, a path or module:callable, "
                f"so that it can be loaded again for the plain {self.kind}; an object would take "
                f"that for the real one"
            )
        if arm.plan.draft not in (None, "random"):
            raise InputError(f"draft does not go with {self.kind}: a worth needs a random draft")
        self.arm, self.names, plan = arm, names, arm.plan
        self.pairs, self.shared = {name: Pairs() for name in names}, Counts()
        games = _QUICK_GAMES * (_FULL_SCALE if plan.preset == "full" else 1)
        games = plan.games if plan.fixed_games else games
        reach = self.quick_reach / (games / _QUICK_GAMES) ** 0.5
        self._reach = None if plan.fixed_games else reach
        # A deal is played twice, and the roster gets as many games as there are deals.
        games_a_deal = 3 if plan.roster else 2
        self._deals = max(math.ceil(games / games_a_deal), 2) if names else 0
        self.shared_games = max(games - 2 * self._deals, 2) if plan.roster else 0
        if names:
            arm.plan = dataclasses.replace(plan, enough_games=games_a_deal * plan.enough_games)

    @abstractmethod
    def play(self, name: str, deals: range, plain: bool) -> Job:
        """Those deals with a component, or with the plain one. It gives a block of counts."""

    def worth(self, name: str) -> Estimate | None:
        """From its paired deals so far."""
        return self.pairs[name].worth()

    def shared_jobs(self) -> Iterable[Job]:
        """The roster's `shared_games`. Each job gives a block of counts."""
        return []

    @abstractmethod
    def figures(self) -> dict[str, Figure]:
        """From the counts in `pairs` and `shared`."""

    def reports(self, found: Measured) -> Mapping[str, object]:
        """By name, what a result holds of each beside its figures."""
        return {}

    def job(
        self, work: Callable[..., object], purpose: Purpose, size: float, **inputs: object
    ) -> Job:
        """`work(player, game, seed, **inputs)`, which takes about as long as `size` games."""
        return self.arm.job(work, purpose, size, player=self.arm.players[0], **inputs)

    def measure(self) -> Work[list[Reading]]:
        yield from together([self._play_shared(), *map(self._play_pairs, self.names)])
        if self.arm.plan.roster:
            paired = min((len(e.real) + len(e.plain) for e in self.pairs.values()), default=0)
            self.arm.plan = dataclasses.replace(self.arm.plan, games=len(self.shared) + paired)
        return [Reading(self.figures(), self.one_game_a_deal().moves())]

    def one_game_a_deal(self) -> Counts:
        sets = [self.shared, *(each.real for each in self.pairs.values())]
        return Counts(block for each in sets for block in each.blocks)

    def _play_shared(self) -> Work[None]:
        self.shared.blocks += yield list(self.shared_jobs())

    def _play_pairs(self, name: str) -> Work[None]:
        """The planned deals, and then more until the worth's interval is narrow enough."""
        pairs, deals = self.pairs[name], self._deals
        while (played := len(pairs.real)) < deals:
            new = blocks(deals - played, _DEALS_A_JOB)
            parts = [range(played + each.start, played + each.stop) for each in new]
            ways = (False, True) if self.worth_needs_plain or not played else (False,)
            found = yield [self.play(name, each, plain) for each in parts for plain in ways]
            for plain in ways:
                (pairs.plain if plain else pairs.real).blocks += found[plain :: len(ways)]
            if self._reach and (worth := self.worth(name)):
                excess = max(worth.high - worth.value, worth.value - worth.low) / self._reach
                if excess > 1:
                    deals = _DEALS_A_JOB * math.ceil(deals * excess**2 / _DEALS_A_JOB)


@dataclass(frozen=True)
class Ranking:
    rank: int  # 1 for the highest worth
    of: int  # the components that have a worth
    clearly_above: list[str]  # those that it beats, corrected for their number
    clearly_below: list[str]


def standings(found: Measured, kind: str, names: Iterable[str]) -> dict[str, Ranking]:
    """Of those that have a worth, the highest first."""
    worths = {name: each for name in names if (each := found.estimates[f"{kind}.{name}.worth"])}
    ranked = sorted(worths, key=lambda name: -worths[name].value)
    standing = {}
    for rank, name in enumerate(ranked, 1):
        others = [each for each in ranked if each != name]
        gaps = {each: (worths[name] - worths[each]).interval(len(others)) for each in others}
        above, below = [n for n in gaps if gaps[n].low > 0], [n for n in gaps if gaps[n].high < 0]
        standing[name] = Ranking(rank, len(ranked), above, below)
    return standing
