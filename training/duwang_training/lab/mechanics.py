"""Mechanics: what a seat may be kept from, and which of them a report measures."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import shown, unknown
from duwang_env.core.spec import GameSpec

MOST_USUAL = 12  # unasked; they share one budget of training
MOST_ASKED = 32

# Mechanics as a user gives them: "NAME" or "NAME=MOVE,MOVE" in a list, or the moves by name.
MechanicsLike = Sequence[str] | Mapping[str, Iterable[str | int]]
Asked = Mapping[str, tuple[str, ...]]  # by name, its moves; or none, if the game knows that name


class MaskFilter(Protocol):
    """What keeps a seat from a mechanic. `Mechanic` is the simplest."""

    def applies_under(self, rules: Any) -> bool: ...

    def removed(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """For each row and action, whether it is a use of the mechanic."""


@dataclass(frozen=True)
class Mechanic:
    """A kind of move. Its cost is the win rate that a seat loses when it must do without.

    Attributes:
        moves: Its actions, by number.

    Example:
        >>> Mechanic([1]).removed(np.zeros((1, 4)), np.ones((1, 3))).tolist()
        [[False, True, False]]
    """

    moves: Collection[int]

    def applies_under(self, rules: Any) -> bool:
        """Whether the game has it under these rules."""
        return True

    def removed(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        """For each row and action, whether it is a use of the mechanic."""
        own = np.zeros(action_masks.shape[1], np.bool_)
        own[[each for each in self.moves if each < len(own)]] = True
        return (action_masks != 0) & own


def move_names(game: GameSpec) -> list[str]:
    """Where a game only numbers its actions, its mechanics may name them."""
    names = list(game.action_names)
    for name, actions in game.mechanics.items():
        if len(actions) == 1 and names[actions[0]] == str(actions[0]):
            names[actions[0]] = name
    return names


def usual_mechanics(game: GameSpec) -> dict[str, Mechanic]:
    """All that the game states, if they are few. Otherwise, its first few groups of moves."""
    names = list(game.mechanics)
    if len(names) > MOST_USUAL:
        single_moves = set(move_names(game))
        names = [each for each in names if each not in single_moves][:MOST_USUAL]
    return {name: Mechanic(game.mechanics[name]) for name in names}


def read_mechanics(given: MechanicsLike) -> Asked:
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(f"mechanics must be a list of names, such as [{given!r}]")
    asked: dict[str, tuple[str, ...]] = {}
    for entry in given:
        if not isinstance(entry, str):
            raise InputError(f"a mechanic's name must be text, not {shown(entry)}")
        name, equals, text = (part.strip() for part in entry.partition("="))
        if isinstance(given, Mapping):
            name, equals, listed = entry, "=", given[entry]
            if isinstance(listed, str) or not isinstance(listed, Iterable):
                raise InputError(f"the mechanic {name} needs a list of moves, not {shown(listed)}")
        else:  # a move's name may have commas in brackets, as in x(0,1)
            listed = re.split(r"[,\uff0c](?![^()]*\))", text)
        moves = tuple(move for each in listed if (move := str(each).strip()))
        if equals and not (name and moves):
            raise InputError(f"give a mechanic as NAME=MOVE,MOVE, not {shown(entry)}")
        if asked.setdefault(name, moves) != moves:
            raise InputError(f"the mechanic {name} is given twice, with different moves")
    if len(asked) > MOST_ASKED:
        raise InputError(f"a report takes at most {MOST_ASKED} mechanics, not {len(asked):,}")
    return asked


def _actions(game: GameSpec) -> dict[str, int]:
    """By each way to write one: its number, unless that is another's name, and its name."""
    numbers = {str(action): action for action in range(len(game.action_names))}
    return numbers | {name: action for action, name in enumerate(move_names(game))}


def check_mechanics(game: GameSpec, asked: Asked, own: Mapping[str, MaskFilter]) -> None:
    actions, found = _actions(game), mechanics_in(game, asked, own)
    for name, moves in asked.items():
        for move in (each for each in moves if each not in actions):
            if re.fullmatch(r"-?[0-9]+", move):
                last = len(game.action_names) - 1
                raise InputError(f"the mechanic {name} has {move}, but moves go from 0 to {last}")
            raise unknown(f"move of the mechanic {name},", move, move_names(game))
        if name not in found:
            error = unknown("mechanic", name, [*own, *game.mechanics] or move_names(game))
            raise InputError(f"{error}. To make one of some moves, give NAME=MOVE,MOVE")


def mechanics_in(
    game: GameSpec, asked: Asked, own: Mapping[str, MaskFilter]
) -> dict[str, MaskFilter]:
    """Those that the game has. `own` are its lab's, and any one move is a mechanic too."""
    actions, found = _actions(game), dict[str, MaskFilter]()
    for name, moves in asked.items():
        if not moves and name in own:
            found[name] = own[name]
        elif not moves and name in game.mechanics:
            found[name] = Mechanic(game.mechanics[name])
        elif known := [actions[each] for each in moves or [name] if each in actions]:
            found[name] = Mechanic(known)
    return found
