"""The numbers and switches that make a variant."""

import contextlib
import dataclasses
import functools
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import msgspec
import numpy as np

from duwang_env.core.errors import InputError, unknown, whole_number
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.duwang.engine.state import RULES

FORMAT = "duwang-rules/1"
_RANGES = {
    "start_hp": (1, 99),
    "max_turns": (1, 10_000),
    "refill_to": (1, 26),
    "trim_to": (1, 26),
    "hand_limit": (1, 26),
    "first_hand": (0, 26),
    "second_hand": (0, 26),
}
_ORDERED = (
    ("refill_to", "trim_to"),
    ("trim_to", "hand_limit"),
    ("first_hand", "hand_limit"),
    ("second_hand", "hand_limit"),
)


@dataclass(frozen=True, kw_only=True)
class Rules:
    """The author's game by default. docs/rules.md explains each field."""

    start_hp: int = 20
    first_hand: int = 5
    second_hand: int = 6
    refill_to: int = 5
    trim_to: int = 6
    hand_limit: int = 10
    max_turns: int = 200
    strike_damage: int = 1
    rage_damage: int = 2
    rage_threshold: int = 5
    heavy_bonus: int = 1
    finisher_damage: int = 3
    finisher_min_hits: int = 3
    potion_heal: int = 2
    potions_per_turn: int = 99
    attack_after_potion: bool = True
    stance_costs_card: bool = True
    mulligan_needs_no_strike: bool = True
    mixed_chains: bool = True
    combos_count_as_hits: bool = False

    def __post_init__(self) -> None:
        for name in _DEFAULTS:
            object.__setattr__(self, name, _in_range(name, getattr(self, name)))
        for lesser, greater in _ORDERED:
            if getattr(self, lesser) > getattr(self, greater):
                raise InputError(
                    f"{lesser} ({getattr(self, lesser)}) must not exceed "
                    f"{greater} ({getattr(self, greater)})"
                )

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Rules from parsed or typed-in data, where 3 may be written as 3.0 or "3"."""
        if not isinstance(fields, Mapping):
            raise InputError(f"rules must be a mapping of field to value, not {fields!r}")
        return cls(**{name: checked_value(name, value) for name, value in fields.items()})

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a TOML or JSON rules file."""
        fields = read_mapping(path)
        try:
            check_format(fields.pop("format", FORMAT), FORMAT)
            return cls.from_dict(fields)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def changes(self) -> dict[str, int | bool]:
        """The fields that differ from the defaults."""
        values = dataclasses.asdict(self)
        return {name: value for name, value in values.items() if value != _DEFAULTS[name]}


_DEFAULTS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Rules)}


def _in_range(name: str, value: Any) -> int | bool:
    if not isinstance(_DEFAULTS[name], bool):
        return whole_number(name, value, *_RANGES.get(name, (0, 99)))
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{name} must be true or false, not {value!r}")
    return bool(value)


def checked_value(name: str, value: Any) -> Any:
    """One field's value from parsed or typed-in data, apart from the other fields."""
    if name not in _DEFAULTS:
        raise unknown("rules field", name, _DEFAULTS)
    # What does not convert is left for the range check to describe.
    with contextlib.suppress(msgspec.ValidationError):
        value = msgspec.convert(value, type(_DEFAULTS[name]), strict=False)
    return _in_range(name, value)


_DEFAULT_RULES = Rules()


def checked_rules(rules: object) -> Rules:
    if rules is None:
        return _DEFAULT_RULES
    if isinstance(rules, Rules):
        return rules
    raise InputError(f"rules must be a Rules object, such as Rules(potion_heal=3), not {rules!r}")


@functools.lru_cache(maxsize=256)
def packed(rules: Rules) -> np.ndarray:
    """The rules as the engine takes them."""
    return np.array([tuple(getattr(rules, name) for name in RULES.names or ())], RULES)
