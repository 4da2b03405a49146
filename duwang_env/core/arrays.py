"""Checks on the arrays that pass between agents and games."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.core.jit import kernel


def _array(name: str, values: object, kinds: str, described: str) -> np.ndarray:
    try:
        array = np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} must be an array of {described}: {error}") from None
    if array.dtype.kind not in kinds:
        found = array.dtype if array.ndim else type(values).__name__
        raise InputError(f"{name} must be an array of {described}, not of {found}")
    return array


def checked_actions(actions: object, games: int) -> np.ndarray:
    """A private copy, which no other thread can change between the check and the move."""
    array = _array("actions", actions, "iu", "whole numbers")
    if array.shape != (games,):
        raise InputError(f"actions must have shape ({games},), one a game, not {array.shape}")
    return array.astype(np.int64)


def _rows(name: str, values: object, shape: tuple[int, ...], dtype: type) -> np.ndarray:
    array = _array(name, values, "fiub", "numbers")
    if array.shape[1:] != shape:
        hint = "; for a single game, add an axis with [None]" if array.shape == shape else ""
        sizes = ", ".join(map(str, shape))
        raise InputError(f"{name} must have shape (n, {sizes}), not {array.shape}{hint}")
    array = np.asarray(array, dtype, order="C")
    return array if array.flags.behaved else array.copy()  # a kernel needs it aligned and writable


def all_finite(array: np.ndarray) -> bool:
    """The sum of squares is several times quicker than a test of each, but may overflow."""
    return math.isfinite(np.vdot(array, array)) or bool(np.isfinite(array).all())


def checked_observations(observations: object, shape: tuple[int, ...]) -> np.ndarray:
    array = _rows("observations", observations, shape, np.float32)
    if not all_finite(array):
        raise InputError("observations must be finite, but hold NaN or infinity")
    return array


@kernel
def first_closed(masks: np.ndarray) -> int:
    """The first row that allows no action, or -1."""
    for row in range(len(masks)):
        is_open = False
        for action in range(masks.shape[1]):
            is_open |= masks[row, action]
        if not is_open:
            return row
    return -1


def checked_masks(action_masks: object, games: int, actions: int) -> np.ndarray:
    masks = _rows("action_masks", action_masks, (actions,), np.bool_)
    if len(masks) != games:
        raise InputError(f"there are {games} observations but {len(masks)} action masks")
    if (row := first_closed(masks)) >= 0:
        raise InputError(f"action mask {row} allows nothing: that player is not the one to move")
    return masks


@kernel
def _list_illegal(actions: np.ndarray, masks: np.ndarray, out: np.ndarray) -> int:
    found = 0
    for row, action in enumerate(actions):
        if not (0 <= action < masks.shape[1] and masks[row, action]):
            out[found] = row
            found += 1
    return found


def illegal_rows(actions: np.ndarray, masks: np.ndarray) -> list[int]:
    """From checked actions, one for each mask."""
    rows = np.empty(len(masks), np.int64)
    return rows[: _list_illegal(actions, masks, rows)].tolist()


def describe_illegal(action: int, mask: np.ndarray, names: Sequence[str]) -> str:
    played = names[action] if 0 <= action < len(names) else f"action {action}"
    legal = ", ".join(names[each] for each in np.flatnonzero(mask).tolist())
    return f"played {played}, when the legal moves were {legal}"


class Narrowed(NamedTuple):
    masks: np.ndarray
    applied: np.ndarray  # the rows that lost a choice
    lifted: np.ndarray  # and those that would have lost all, and so lost none


def narrowed(action_masks: np.ndarray, removed: np.ndarray) -> Narrowed:
    """The masks less some of their legal actions."""
    legal = action_masks != 0
    lifted = (removed == legal).all(axis=1)
    removed = removed & ~lifted[:, None]
    return Narrowed(legal & ~removed, removed.any(axis=1), lifted)
