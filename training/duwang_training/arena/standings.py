"""A tournament's result."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.rewards import RewardRange
from duwang_training.arena.scoring import Score, TeamScore
from duwang_training.reports.results import Result
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True)
class Standing:
    agent: str
    number: int  # its place in `agents`, and in the names of record folders
    rating: Estimate
    fixed: bool  # the rating anchors the scale, and was not measured here
    conduct: FaultCounts


@dataclass(frozen=True, kw_only=True)
class Pairing(Score):
    agents: tuple[str, str]
    score: Estimate  # the first's, by reward: from 0 to 1, and 1/2 between equals


@dataclass(frozen=True, kw_only=True)
class TeamPairing(TeamScore):
    agents: tuple[str, str]
    score: Estimate


@dataclass(frozen=True, kw_only=True)
class TablePairing:
    """Two agents at a table of more than two seats. Each has sat alone among the other's copies."""

    agents: tuple[str, str]
    games: int
    score: Estimate
    win_rate: Estimate  # 1/2, plus half the gap between the next two
    win_rates_alone: list[Estimate]
    mean_rewards_alone: list[Estimate]
    truncation_rate: Estimate
    stalling: bool


AnyPairing = Pairing | TablePairing | TeamPairing


@dataclass(frozen=True, kw_only=True)
class TournamentResult(Result):
    """The result of `tournament`.

    Attributes:
        findings: Who is the strongest, and any cycle or fault, as a `claim` and its `evidence`.
        standings: Best first, each with its `agent`, `rating` and `conduct`.
        pairings: Each pair's `agents`, and the first one's `score`, `win_rate` and `mean_reward`.
            At a table, `win_rates_alone` and `mean_rewards_alone` give each one's among the other.
        games: Those of each pair or, if `on_budget`, those of each agent on the whole ladder.
        reward_range: The rewards that make a score of 0 and of 1.
        cycles: Rings of agents in which each clearly beats the next.
        report: The HTML page. The JSON is beside it.
    """

    FORMAT = "duwang-tournament/1"

    agents: list[str]
    ladder: str | None
    games: int
    on_budget: bool = False
    move_timeout: float | None
    opening_moves: int
    mirrored: bool
    cached_games: int = field(compare=False)  # so that a repeated tournament is equal
    reward_range: RewardRange
    standings: list[Standing]
    pairings: list[AnyPairing]
    cycles: list[list[str]]
    report: Path
    lang: str = "en"
    findings: Sequence[Finding] = field(default=(), compare=False)
    summary: str = field(default="", compare=False)  # the report's opening, as text

    def score(self, agent: str, opponent: str) -> Estimate | None:
        """What the ratings are fitted to: `agent`'s score against `opponent`, by reward, from 0
        to 1. It is None if the two did not meet."""
        return self._share("score", agent, opponent)

    def win_rate(self, agent: str, opponent: str) -> Estimate | None:
        """`agent`'s win rate against `opponent`, by name, or None if the two did not meet."""
        return self._share("win_rate", agent, opponent)

    def _share(self, figure: str, agent: str, opponent: str) -> Estimate | None:
        if met := self._by_agents.get((opponent, agent)):
            theirs = getattr(met, figure)
            return Estimate(1 - theirs.value, 1 - theirs.high, 1 - theirs.low)
        return getattr(self._by_agents.get((agent, opponent)), figure, None)

    @functools.cached_property
    def _by_agents(self) -> dict[tuple[str, str], AnyPairing]:
        return {each.agents: each for each in self.pairings}

    def __str__(self) -> str:
        return f"{self.summary}\n\n{Words(self.lang)('files.page', path=self.report)}"
