"""A run's plan and how far it has got, as its checkpoint stores them."""

from dataclasses import dataclass, field

from duwang_env.duwang.rules import Rules
from duwang_training.intervals import Estimate
from duwang_training.selfplay.settings import Settings


@dataclass(frozen=True)
class CurvePoint:
    steps: int
    seconds: float
    win_rate: Estimate  # against the run's opponent, or in self-play against the heuristic


@dataclass(kw_only=True)
class Journal:
    rules: Rules
    seed: int
    settings: Settings
    opponent: str | None = None
    opponent_file: str | None = None  # its SHA-256
    started_from: str | None = None
    budget_steps: int | None = None
    budget_minutes: float | None = None
    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curve: list[CurvePoint] = field(default_factory=list)

    def progress(self) -> float:
        """The share of the budget that is spent."""
        if self.budget_steps:
            return self.steps / self.budget_steps
        return self.seconds / 60 / (self.budget_minutes or 1)
