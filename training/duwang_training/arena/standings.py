"""A tournament's result, and how it reads in a terminal."""

import functools
import itertools
from dataclasses import dataclass, field
from pathlib import Path

from duwang_training.arena.block_jobs import cache_notes
from duwang_training.arena.deals import deal_notes
from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.rewards import RewardRange
from duwang_training.arena.scoring import Score, TeamScore, truncation_note
from duwang_training.reports.results import Result
from duwang_training.reports.tables import text_table
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True)
class Standing:
    agent: str
    number: int  # its place in `agents`, and in the names of record folders
    rating: Estimate
    fixed: bool  # the rating anchors the scale, and was not measured here
    conduct: FaultCounts

    def _rating_text(self) -> str:
        return f"{self.rating.value:.0f} (fixed)" if self.fixed else self.rating.number(0)


@dataclass(frozen=True, kw_only=True)
class Pairing(Score):
    agents: tuple[str, str]
    score: Estimate  # the first's, by reward: from 0 to 1, and 1/2 between equals

    def _rewards_text(self) -> list[str]:
        return [f"{' against '.join(self.agents)}: {self.mean_reward.number(3)}"]


@dataclass(frozen=True, kw_only=True)
class TeamPairing(TeamScore):
    agents: tuple[str, str]
    score: Estimate
    stalling = False  # partners gain nothing by it

    def _rewards_text(self) -> list[str]:
        rewards = zip(self.agents, (self.mean_reward, self.baseline_mean_reward), strict=True)
        return [f"a team of {agent}: {reward.number(3)}" for agent, reward in rewards]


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

    def _rewards_text(self) -> list[str]:
        (one, other), (own, theirs) = self.agents, self.mean_rewards_alone
        return [f"{one} among {other}: {own.number(3)}; {other} among {one}: {theirs.number(3)}"]


AnyPairing = Pairing | TablePairing | TeamPairing


@dataclass(frozen=True, kw_only=True)
class TournamentResult(Result):
    """The result of `tournament`.

    Attributes:
        standings: Best first, each with its `agent`, `rating` and `conduct`.
        pairings: Each pair's `agents`, and the first one's `score`, `win_rate` and `mean_reward`.
            At a table, `win_rates_alone` and `mean_rewards_alone` give each one's among the other.
        reward_range: The rewards that make a score of 0 and of 1.
        cycles: Rings of agents in which each clearly beats the next.
        report: The HTML page. The JSON is beside it.
    """

    FORMAT = "duwang-tournament/1"

    agents: list[str]
    ladder: str | None
    games: int
    move_timeout: float | None
    opening_moves: int
    mirrored: bool
    cached_games: int = field(compare=False)  # so that a repeated tournament is equal
    reward_range: RewardRange
    standings: list[Standing]
    pairings: list[AnyPairing]
    cycles: list[list[str]]
    report: Path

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

    def _notes(self) -> list[str]:
        notes = [f"Cycle: {' beats '.join([*cycle, cycle[0]])}" for cycle in self.cycles]
        for higher, lower in itertools.combinations((each.agent for each in self.standings), 2):
            if (upset := self.score(lower, higher)) and upset.low > 0.5:
                notes.append(f"{lower} beats {higher}, which does better against the others.")
        for standing in self.standings:
            notes += standing.conduct.complaint(standing.agent)
        notes += deal_notes(self.game, self.opening_moves) + cache_notes(self.cached_games)
        if self.game.cooperative:
            notes.append("The game is cooperative, so each agent played with copies of itself.")
        elif self.game.seats > 2:
            notes.append("In a pair's games, each agent sat alone among copies of the other.")
        if self.game.cooperative or self.reward_range != (-1, 1):
            low, high = self.reward_range
            notes.append(f"Scores go by reward, on a range of {low:g} to {high:g}. The means are:")
            rewards = (text for each in self.pairings for text in each._rewards_text())
            notes += [f"  {text}" for text in dict.fromkeys(rewards)]
        return notes + [
            f"{' against '.join(each.agents)}: truncated {truncation_note(each.truncation_rate)}"
            for each in self.pairings
            if each.stalling
        ]

    def __str__(self) -> str:
        places = [f"v {place}" for place in range(1, len(self.standings) + 1)]
        rows = []
        for place, standing in enumerate(self.standings, 1):
            rates = (self.score(standing.agent, other.agent) for other in self.standings)
            cells = [standing.agent, standing._rating_text(), standing.conduct._time_per_move()]
            cells += [f"{rate.value:.1%}" if rate else "" for rate in rates]
            rows.append([str(place), *cells])
        table = text_table(["", "agent", "rating", "per move", *places], rows)
        heading = f"{self.ladder or 'Round robin'}: {self.games:,} games a pair; 95% intervals"
        files = f"Report: {self.report} (and .json)"
        return "\n".join([heading, table, *self._notes(), files])
