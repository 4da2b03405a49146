"""A tournament's result, and how it reads in a terminal."""

import functools
from dataclasses import dataclass
from pathlib import Path

from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.scoring import Score, truncation_note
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

    def _rewards_text(self) -> str:
        return f"{' against '.join(self.agents)}: {self.mean_reward.number(3)}"


@dataclass(frozen=True, kw_only=True)
class TablePairing:
    """Two agents at a table of more than two seats. Each has sat alone among the other's copies."""

    agents: tuple[str, str]
    games: int
    win_rate: Estimate  # the first's score: 1/2, plus half the gap between the next two
    win_rates_alone: list[Estimate]
    mean_rewards_alone: list[Estimate]
    truncation_rate: Estimate
    stalling: bool

    def _rewards_text(self) -> str:
        (one, other), (own, theirs) = self.agents, self.mean_rewards_alone
        return f"{one} among {other}: {own.number(3)}; {other} among {one}: {theirs.number(3)}"


@dataclass(frozen=True, kw_only=True)
class TournamentResult(Result):
    """The result of `tournament`.

    Attributes:
        standings: Best first, each with its `agent`, `rating` and `conduct`.
        pairings: Each pair's `agents`, and the first one's `win_rate` and `mean_reward`. At a
            table, `win_rates_alone` and `mean_rewards_alone` give each one's among the other.
        cycles: Rings of agents in which each clearly beats the next.
        report: The HTML page. The JSON is beside it.
    """

    FORMAT = "duwang-tournament/1"

    agents: list[str]
    ladder: str | None
    games: int
    move_timeout: float | None
    standings: list[Standing]
    pairings: list[Pairing | TablePairing]
    cycles: list[list[str]]
    report: Path

    def win_rate(self, agent: str, opponent: str) -> Estimate | None:
        """`agent`'s score against `opponent`, by name, or None if the two did not meet."""
        if rate := self._win_rates.get((opponent, agent)):
            return Estimate(1 - rate.value, 1 - rate.high, 1 - rate.low)
        return self._win_rates.get((agent, opponent))

    @functools.cached_property
    def _win_rates(self) -> dict[tuple[str, str], Estimate]:
        return {each.agents: each.win_rate for each in self.pairings}

    def _notes(self) -> list[str]:
        notes = [f"Cycle: {' beats '.join([*cycle, cycle[0]])}" for cycle in self.cycles]
        for standing in self.standings:
            notes += standing.conduct.complaint(standing.agent)
        if self.game.seats > 2:
            notes.append(
                "A pair's score is 50%, plus half the gap between how often each wins when alone "
                "among copies of the other."
            )
        if self.game.reward_range != (-1, 1):
            notes.append("Ratings count wins, and not their size. The mean rewards are:")
            notes += [f"  {each._rewards_text()}" for each in self.pairings]
        return notes + [
            f"{' against '.join(each.agents)}: truncated {truncation_note(each.truncation_rate)}"
            for each in self.pairings
            if each.stalling
        ]

    def __str__(self) -> str:
        places = [f"v {place}" for place in range(1, len(self.standings) + 1)]
        rows = []
        for place, standing in enumerate(self.standings, 1):
            rates = (self.win_rate(standing.agent, other.agent) for other in self.standings)
            cells = [standing.agent, standing._rating_text(), standing.conduct._time_per_move()]
            cells += [f"{rate.value:.1%}" if rate else "" for rate in rates]
            rows.append([str(place), *cells])
        table = text_table(["", "agent", "rating", "per move", *places], rows)
        heading = f"{self.ladder or 'Round robin'}: {self.games:,} games a pair; 95% intervals"
        files = f"Report: {self.report} (and .json)"
        return "\n".join([heading, table, *self._notes(), files])
