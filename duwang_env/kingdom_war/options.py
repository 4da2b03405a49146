"""What is settled before a game."""

import contextlib
import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import msgspec

from duwang_env.core.errors import InputError, one_of, unknown, whole_number
from duwang_env.core.files import PathLike, check_format, read_mapping

ENVIRONMENT, FORMAT = "kingdom_war_v0", "kingdom-war-options/1"
MOST_SEATS = 8
SUITS = ("S", "H", "D", "C")
RANKS = ("A", "2", "3", "4", "5", "6", "7", "8", "9", "10", "J", "Q", "K")
RANK_EFFECTS = ("tribute", "regroup", "silence", "disable", "attack")
SUIT_EFFECTS = ("flip", "heal", "draw", "discard")
_RANKS_EACH = (3, 2, 3, 2, 3)
_BY_RANK = [name for name, n in zip(RANK_EFFECTS, _RANKS_EACH, strict=True) for _ in range(n)]
COMMANDS = dict(zip((*RANKS, *SUITS), (*_BY_RANK, *SUIT_EFFECTS), strict=True))  # K31


def _commands(given: object) -> dict[str, str]:
    if not isinstance(given, Mapping):
        raise InputError(f"command_table must map ranks and suits to effects, not {given!r}")
    table = {}
    for key, effect in given.items():
        name = str(key).strip().upper()
        if name not in COMMANDS or name in table:
            problem = "is given twice" if name in table else "is no rank (A to K) or suit (S H D C)"
            raise InputError(f"command_table: {key!r} {problem}")
        table[name] = effect.strip().lower() if isinstance(effect, str) else effect
        allowed = SUIT_EFFECTS if name in SUITS else RANK_EFFECTS
        one_of(f"command_table.{name}", table[name], allowed)
    return {
        name: table[name] for name, usual in COMMANDS.items() if table.get(name, usual) != usual
    }


@dataclass(frozen=True, kw_only=True)
class Options:
    """docs/kingdom-war-rules.md explains each field."""

    seats: int = 6
    draft_size: int = 6
    max_turns: int = 300
    markers_once: bool = False
    command_eggs: bool = False
    command_table: Mapping[str, str] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        ranges = {"seats": (3, MOST_SEATS), "draft_size": (5, 6), "max_turns": (1, 10_000)}
        for name, span in ranges.items():
            object.__setattr__(self, name, whole_number(name, getattr(self, name), *span))
        for name in ("markers_once", "command_eggs"):
            if not isinstance(getattr(self, name), bool):
                raise InputError(f"{name} must be true or false, not {getattr(self, name)!r}")
        object.__setattr__(self, "command_table", _commands(self.command_table))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Options from parsed or typed-in data. "command_table.K" sets one entry of the table."""
        usual, values, entries = vars(cls()), {}, {}
        for name, value in fields.items():
            if str(name).startswith("command_table."):
                entries[name.partition(".")[2].upper()] = value
                continue
            if name not in usual:
                raise unknown("option", name, usual)
            values[name] = value
            with contextlib.suppress(msgspec.ValidationError):
                values[name] = msgspec.convert(value, type(usual[name]), strict=False)
        table = _commands(values.pop("command_table", {})) | entries
        return cls(**values, command_table=table)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read a TOML or JSON options file."""
        fields = read_mapping(path)
        try:
            check_format(fields.pop("format", FORMAT), FORMAT)
            return cls.from_dict(fields)
        except InputError as error:
            raise InputError(f"{path}: {error}") from None

    def changes(self) -> dict[str, Any]:
        """The fields that differ from the defaults."""
        usual = vars(Options())
        return {
            name: each for name, each in dataclasses.asdict(self).items() if each != usual[name]
        }


def checked_options(options: object, **changes: Any) -> Options:
    if not isinstance(options, Options | None):
        raise InputError(f"options must be an Options object, not {options!r}")
    for name in changes.keys() - vars(Options()):
        raise unknown("option", name, vars(Options()))
    return dataclasses.replace(options or Options(), **changes)
