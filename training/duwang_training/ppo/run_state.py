"""A run's plan and how far it has got, as its checkpoint stores them."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

from duwang_env.core.errors import InputError, real_number, whole_number
from duwang_training.arena.guarded import FaultCounts
from duwang_training.ppo.curve import CurvePoint
from duwang_training.ppo.settings import Settings

MAX_STEPS, MAX_MINUTES = 10**13, 10**6


@dataclass(kw_only=True)
class RunState:
    seed: int
    settings: Settings
    opponent: str | None = None  # of `exploit`
    opponent_file: str | None = None  # its SHA-256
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

    def unstarted(self, seed: int) -> Self:
        """The same plan, with another seed."""
        spent: dict[str, Any] = {"steps": 0, "seconds": 0.0, "cpu_seconds": 0.0}
        return replace(self, seed=seed, curve=[], earlier_curve=[], faults=FaultCounts(), **spent)

    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.budget_steps:
            return self.steps / self.budget_steps
        return self.seconds / 60 / (self.budget_minutes or 1)

    def finished(self) -> bool:
        evaluated = bool(self.steps and self.curve and self.curve[-1].steps == self.steps)
        return self.progress() >= 1 and evaluated
