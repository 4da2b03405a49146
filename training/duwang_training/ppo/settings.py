"""Everything that shapes a training run but its rules, seed and budget."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated

from msgspec import Meta

from duwang_env import InputError
from duwang_env.core.validation import between, check_fields, parse_fields

MAX_ROLLOUT = 2**24  # decisions, which are all held in memory

Fraction = Annotated[float, between(0, 1)]
Width = Annotated[int, between(1, 4096)]


@dataclass(frozen=True, kw_only=True)
class Settings:
    """How a network is trained, with Duwang's defaults. docs/training.md explains each field.

    To change a few of any game's usual settings, give `train` a dict instead.

    Example:
        >>> Settings(width=128).games
        1024
    """

    games: Annotated[int, between(1, 2**20)] = 1024
    rollout_steps: Annotated[int, between(1, 2**16)] = 32
    minibatch: Annotated[int, between(2, MAX_ROLLOUT)] = 2048
    epochs: Annotated[int, between(1, 1000)] = 1
    kept_share: Fraction = 0.5
    learning_rate: Annotated[float, Meta(gt=0, le=1)] = 2e-3
    muon: bool = True
    matrix_learning_rate: Fraction = 0.01
    quick_steps: Annotated[int, between(0)] = 0
    gae_lambda: Fraction = 0.85
    clip_range: Fraction = 0.3
    value_weight: Annotated[float, between(0, 100)] = 2.0
    entropy_start: Fraction = 0.08
    entropy_end: Fraction = 0.01
    magnet_weight: Annotated[float, between(0, 100)] = 0.0
    magnet_rate: Fraction = 0.03
    exploration: Annotated[float, between(0, 0.9)] = 0.0
    lookahead: Annotated[int, between(0, 100)] = 0
    central_critic: bool = False
    width: Width = 96
    suit_width: Width = 32
    depth: Annotated[int, between(0, 32)] = 1
    filters: Annotated[int, between(0, 4096)] = 0
    bfloat16: bool = True
    overlap: bool = True
    frozen_seats: Annotated[int, between(0, 7)] = 0
    frozen_copies: Annotated[int, between(1, 1_000_000)] = 8
    rollouts_a_copy: Annotated[int, between(1)] = 5
    evaluations: Annotated[int, between(1)] = 12
    evaluation_deals: Annotated[int, between(2, 1_000_000)] = 500
    checkpoint_seconds: Annotated[float, between(0)] = 15.0

    def __post_init__(self) -> None:
        check_fields(self)
        rollout = self.games * self.rollout_steps
        must = f"games * rollout_steps ({rollout}) must be"
        if rollout > MAX_ROLLOUT:
            raise InputError(f"{must} at most {MAX_ROLLOUT}")
        if rollout % self.minibatch:
            raise InputError(f"{must} a multiple of minibatch ({self.minibatch})")


SettingsLike = Settings | Mapping[str, object] | None


def changed(usual: Settings, given: SettingsLike) -> Settings:
    """A `Settings` replaces the usual ones, and a mapping changes them."""
    if isinstance(given, Settings):
        return given
    if not isinstance(given, Mapping | None):
        raise InputError(f"settings must be a Settings object or a dict of changes, not {given!r}")
    return parse_fields(Settings, vars(usual) | dict(given or {}), "setting")
