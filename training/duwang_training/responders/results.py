"""What `exploit` gives. All three results have the fields of `Exploitability`."""

from dataclasses import dataclass

from duwang_agents.players import GREEDY
from duwang_training.arena.guarded import FaultCounts
from duwang_training.arena.scoring import Score, TableScore
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.results import Result
from duwang_training.solver.exploit import Mistake
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True, kw_only=True)
class Exploitability(Result):
    FORMAT = "duwang-exploitability/1"

    agent: str
    exact: bool
    exploitability: float
    lower_bound: float
    responder: str
    gain: Estimate


@dataclass(frozen=True)
class Trial:
    responder: str
    games: int
    gain: Estimate


@dataclass(frozen=True, kw_only=True)
class _Learned(Exploitability):
    trials: list[Trial]
    conduct: FaultCounts
    conduct_in_training: FaultCounts
    started_from: str | None
    training: TrainResult

    def __str__(self) -> str:
        assert isinstance(self, Score | TableScore)
        bound = (
            f"at least {self.exploitability:.4f}, or {self.lower_bound:.2%} of the reward's range"
        )
        lines = [
            f"Exploitability of {self.agent}: {bound}"
            if self.exploitability
            else f"Exploitability of {self.agent}: at least 0; this budget found no weakness",
            "That is learned, and not exact. A larger budget may find more.",
        ]
        if self.trials:
            lines.append("What each responder gained on the deals that picked one:")
        for each in self.trials:
            lines.append(f"  {each.responder:<18} {each.gain.number(4)} in {each.games:,} games")
        return "\n".join(
            [
                *lines,
                f"The {self.responder}, on {self.games:,} fresh games:",
                f"  gain               {self.gain.number(4)}",
                *self._lines(self.agent),
                *self.conduct.complaint(self.agent),
                *self.conduct_in_training.complaint(f"In training, {self.agent}"),
                f"The network, after {self.training.steps:,} steps from "
                f"{self.started_from or 'nothing'}: {self.training.checkpoint}{GREEDY}",
            ]
        )


@dataclass(frozen=True, kw_only=True)
class ExploitResult(Score, _Learned):
    """The result of `exploit` when it learns, in a game of two seats. It also has a `MatchResult`'s
    figures, for the responder, on deals that played no part in training or picking it.

    Attributes:
        exact: False here, and True in an `ExactExploitResult`, which has the next four too.
        exploitability: What is shown to be there, in reward a game: the low end of `gain`, or 0.
        lower_bound: That, as a share of the range of rewards. In a game that is won or lost, it
            is how far the responder's win rate surely lies above a half, or at a table its lead.
        responder: The one that was picked: "network", "table" or "search".
        gain: Its mean reward, less what the agent would earn in its place.
        trials: If several were tried, each `responder` with its `games` and `gain` on the deals
            that picked one. The best of these is flattered by luck.
        conduct_in_training: The agent's faults before the responder was scored.
        training: The network's own run.
    """


@dataclass(frozen=True, kw_only=True)
class TableExploitResult(TableScore, _Learned):
    """The result of `exploit` at a larger table, where the responder takes one seat among copies
    of the agent. It has a `TableMatchResult`'s figures, and an `ExploitResult`'s other fields.
    """


@dataclass(frozen=True, kw_only=True)
class ExactExploitResult(Exploitability):
    """The result of `exploit` when it is exact. Its first fields are those of an `ExploitResult`.

    Attributes:
        exploitability: The mean of `best_responses`. It is 0 for an equilibrium.
        best_responses: The most reward that anyone can expect against the agent, from the first
            seat and from the second.
        mistakes: The situations that cost it most, each with its `seat`, the `situation` in
            words, what it `plays`, the `better` move, and the `gain` in reward a game. There are
            none for a solved strategy, or an agent that is as good.
    """

    best_responses: tuple[float, float]
    information_sets: int
    mistakes: list[Mistake]

    def __str__(self) -> str:
        first, second = self.best_responses
        lines = [
            f"Exact exploitability of {self.agent}: {self.exploitability:z.4f}",
            f"A best response earns {first:+.4f} a game as the first player, and {second:+.4f} "
            "as the second.",
        ]
        if self.mistakes:
            lines.append("Where one change of move would gain most against that response:")
        for each in self.mistakes:
            plays = ", ".join(f"{move} {share:.0%}" for move, share in each.plays.items())
            lines += [
                f"  Seat {each.seat}. {each.situation}",
                f"    It plays {plays}. {each.better} gains {each.gain:.2g} a game.",
            ]
        return "\n".join(lines)
