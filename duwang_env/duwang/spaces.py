"""The Gymnasium spaces of the game, and checks on arrays that should lie in them."""

import numpy as np
from gymnasium import spaces

from duwang_env.core.errors import InputError
from duwang_env.duwang.engine.cards import ACTIONS, PASS
from duwang_env.duwang.engine.layout import HIGH, OBSERVATION_SIZE

ENVIRONMENT = "duwang_v0"


def observation_space(copies: int = 1) -> spaces.Box:
    return spaces.Box(np.float32(0), np.tile(HIGH, copies), dtype=np.float32)


def action_space() -> spaces.Discrete:
    return spaces.Discrete(ACTIONS)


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


def _matrix(name: str, values: object, width: int, dtype: type) -> np.ndarray:
    array = _array(name, values, "fiub", "numbers")
    if array.ndim != 2 or array.shape[1] != width:
        hint = "; for a single game, add an axis with [None]" if array.shape == (width,) else ""
        raise InputError(f"{name} must have shape (n, {width}), not {array.shape}{hint}")
    return np.require(array, dtype, ["C", "A", "W"])


def checked_observations(observations: object) -> np.ndarray:
    array = _matrix("observations", observations, OBSERVATION_SIZE, np.float32)
    if not np.isfinite(array.sum()):
        raise InputError("observations must be finite, but hold NaN or infinity")
    return array


def checked_masks(action_masks: object, games: int) -> np.ndarray:
    masks = _matrix("action_masks", action_masks, ACTIONS, np.bool_)
    if len(masks) != games:
        raise InputError(f"there are {games} observations but {len(masks)} action masks")
    if not (open_rows := masks.any(axis=1)).all():
        raise InputError(
            f"action mask {open_rows.argmin()} allows nothing: that player is not the one to move"
        )
    return masks


def pass_if_over(masks: np.ndarray) -> np.ndarray:
    """Open `pass` in a finished game's mask, since a learner cannot sample from nothing."""
    masks[..., PASS] |= ~masks.any(axis=-1)
    return masks
