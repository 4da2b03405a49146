"""SplitMix64, which gives each game random numbers of its own, whatever batch it is in."""

import numpy as np

from duwang_env.core.jit import compiled

GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@compiled
def scramble(word: np.uint64) -> np.uint64:
    word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return word ^ (word >> np.uint64(31))


def streams(key: int, numbers: np.ndarray) -> np.ndarray:
    """The start of a stream for each number. It depends on nothing else but the 64-bit key."""
    return np.asarray(scramble(np.uint64(key) + numbers.astype(np.uint64) * GOLDEN))  # type: ignore[arg-type]
