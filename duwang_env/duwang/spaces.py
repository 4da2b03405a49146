"""The game's version, and the space of its observations."""

import numpy as np
from gymnasium import spaces

from duwang_env.duwang.engine.layout import HIGH

ENVIRONMENT = "duwang_v0"


def observation_space() -> spaces.Box:
    return spaces.Box(np.float32(0), HIGH, dtype=np.float32)
