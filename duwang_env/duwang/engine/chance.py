"""Each game's own random stream (SplitMix64), so that no result depends on batching."""

import numpy as np

from duwang_env.duwang.engine.bits import count, nth
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.state import State

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def streams(key: int, numbers: np.ndarray) -> np.ndarray:
    """The start of a stream for each number. It depends on nothing else but the 64-bit key."""
    return np.asarray(scramble(np.uint64(key) + numbers.astype(np.uint64) * _GOLDEN))  # type: ignore[arg-type]


@compiled
def below(game: State, limit: int) -> int:
    game.stream += _GOLDEN
    return (np.int64(scramble(game.stream) >> np.uint64(8)) * limit) >> 56  # type: ignore[return-value]


@compiled
def any_of(game: State, members: int) -> int:
    return nth(members, below(game, count(members)))
