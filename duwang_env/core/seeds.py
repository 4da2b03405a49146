"""Independent random streams from one seed, with no global state."""

import numpy as np

from duwang_env.core.errors import whole_number


def derive(seed: int | None, *purpose: str | int) -> int:
    """A 64-bit seed for one purpose. Without a seed, the system supplies the randomness."""
    entropy = None if seed is None else whole_number("seed", seed, 0)
    path = [int.from_bytes(part.encode()) if isinstance(part, str) else part for part in purpose]
    return int(np.random.SeedSequence(entropy, spawn_key=path).generate_state(1, np.uint64)[0])
