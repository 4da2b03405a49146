"""The Gymnasium spaces of the game, and checks on arrays that should lie in them."""

import numpy as np
from gymnasium import spaces

from duwang_env.core import arrays
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import HIGH, OBSERVATION_SIZE

ENVIRONMENT = "duwang_v0"


def observation_space() -> spaces.Box:
    return spaces.Box(np.float32(0), HIGH, dtype=np.float32)


def checked_observations(observations: object) -> np.ndarray:
    return arrays.checked_observations(observations, (OBSERVATION_SIZE,))


def checked_masks(action_masks: object, games: int) -> np.ndarray:
    return arrays.checked_masks(action_masks, games, ACTIONS)
