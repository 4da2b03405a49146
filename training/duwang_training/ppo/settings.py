"""Everything that shapes a training run but its rules, seed and budget."""

import math
from dataclasses import dataclass, fields
from typing import Any

from duwang_env import InputError
from duwang_env.core.errors import real_number, whole_number


class CheckedSettings:
    """The checks on the settings of either game."""

    def __post_init__(self: Any) -> None:
        for field in fields(self):
            name, value = field.name, getattr(self, field.name)
            if field.type is int:
                least = {"depth": 0, "minibatch": 2, "evaluation_deals": 2}.get(name, 1)
                object.__setattr__(self, name, whole_number(name, value, least))
            else:
                most = math.inf if name == "checkpoint_seconds" else 1
                object.__setattr__(self, name, real_number(name, value, most))
        if not self.learning_rate:
            raise InputError("learning_rate must be more than 0")
        if self.games * self.rollout_steps % self.minibatch:
            raise InputError(
                f"games × rollout_steps ({self.games * self.rollout_steps}) must be a multiple "
                f"of minibatch ({self.minibatch})"
            )


@dataclass(frozen=True, kw_only=True)
class Settings(CheckedSettings):
    """docs/training.md explains each field."""

    games: int = 1024
    rollout_steps: int = 32
    minibatch: int = 2048
    learning_rate: float = 2e-3
    matrix_learning_rate: float = 0.015
    kept_share: float = 0.5
    gae_lambda: float = 0.85
    clip_range: float = 0.2
    entropy_start: float = 0.05
    entropy_end: float = 0.01
    width: int = 96
    suit_width: int = 32
    depth: int = 1
    evaluations: int = 12
    evaluation_deals: int = 500
    checkpoint_seconds: float = 15.0
