"""A run's plan, how far it has got and its learning curve, as its checkpoint stores them."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace
from typing import Any, Self

from duwang_env.core.errors import InputError, real_number, whole_number
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import FaultCounts
from duwang_training.ppo.settings import Settings
from duwang_training.stats.intervals import Estimate

MAX_STEPS, MAX_MINUTES = 10**13, 10**6


@dataclass(frozen=True)
class CurvePoint:
    """An evaluation against the run's opponent, or in self-play against a fixed agent."""

    steps: int
    seconds: float
    win_rate: Estimate | None  # a cooperative game has none
    mean_reward: Estimate | None = None
    exploitability: float | None = None  # exact, if the run asks for it
    score: Estimate | None = None  # the reward, from 0 at the bottom of its range to 1 at the top

    def with_score(self, game: GameSpec) -> Self:
        """For a point that was stored without one. A team's was not measured as a team's."""
        low, high = game.reward_range
        if self.score or game.cooperative:
            return self
        if (low, high) == (-1, 1) or not self.mean_reward:
            return replace(self, score=self.win_rate)
        shares = ((each - low) / (high - low) for each in astuple(self.mean_reward))
        return replace(self, score=Estimate(*shares))

    def line(self, company: str) -> str:
        reward = self.mean_reward.number(3) if self.mean_reward else "not measured"
        figures = [f"reward {reward} {company}"]
        if self.win_rate:
            figures.append(f"win rate {self.win_rate.percent()}")
        if self.exploitability is not None:
            figures.append(f"exploitability {self.exploitability:.4f}")
        return f"{self.seconds:5.0f} s {self.steps:>13,} steps   {', '.join(figures)}"


def main_figure(points: Sequence[CurvePoint]) -> str:
    """The win rate where it says all that the score does, as in a game that is won or lost."""
    pairs = [(each.win_rate, each.score) for each in points]
    same = all(wins and score and math.isclose(wins.value, score.value) for wins, score in pairs)
    return "Win rate" if same else "Mean reward"


def worded(win_rate: Estimate | None, mean_reward: Estimate | None) -> dict[str, str]:
    """Those that are known, by the names that `main_figure` gives."""
    figures = {"Win rate": win_rate.percent()} if win_rate else {}
    return figures | ({"Mean reward": mean_reward.number(3)} if mean_reward else {})


def company_of(game: GameSpec, other: str) -> str:
    if game.cooperative:
        return f"in a team with {other}"
    return f"against {other}" if game.seats == 2 else f"at a table of {other}"


@dataclass(kw_only=True)
class RunState:
    seed: int
    settings: Settings
    opponent: str | None = None  # of `exploit`
    opponent_file: str | None = None  # its SHA-256
    baseline: str | None = None  # the agent that self-play is measured against
    started_from: str | None = None
    start_mismatches: list[str] = field(default_factory=list)
    pool: list[tuple[str, str | None]] = field(default_factory=list)  # opponents, and SHA-256
    own_network: bool = False
    vary: dict[str, Any] | None = None  # the range of rules that its games are drawn from
    exact: bool = False  # whether its curve has exploitability
    budget_steps: int | None = None
    budget_minutes: float | None = None
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: list[CurvePoint] = field(default_factory=list)
    earlier_curve: list[CurvePoint] = field(default_factory=list)  # see `set_figures_aside`
    faults: FaultCounts = field(default_factory=FaultCounts)  # of its opponents
    must_lead: bool = False  # whether its agent stays as it was until the new weights beat that
    lead: Estimate | None = None  # in win rate, of the new weights in the latest such trial

    def set_budget(self, minutes: float | None, steps: int | None) -> None:
        if minutes is not None and steps is not None:
            raise InputError("give minutes or steps, not both")
        if steps is not None:
            self.budget_steps = whole_number("steps", steps, 1, MAX_STEPS)
            self.budget_minutes = None
        if minutes is not None:
            if not real_number("minutes", minutes, MAX_MINUTES):
                raise InputError("minutes must be more than 0")
            self.budget_steps, self.budget_minutes = None, float(minutes)

    def set_figures_aside(self) -> None:
        """For a run that resumes with a game or an agent that may have changed since."""
        self.earlier_curve += self.curve
        self.curve, self.faults = [], FaultCounts()

    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.budget_steps:
            return self.steps / self.budget_steps
        return self.seconds / 60 / (self.budget_minutes or 1)

    def finished(self) -> bool:
        evaluated = bool(self.steps and self.curve and self.curve[-1].steps == self.steps)
        return self.progress() >= 1 and evaluated
