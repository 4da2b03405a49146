"""What is settled before a game."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Any, Self

from duwang_env.core.errors import InputError, one_of, unknown
from duwang_env.core.texts import folded
from duwang_env.core.validation import GameConfig, between, check_fields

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
        name = folded(str(key)).upper()
        if name not in COMMANDS or name in table:
            problem = "is given twice" if name in table else "is no rank (A to K) or suit (S H D C)"
            raise InputError(f"command_table: {key!r} {problem}")
        table[name] = folded(effect) if isinstance(effect, str) else effect
        allowed = SUIT_EFFECTS if name in SUITS else RANK_EFFECTS
        one_of(f"command_table.{name}", table[name], allowed)
    return {
        name: table[name] for name, usual in COMMANDS.items() if table.get(name, usual) != usual
    }


@dataclass(frozen=True, kw_only=True)
class Options(GameConfig):
    """What is settled before a game of Kingdom War. docs/kingdom-war.md has the rules.

    Attributes:
        seats: The number of players, from 3 to 8.
        draft_size: The generals that each seat picks its two from: 5 or 6.
        max_turns: Turns before the game is truncated, from 1 to 10,000.
        markers_once: Whether each kind of marker can be gained only once a game (K25).
        command_eggs: Whether the rule book's Easter eggs apply (K35).
        command_table: Changes to the effect that each rank or suit has in a command (K31).
        gift_limit: The gifts that a seat may make in a Play phase, from 0 to 10 (K36).
        gift_draw: The cards that a gift between a big and a small seat draws, from 0 to 3.
        last_stand_per_reshuffle: What each reshuffle counts for, against the number of living
            seats, from 0 to 8 (K41). With 0, reshuffles bring no Last Stand.
        last_stand_turn: If above 0, Last Stand begins with this turn at the latest.
        last_stand_alive: Last Stand begins with any turn that has no more seats alive, from 0 to 8.
        fence_sitter_defects: Whether a fence-sitter may join one of its kingdoms (K46).

    Raises:
        InputError: If a value is of the wrong type or out of range.

    Example:
        >>> Options(seats=4).changes()
        {'seats': 4}
    """

    _FORMAT, _FIELD = FORMAT, "option"

    seats: Annotated[int, between(3, MOST_SEATS)] = 6
    draft_size: Annotated[int, between(5, 6)] = 6
    max_turns: Annotated[int, between(1, 10_000)] = 300
    markers_once: bool = False
    command_eggs: bool = False
    command_table: Mapping[str, str] = field(default_factory=dict, hash=False)
    gift_limit: Annotated[int, between(0, 10)] = 3
    gift_draw: Annotated[int, between(0, 3)] = 1
    last_stand_per_reshuffle: Annotated[int, between(0, MOST_SEATS)] = 1
    last_stand_turn: Annotated[int, between(0, 10_000)] = 0
    last_stand_alive: Annotated[int, between(0, MOST_SEATS)] = 0
    fence_sitter_defects: bool = False

    def __post_init__(self) -> None:
        check_fields(self)
        object.__setattr__(self, "command_table", _commands(self.command_table))

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Options from parsed or typed-in data. "command_table.K" sets one entry of the table."""
        options, entries = fields, {}
        if isinstance(fields, Mapping):
            options = {name: each for name, each in fields.items() if not _is_entry(name)}
            entries = {
                name.partition(".")[2].upper(): fields[name] for name in fields if _is_entry(name)
            }
        parsed = super().from_dict(options)
        return dataclasses.replace(parsed, command_table={**parsed.command_table, **entries})


def _is_entry(name: object) -> bool:
    return str(name).startswith("command_table.")


OptionsLike = Options | Mapping[str, Any] | None


def checked_options(options: object, **changes: Any) -> Options:
    if isinstance(options, Mapping):
        options = Options.from_dict(options)
    if not isinstance(options, Options | None):
        raise InputError(f"options must be an Options object or a dict, not {options!r}")
    for name in changes.keys() - vars(Options()):
        raise unknown("option", name, vars(Options()))
    return dataclasses.replace(options or Options(), **changes)
