"""Agents that sample their moves from a policy."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from duwang_env.core.arrays import checked_masks
from duwang_env.core.jit import kernel
from duwang_env.core.spec import GameSpec

if TYPE_CHECKING:
    from duwang_agents.origins import Origin

Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]  # checked arrays in, probabilities out


@kernel
def _pick(weights: np.ndarray, uniforms: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        left, out[row] = uniforms[row], 0
        for action in range(weights.shape[1]):
            if weights[row, action] > 0:
                out[row] = action
                left -= weights[row, action]
                if left < 0:
                    break


def pick(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Sample a column of each row. One with no probability is never picked, even by rounding."""
    actions = np.empty(len(uniforms), np.int64)
    _pick(probabilities, uniforms, actions)
    return actions


def checked(game: GameSpec, observations: object, masks: object) -> tuple[np.ndarray, np.ndarray]:
    seen = game.checked_observations(observations)
    return seen, checked_masks(masks, len(seen), len(game.action_names))


class PolicyAgent:
    """It samples `policy` with one random stream."""

    _origin: "Origin | None" = None

    def __init__(self, game: GameSpec, policy: Policy) -> None:
        self._game, self._policy = game, policy
        self._random = np.random.default_rng()

    def reset(self, options: object, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        if self._origin:
            self._origin.announce(options)

    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return self._policy(*checked(self._game, observations, action_masks))

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        odds = self.probabilities(observations, action_masks)
        return pick(odds, self._random.random(len(odds)))
