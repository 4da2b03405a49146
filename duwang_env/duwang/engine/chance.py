"""Each game's own random stream (SplitMix64), so that no result depends on batching."""

import numpy as np

from duwang_env.core.streams import GOLDEN, scramble
from duwang_env.duwang.engine.bits import count, nth
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.state import State


@compiled
def below(game: State, limit: int) -> int:
    game.stream += GOLDEN
    return (np.int64(scramble(game.stream) >> np.uint64(8)) * limit) >> 56  # type: ignore[return-value]


@compiled
def any_of(game: State, members: int) -> int:
    return nth(members, below(game, count(members)))
