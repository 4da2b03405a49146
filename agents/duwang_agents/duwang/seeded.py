"""Agents whose luck does not depend on how games are batched."""

import numpy as np

from duwang_agents.sampling import Policy, pick
from duwang_env.core.errors import InputError
from duwang_env.core.seeds import derive
from duwang_env.duwang.engine.chance import scramble
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spaces import checked_masks, checked_observations
from duwang_env.duwang.spec import DuwangSpec


@kernel
def _hash_to_uniform(key: np.uint64, ids: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        mixed = scramble(key + scramble(np.uint64(ids[row])))
        for column in range(words.shape[1]):
            mixed = ((mixed >> np.uint64(29)) ^ mixed ^ words[row, column]) * np.uint64(2**61 - 45)
        out[row] = (scramble(mixed) >> np.uint64(11)) / 2.0**53


class SeededAgent:
    """Given `game_ids`, its luck depends only on the seed, the id and the observation, so a
    game goes the same way however it is batched. Without them it comes from one stream."""

    _game = DuwangSpec()

    def __init__(self, seed: int | None = None) -> None:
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


class PolicyAgent(SamplingAgent):
    def __init__(self, policy: Policy) -> None:
        super().__init__()
        self._policy = policy

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._policy(observations, masks)


class RandomAgent(SamplingAgent):
    """Every legal action is equally likely."""

    _thread_safe = True  # copies of it can play in threads, to the same result

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return masks / masks.sum(axis=1, keepdims=True, dtype=np.float32)
