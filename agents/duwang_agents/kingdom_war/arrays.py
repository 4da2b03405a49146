"""The check on what an agent is given."""

import numpy as np

from duwang_env import InputError
from duwang_env.kingdom_war.encoding import Layout


def checked(layout: Layout, observations: object, masks: object) -> tuple[np.ndarray, np.ndarray]:
    try:
        seen, legal = np.asarray(observations, np.float32), np.asarray(masks, np.bool_)
    except (TypeError, ValueError) as error:
        raise InputError(f"observations and masks must be arrays of numbers: {error}") from None
    if seen.shape[1:] != (layout.size,) or legal.shape != (len(seen), len(layout.actions)):
        raise InputError(
            f"observations and masks must have shapes (n, {layout.size}) and "
            f"(n, {len(layout.actions)}), not {seen.shape} and {legal.shape}; "
            "the agent must be loaded with the game's content"
        )
    if not (open_rows := legal.any(axis=1)).all():
        raise InputError(f"action mask {open_rows.argmin()} allows nothing: that seat is not asked")
    return seen, legal
