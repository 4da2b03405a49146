"""One agent against another."""

import dataclasses
from dataclasses import dataclass

import numpy as np

from duwang_agents import Agent
from duwang_env import InputError
from duwang_env.core.errors import real_number, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.play import blocks, play_block
from duwang_training.arena.scoring import Score, deals_for, score, tallied
from duwang_training.arena.threaded import play_shared
from duwang_training.games.duwang.variance_reduction import LuckFree, LuckMeter
from duwang_training.jobs import progress as progress_bar
from duwang_training.reports.results import Result
from duwang_training.stats import sprt as sequential

DEFAULT_GAMES, DEFAULT_SPRT_GAMES = 2000, 100_000
_VERDICTS = {
    "better": "{0} is better.",
    "worse": "{1} is better.",
    "even": "They are even, to within {2:.1%}.",
    "undecided": "The games ran out before the result was clear.",
}


@dataclass(frozen=True)
class SequentialTest:
    margin: float
    verdict: sequential.Verdict


@dataclass(frozen=True, kw_only=True)
class MatchResult(Score, Result):
    FORMAT = "duwang-match/1"

    agents: tuple[str, str]
    conduct: tuple[FaultCounts, FaultCounts]
    move_timeout: float | None
    sprt: SequentialTest | None
    luck_free: LuckFree | None

    def __str__(self) -> str:
        first, second = self.agents
        times = " against ".join(each._time_per_move() for each in self.conduct)
        lines = [
            f"{first} against {second}: {self.games:,} games, {self.games // 2:,} mirrored deals",
            f"  win rate           {self.win_rate.percent()}",
            f"  moving first       {self.win_rate_as_first.percent()}",
            f"  moving second      {self.win_rate_as_second.percent()}",
            f"  first seat's share {self.first_player_win_rate.percent()}",
            f"  truncated          {self._truncation_note()}",
            f"  time per move      {times}",
            f"Win rates are for {first}, with 95% intervals over deals.",
        ]
        if free := self.luck_free:
            saving = f", worth {free.saving:.1f}× the games" if free.saving is not None else ""
            lines.insert(2, f"  with luck cut out  {free.win_rate.percent()}{saving}")
        for name, conduct in zip(self.agents, self.conduct, strict=True):
            lines += conduct.complaint(name)
        if self.sprt:
            lines.append("Only the overall win rate's interval allows for stopping early.")
            lines.append(_VERDICTS[self.sprt.verdict].format(first, second, self.sprt.margin))
        return "\n".join(lines)


def match(
    first: Agent | PathLike,
    second: Agent | PathLike,
    *,
    games: int | None = None,
    seed: int = 0,
    rules: Rules | None = None,
    sprt: bool = False,
    margin: float | None = None,
    cut_luck: bool = False,
    move_timeout: float | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each deal twice, with the seats swapped. Agents are objects or names for `load`.

    `games` is 2,000 by default. With `sprt` it is a limit, 100,000 by default: play stops once
    one agent is clearly better, or the win rate is clearly within `margin` (0.01) of a half.
    `cut_luck` adds a second estimate of the win rate, with a narrower interval.
    """
    if sprt and cut_luck:
        raise InputError("give sprt or cut_luck, not both: the test needs scores from 0 to 1")
    default_games = DEFAULT_SPRT_GAMES if sprt else DEFAULT_GAMES
    deals = deals_for(default_games if games is None else games)
    rules, seed = checked_rules(rules), whole_number("seed", seed, 0)
    if margin is not None and not sprt:
        raise InputError("margin needs sprt")
    margin = real_number("margin", 0.01 if margin is None else margin, 0.5)
    with (
        GuardedAgent(first, move_timeout) as one,
        GuardedAgent(second, move_timeout) as other,
        progress_bar.bar("playing", deals, shown=progress) as bar,
    ):
        meter = LuckMeter([one.agent, other.agent], derive(seed, "luck")) if cut_luck else None
        if one.shareable and other.shareable and not (sprt or cut_luck):
            ways = play_shared([one, other], rules, seed, deals, bar.advance)
        else:
            ways = np.zeros(9, np.int64)
            for block in sequential.growing_blocks(deals) if sprt else blocks(deals):
                by_deal = play_block([one, other], rules, seed, block, meter, bar.advance)
                ways += tallied(by_deal)
                if meter:
                    meter.add(by_deal)
                if sprt and sequential.is_clear(ways, margin):
                    break
    figures, test = score(ways), None
    if sprt:
        figures = dataclasses.replace(figures, win_rate=sequential.anytime_interval(ways))
        test = SequentialTest(margin, sequential.verdict(figures.win_rate, margin))
    return MatchResult(
        rules=rules,
        seed=seed,
        agents=(one.name, other.name),
        conduct=(one.take_conduct(), other.take_conduct()),
        move_timeout=move_timeout,
        sprt=test,
        luck_free=meter.result() if meter else None,
        **vars(figures),
    )
