"""Measuring what generals are worth: the win rate that each adds to a plain general's."""

import math
import random
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import unknown
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import General, Skill
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.usage import Usage
from duwang_env.kingdom_war.factions import CAREERIST, kind_of
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import blocks
from duwang_training.games.kingdom_war.adaptation import Adaptation, adaptation_job, needs_choices
from duwang_training.games.kingdom_war.cards import card_counts, card_figures
from duwang_training.games.kingdom_war.event_counts import OTHER_FACTIONS
from duwang_training.games.kingdom_war.roster import Games, RosterFit
from duwang_training.games.kingdom_war.trials import (
    POSTS,
    Tactics,
    Trial,
    dealt,
    general_named,
    partners,
    play_out,
    player_for,
    trial_job,
)
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.lab.event_counts import EventCounts, share
from duwang_training.lab.figures import POINTS, SHARE, Figure
from duwang_training.stats.intervals import Estimate, contrast, rate

EVERY_GENERAL = "all"
_PLAIN_ONE_IN = 5  # generals, in the shared games
_SHARED_A_JOB, _PAIRED_A_JOB = 20, 48
_FEWEST_DEALS = 5  # behind a worth in one post, or with one partner


@dataclass(frozen=True)
class Plan:
    """How much is played. Any `reach` is met by adding paired deals."""

    deals: int  # for each named general, each played twice
    shared: int  # games, for the roster
    tries: int  # positions in which to try each skill of a named general
    roster_tries: int  # and all the other skills together
    reach: float | None = None  # of a named general's interval, on either side


def games_for(deals: int, *, roster: bool = True) -> int:
    """The `games` that give a named general so many deals. Each is played twice, and the roster
    gets as many games as there are deals."""
    return deals * (3 if roster else 2)


def planned(preset: str, games: int | None, *, named: bool, roster: bool = True) -> Plan:
    """`games` is for one named general and the roster, and each further general adds its own."""
    scale = {"quick": 1, "full": 9}[preset] if games is None else games / 4000
    total = 4000 * scale
    deals = math.ceil(total / games_for(1, roster=roster)) * named
    return Plan(
        deals=max(deals, 2) * named,
        shared=max(round(total - 2 * deals), 2) * roster,
        tries=max(round(150 * scale), 30),
        roster_tries=round(1000 * scale) * roster,
        reach=0.029 / scale**0.5 if games is None else None,
    )


def named_generals(content: Content, given: object) -> list[str]:
    """None are named by "all", which asks for the roster alone."""
    names = [given] if isinstance(given, str) else given
    if not (isinstance(names, list | tuple) and names and all(isinstance(n, str) for n in names)):
        raise InputError(f"general must be a name, a list of names or 'all', not {given!r}")
    known = [each.name for each in content.generals]
    names = list(dict.fromkeys(name.strip().lower() for name in names))
    names = [name for name in names if name in known or name != EVERY_GENERAL]
    for name in names:
        if name not in known:
            raise unknown("general", name, known)
        if not partners(content, general_named(content, name)):
            raise InputError(f"general {name} has no partner; add another of its kingdom")
    return names


def own_skills(general: General) -> list[Skill]:
    """Those that the plain general lacks. Every careerist has Recruit."""
    return [s for s in general.skills if s.name != "recruit" or CAREERIST not in general.factions]


def _setting(game: Game, plain: Sequence[str]) -> dict[str, list[Any]]:
    """What the draft has settled, seat by seat."""
    seats, admitted = game._table.seats, list[str]()
    factions = [would_announce(seat, admitted) for seat in seats]
    kinds = [*game.content.kingdoms, *OTHER_FACTIONS]
    return {
        "drafted": [[each.index for each in seat.drafted] for seat in seats],
        "plain": [[each.name in plain for each in seat.drafted] for seat in seats],
        "sides": [factions.index(each) for each in factions],
        "kinds": [
            len(kinds) if CAREERIST in seat.drafted[0].factions else kinds.index(kind_of(faction))
            for seat, faction in zip(seats, factions, strict=True)
        ],
    }


def _counted(game: Game) -> Counter[str]:
    assert game.outcome and game._table.usage
    counts, uses = card_counts(game), game._table.usage.counts()
    counts["games"], counts["seats.all.all"] = 1, game.options.seats
    counts["wins.all.all"] = game.outcome.rewards.count(1)
    for seat in game._table.seats:
        for general in seat.drafted:
            for skill in own_skills(general):
                offered, used = uses.get((seat.index, skill.name), (0, 0))
                counts[f"offered.{general.name}.{skill.name}"] = max(offered, used)
                counts[f"used.{general.name}.{skill.name}"] = used
    return counts


