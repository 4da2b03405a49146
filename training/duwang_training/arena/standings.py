"""A tournament's result, and how it reads in a terminal."""

from dataclasses import dataclass
from pathlib import Path

from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.scoring import Score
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


@dataclass(frozen=True, kw_only=True)
class TournamentResult(Result):
    FORMAT = "duwang-tournament/1"

    agents: list[str]
    ladder: str | None
    games: int
    move_timeout: float | None
    standings: list[Standing]
    pairings: list[Pairing]
    cycles: list[list[str]]
    report: Path

    def win_rate(self, agent: str, opponent: str) -> Estimate | None:
        """None if the two did not meet."""
        for pairing in self.pairings:
            rate = pairing.win_rate
            if pairing.agents == (agent, opponent):
                return rate
            if pairing.agents == (opponent, agent):
                return Estimate(1 - rate.value, 1 - rate.high, 1 - rate.low)
        return None

    def _notes(self) -> list[str]:
        notes = [f"Cycle: {' beats '.join([*cycle, cycle[0]])}" for cycle in self.cycles]
        for standing in self.standings:
            notes += standing.conduct.complaint(standing.agent)
        return notes + [
            f"{' against '.join(pairing.agents)}: truncated {pairing._truncation_note()}"
            for pairing in self.pairings
            if pairing.stalling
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
