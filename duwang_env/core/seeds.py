"""Independent random streams from one seed, with no global state."""

from typing import TypeVar

import numpy as np

from duwang_env.core.errors import whole_number

_WORD = 2**64 - 1
_GOLDEN = 0x9E3779B97F4A7C15
Words = TypeVar("Words", int, np.ndarray)  # one number, or an array of uint64


def numbered(key: int, number: Words) -> Words:
    """SplitMix64: many 64-bit seeds from one that `derive` gave, each far faster than it."""
    word = (number * _GOLDEN + key) & _WORD
    word = ((word ^ (word >> 30)) * 0xBF58476D1CE4E5B9) & _WORD
    word = ((word ^ (word >> 27)) * 0x94D049BB133111EB) & _WORD
    return word ^ (word >> 31)


class Luck:
    """A random stream that costs nothing to start, unlike Python's: Knuth's 64-bit congruence."""

    __slots__ = ("word",)

    def __init__(self, seed: int) -> None:
        self.word = seed

    def random(self) -> float:
        self.word = word = (self.word * 6364136223846793005 + 1442695040888963407) & _WORD
        return (word >> 11) * 2.0**-53


def derive(seed: int | None, *purpose: str | int) -> int:
    """A 64-bit seed for one purpose. Without a seed, the system supplies the randomness."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    path = [int.from_bytes(part.encode()) if isinstance(part, str) else part for part in purpose]
    return int(np.random.SeedSequence(entropy, spawn_key=path).generate_state(1, np.uint64)[0])