def _play(
    game: KingdomWarSpec,
    agent: Any,
    tactics: Tactics,
    seed: int,
    deals: list[int],
    general: str | None,
    plain: list[str],
) -> dict[str, np.ndarray]:
    """A block of `EventCounts`."""
    if plain:
        game = game.with_content(game.content.with_plain(plain))
    games = [dealt(game, seed, deal, general) for deal in range(*deals)]
    settings = [_setting(each, plain) for each in games]
    for each in games:
        each._table.usage = Usage()  # `skill_counts` would play the game a second time
    trials = [Trial(game, each, tactics) for each in games]
    play_out(trials, player_for(agent, game), derive(seed, "agents", deals[0]))
    counts = list(map(_counted, games))
    names = dict.fromkeys(name for each in counts for name in each)
    block = {name: np.array([each[name] for each in counts], np.int16) for name in names}
    block |= {name: np.array([each[name] for each in settings], np.int16) for name in settings[0]}
    return block | {"wins": np.array([each.returns for each in trials]) > 0}


@dataclass(frozen=True)
class SkillUse:
    """A skill in the measured games, and in the adaptation before them."""

    offered: int
    used: int
    tries: int  # the positions in which the adaptation tried it
    tactic: str | None  # None if the agent kept its own way
    status: str  # "used"; "declined", if it was used only in the tries; or "not tested"


class _Pairs:
    """A general's deals, played with it and with the plain one."""

    def __init__(self, general: General) -> None:
        self.general, self.real, self.plain = general, EventCounts(), EventCounts()

    def __len__(self) -> int:
        return sum(len(block["games"]) for block in self.real.blocks)

    def rows(self, counts: EventCounts, name: str) -> np.ndarray:
        """Each deal's value for the general's seat."""
        values, deals = counts[name], np.arange(len(self))
        return values[deals, deals % values.shape[1]]

    def worth(self, among: Any = slice(None)) -> Estimate | None:
        real, plain = (self.rows(each, "wins")[among] for each in (self.real, self.plain))
        return contrast(real, plain, 1)[0] if len(real) >= _FEWEST_DEALS else None


