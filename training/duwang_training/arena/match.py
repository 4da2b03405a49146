"""One agent against another."""

import os
from dataclasses import dataclass

import numpy as np

from duwang_agents import Agent, load
from duwang_env import InputError
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.errors import whole_number
from duwang_env.files import PathLike
from duwang_training import progress as progress_bar
from duwang_training.arena.duel import scores
from duwang_training.intervals import Estimate, rate
from duwang_training.results import Result

TRUNCATION_LIMIT = 0.02


@dataclass(frozen=True, kw_only=True)
class Score:
    """The first agent's results. A truncated game scores ½."""

    games: int
    win_rate: Estimate
    win_rate_as_first: Estimate
    win_rate_as_second: Estimate
    first_player_win_rate: Estimate
    truncation_rate: Estimate
    stalling: bool

    def truncation_note(self) -> str:
        flag = f", above {TRUNCATION_LIMIT:.0%}: a losing player may be stalling" * self.stalling
        return self.truncation_rate.percent() + flag


def score(by_deal: np.ndarray) -> Score:
    first, second = by_deal.T
    truncation_rate = rate((by_deal == 0.5).mean(axis=1))
    return Score(
        games=by_deal.size,
        win_rate=rate((first + second) / 2),
        win_rate_as_first=rate(first),
        win_rate_as_second=rate(second),
        first_player_win_rate=rate((first + 1 - second) / 2),
        truncation_rate=truncation_rate,
        stalling=truncation_rate.value > TRUNCATION_LIMIT,
    )


@dataclass(frozen=True, kw_only=True)
class MatchResult(Score, Result):
    FORMAT = "duwang-match/1"

    agents: tuple[str, str]

    def __str__(self) -> str:
        first, second = self.agents
        return (
            f"{first} against {second}: {self.games:,} games, {self.games // 2:,} mirrored deals\n"
            f"  win rate           {self.win_rate.percent()}\n"
            f"  moving first       {self.win_rate_as_first.percent()}\n"
            f"  moving second      {self.win_rate_as_second.percent()}\n"
            f"  first seat's share {self.first_player_win_rate.percent()}\n"
            f"  truncated          {self.truncation_note()}\n"
            f"Win rates are for {first}, with 95% intervals over deals."
        )


def deals_for(games: int) -> int:
    if whole_number("games", games, 4) % 2:
        raise InputError(f"games must be even, as each deal is played from both seats, not {games}")
    return games // 2


def match(
    first: Agent | PathLike,
    second: Agent | PathLike,
    *,
    games: int = 2000,
    seed: int = 0,
    rules: Rules | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each deal twice, with the seats swapped. Agents are objects or names for `load`."""
    deals, rules, seed = deals_for(games), checked_rules(rules), whole_number("seed", seed, 0)
    (name, agent), (other_name, other) = _entrant(first), _entrant(second)
    with progress_bar.bar("playing", deals, shown=progress) as bar:
        by_deal = scores([agent, other], rules, seed, deals, advance=bar.advance)
    return MatchResult(rules=rules, seed=seed, agents=(name, other_name), **vars(score(by_deal)))


def _entrant(agent: Agent | PathLike) -> tuple[str, Agent]:
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent), load(agent)
    return type(agent).__name__, agent
