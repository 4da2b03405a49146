"""Turning a game's observations into those of a Stable-Baselines3 model's own space."""

from typing import Any

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.preprocessing import is_image_space

from duwang_env import InputError
from duwang_env.core.spec import GameSpec

_MASK = "action_mask"
_WHOLE = ""  # the key of a space that is no Dict


def parts_of(whole: Any) -> dict[str, Any]:
    """A space or an observation by key."""
    return dict(whole.items()) if isinstance(whole, dict | spaces.Dict) else {_WHOLE: whole}


def is_channels_first_of(model_space: spaces.Space[Any], space: spaces.Space[Any]) -> bool:
    """SB3 stores an image's space with its channels first, and moves them itself in `predict`."""
    shape = space.shape or ()
    return is_image_space(model_space) and model_space.shape == (*shape[2:], *shape[:2])


def _fits(model_space: spaces.Space[Any], space: spaces.Space[Any]) -> bool:
    if isinstance(model_space, spaces.Box) and isinstance(space, spaces.Box):
        return model_space.shape == space.shape or is_channels_first_of(model_space, space)
    return model_space == space


class ModelInputs:
    """The model's space is that of the game's own library, or the array that our tools give.
    Either may stand in a Dict, with the mask or without.

    Attributes:
        game: The game as the model sees it.
    """

    def __init__(self, space: spaces.Space[Any], game: GameSpec) -> None:
        seen = parts_of(space)
        self._sees_mask = _MASK in seen and seen[_MASK].shape == (len(game.action_names),)
        if self._sees_mask:
            del seen[_MASK]
        self._keys, self.game = list(seen), game.without_seat()
        self._library: spaces.Space[Any] | None = game.library_space
        own = parts_of(self._library)
        if list(own) == [_WHOLE]:  # which the model may hold under any one key
            own = dict.fromkeys(self._keys[:1], own[_WHOLE])
        if own.keys() == seen.keys() and all(_fits(seen[key], own[key]) for key in own):
            return
        self._library, shapes = None, [part.shape for part in seen.values()]
        if shapes == [game.observation_space.shape]:
            self.game = game
        elif shapes != [self.game.observation_space.shape]:
            raise InputError(f"it sees {space}, and the game gives {game.library_space}")

    def __call__(self, observations: np.ndarray, masks: np.ndarray) -> Any:
        inputs = {_MASK: masks.astype(np.int8)} if self._sees_mask else {}
        if self._library is None:
            inputs |= dict.fromkeys(self._keys, observations)
        elif isinstance(self._library, spaces.Box):
            inputs |= dict.fromkeys(self._keys, observations.reshape(-1, *self._library.shape))
        else:
            rows = [spaces.unflatten(self._library, row) for row in observations]
            by_key = isinstance(self._library, spaces.Dict)
            for key in self._keys:
                inputs[key] = np.array([row[key] for row in rows] if by_key else rows)
        return inputs.get(_WHOLE, inputs)
