"""The base of agents that sample their moves, and the simplest of them."""

import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.core.seeds import derive
from duwang_env.duwang.engine.chance import scramble
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spaces import checked_masks, checked_observations


@kernel
def _hash_to_uniform(key: np.uint64, ids: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        mixed = scramble(key + scramble(np.uint64(ids[row])))
        for column in range(words.shape[1]):
            mixed = ((mixed >> np.uint64(29)) ^ mixed ^ words[row, column]) * np.uint64(2**61 - 45)
        out[row] = (scramble(mixed) >> np.uint64(11)) / 2.0**53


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


class SeededAgent:
    """Given `game_ids`, its luck depends only on the seed, the id and the observation, so a
    game goes the same way however it is batched. Without them it comes from one stream."""

    def __init__(self, seed: int | None) -> None:
        self.reset(Rules(), seed)

    def reset(self, rules: Rules, seed: int | None) -> None:
        self._rules, self._key = checked_rules(rules), derive(seed, "agent")
        self._random = np.random.default_rng(self._key)

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray | None = None
    ) -> np.ndarray:
        seen = checked_observations(observations)
        masks = checked_masks(action_masks, len(seen))
        if game_ids is None:
            return self._choose(seen, masks, self._random.random(len(seen)))
        ids, luck = np.array(game_ids, np.int64), np.empty(len(seen))
        if ids.shape != luck.shape:
            raise InputError(f"game_ids must have shape {luck.shape}, not {ids.shape}")
        _hash_to_uniform(np.uint64(self._key), ids, seen.view(np.uint32), luck)
        return self._choose(seen, masks, luck)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        """`luck` holds a uniform number from 0 to 1 for each row."""
        raise NotImplementedError


class SamplingAgent(SeededAgent):
    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        seen = checked_observations(observations)
        return self._probabilities(seen, checked_masks(action_masks, len(seen)))

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _choose(self, seen: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        return pick(self._probabilities(seen, masks), luck)


class RandomAgent(SamplingAgent):
    """Every legal action is equally likely."""

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return masks / masks.sum(axis=1, keepdims=True, dtype=np.float32)