class Study:
    """Adapt, and then play on other deals. The figures are ready once `run` has returned."""

    def __init__(self, player: GuardedAgent, named: Sequence[str], plan: Plan, seed: int) -> None:
        self._player, self._plan, self._seed = player, plan, seed
        self.game = cast(KingdomWarSpec, player.game)
        content = self.game.content
        self.pairs = {name: _Pairs(general_named(content, name)) for name in named}
        self.generals = (
            content.generals if plan.shared else [p.general for p in self.pairs.values()]
        )

    def _adaptation_jobs(self) -> dict[str, Job]:
        holders: dict[Skill, General] = {}
        for general in sorted(self.generals, key=lambda each: each.name not in self.pairs):
            for skill in filter(needs_choices, own_skills(general)):
                if partners(self.game.content, general):
                    holders.setdefault(skill, general)
        spread = min(self._plan.roster_tries // max(len(holders), 1), self._plan.tries)
        return {
            skill.name: adaptation_job(self._player, general, skill, self._seed, tries)
            for skill, general in holders.items()
            if (tries := self._plan.tries if general.name in self.pairs else spread)
        }

    def _job(self, purpose: str, deals: range, general: str | None, plain: list[str]) -> Job:
        seed, ends = derive(self._seed, "measure", purpose), [deals.start, deals.stop]
        inputs = {"tactics": self._tactics, "general": general, "plain": plain}
        return trial_job(_play, self._player, len(deals), seed=seed, deals=ends, **inputs)

    def _shared_jobs(self) -> Iterable[Job]:
        """In each run of five jobs, every general is plain once."""
        names = [each.name for each in self.game.content.generals]
        for number, deals in enumerate(blocks(self._plan.shared, _SHARED_A_JOB)):
            run, place = divmod(number, _PLAIN_ONE_IN)
            chance = random.Random(derive(self._seed, "plain", run))
            mixed = sorted(names, key=lambda _: chance.random())
            yield self._job("", deals, None, mixed[place::_PLAIN_ONE_IN])

    def _deals_wanted(self, pairs: _Pairs) -> int:
        if not (self._plan.reach and len(pairs) and (worth := pairs.worth())):
            return self._plan.deals
        excess = max(worth.high - worth.value, worth.value - worth.low) / self._plan.reach
        return _PAIRED_A_JOB * math.ceil(len(pairs) * excess**2 / _PAIRED_A_JOB) * (excess > 1)

    def run(self, pool: Pool) -> "Study":
        plan, adapting = self._plan, self._adaptation_jobs()
        games = plan.shared + 2 * plan.deals * len(self.pairs)
        effort = games * self.game.seconds_a_game * self._player.slowdown
        pool.expect(effort + sum(job.effort for job in adapting.values()))
        found = pool.results(adapting.values())
        self._adapted = {skill: Adaptation.of(found[job]) for skill, job in adapting.items()}
        self._tactics = {skill: each.tactic for skill, each in self._adapted.items() if each.tactic}
        self._shared = EventCounts()
        jobs = dict.fromkeys(self._shared_jobs(), self._shared)
        while True:
            for name, pairs in self.pairs.items():
                wanted = self._deals_wanted(pairs)
                for first in range(len(pairs), wanted, _PAIRED_A_JOB):
                    deals = range(first, min(first + _PAIRED_A_JOB, wanted))
                    jobs[self._job(name, deals, name, [])] = pairs.real
                    jobs[self._job(name, deals, name, [name])] = pairs.plain
            if not jobs:
                return self
            played = pool.results(jobs)
            for job, counts in jobs.items():
                counts.blocks.append(played[job])
            jobs = {}

    @property
    def games(self) -> int:
        return self._plan.shared + 2 * sum(map(len, self.pairs.values()))

    def _one_game_a_deal(self) -> EventCounts:
        sets = [self._shared, *(each.real for each in self.pairs.values())]
        return EventCounts(block for each in sets for block in each.blocks)

    def _uses(self, general: General, skill: Skill) -> tuple[np.ndarray, np.ndarray]:
        counts, name = self._one_game_a_deal(), f"{general.name}.{skill.name}"
        return counts[f"used.{name}"], counts[f"offered.{name}"]

    def skills(self, general: General) -> dict[str, SkillUse]:
        found = {}
        for skill in own_skills(general):
            used, offered = (int(each.sum()) for each in self._uses(general, skill))
            adapted = self._adapted.get(skill.name, Adaptation(None, 0))
            status = "used" if used else "declined" if adapted.tries else "not tested"
            tactic = str(adapted.tactic) if adapted.tactic else None
            found[skill.name] = SkillUse(offered, used, adapted.tries, tactic, status)
        return found

    def tested(self, general: General) -> bool:
        """One whose skills were never used would be measured as its HP alone."""
        return {each.status for each in self.skills(general).values()} != {"not tested"}

    def _fit(self) -> RosterFit:
        def games(counts: EventCounts, first_deal: int, planted: Any) -> Games:
            wins, generals = counts["wins"], np.where(counts["plain"], -1, counts["drafted"])
            deals, planted = first_deal + np.arange(len(wins)), np.broadcast_to(planted, wins.shape)
            return Games(deals, wins, generals, counts["sides"], counts["kinds"], planted)

        parts, first_deal = [games(self._shared, 0, 0)], self._plan.shared
        for pairs in self.pairs.values():
            sides, seats = pairs.real["sides"], np.arange(self.game.seats)
            allied = sides == pairs.rows(pairs.real, "sides")[:, None]
            own = seats == np.arange(len(pairs))[:, None] % len(seats)
            for counts in (pairs.real, pairs.plain):
                parts.append(games(counts, first_deal, 3 * len(parts) + allied + own.astype(int)))
            first_deal += len(pairs)
        whole = Games(*map(np.concatenate, zip(*parts, strict=True)))
        return RosterFit(whole, len(self.game.content.generals))

    def _paired_figures(self, pairs: _Pairs) -> dict[str, Figure]:
        drafted, general = pairs.rows(pairs.real, "drafted"), pairs.general
        groups = {"": np.ones(len(pairs), bool)}
        groups |= {f"as_{post}.": drafted[:, at] == general.index for at, post in enumerate(POSTS)}
        for others in partners(self.game.content, general).values():
            groups |= {f"with.{each.name}.": (drafted == each.index).any(axis=1) for each in others}
        real, plain = (pairs.rows(each, "wins") for each in (pairs.real, pairs.plain))
        figures, tested = {"plain_win_rate": Figure(SHARE, rate(plain))}, self.tested(general)
        for name, among in groups.items():
            figures[f"{name}worth"] = Figure(POINTS, pairs.worth(among) if tested else None)
            figures[f"{name}win_rate"] = Figure(SHARE, share(real * among, among))
        return figures

    def figures(self) -> dict[str, Figure]:
        fit, figures = self._fit() if self._plan.shared else None, dict[str, Figure]()
        tested = [each.index for each in self.generals if self.tested(each)]
        for general in self.generals:
            worth = fit.mean_worth([general.index]) if fit and general.index in tested else None
            own = {"worth": Figure(POINTS, worth)}
            if general.name in self.pairs:
                own |= self._paired_figures(self.pairs[general.name])
            for skill in own_skills(general):
                own[f"skill.{skill.name}.use"] = Figure(SHARE, share(*self._uses(general, skill)))
            figures |= {f"general.{general.name}.{name}": each for name, each in own.items()}
        if fit:
            rest = [each for each in tested if self.generals[each].name not in self.pairs]
            figures["roster.mean_worth"] = Figure(POINTS, fit.mean_worth(rest))
            figures |= card_figures(self._one_game_a_deal(), self.game.content)
        return figures
