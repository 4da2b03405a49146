"""Agents whose random choices do not depend on how games are batched."""

from typing import TYPE_CHECKING

import numpy as np

from duwang_agents.sampling import Policy, pick
from duwang_env.core.errors import InputError
from duwang_env.core.seeds import derive
from duwang_env.duwang.engine.chance import scramble
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spaces import checked_masks, checked_observations
from duwang_env.duwang.spec import DuwangSpec

if TYPE_CHECKING:
    from duwang_agents.origins import Origin


@kernel
def _hash_to_uniform(key: np.uint64, ids: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        mixed = scramble(key + scramble(np.uint64(ids[row])))
        for column in range(words.shape[1]):
            mixed = ((mixed >> np.uint64(29)) ^ mixed ^ words[row, column]) * np.uint64(2**61 - 45)
        out[row] = (scramble(mixed) >> np.uint64(11)) / 2.0**53


class SeededAgent:
    """Given `game_ids`, its random numbers depend only on the seed, the id and the observation,
    so a game goes the same way however it is batched. Without ids they come from one stream."""

    _game = DuwangSpec()
    _origin: "Origin | None" = None

    def __init__(self, seed: int | None = None) -> None:
        self.reset(Rules(), seed)

    def reset(self, rules: Rules, seed: int | None) -> None:
        self._rules, self._key = checked_rules(rules), derive(seed, "agent")
        self._random = np.random.default_rng(self._key)
        if self._origin:
            self._origin.announce(self._rules)

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray | None = None
    ) -> np.ndarray:
        obs = checked_observations(observations)
        masks = checked_masks(action_masks, len(obs))
        if game_ids is None:
            return self._choose(obs, masks, self._random.random(len(obs)))
        ids, uniforms = np.array(game_ids, np.int64), np.empty(len(obs))
        if ids.shape != uniforms.shape:
            raise InputError(f"game_ids must have shape {uniforms.shape}, not {ids.shape}")
        _hash_to_uniform(np.uint64(self._key), ids, obs.view(np.uint32), uniforms)
        return self._choose(obs, masks, uniforms)

    def _choose(self, obs: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """`uniforms` holds a uniform number from 0 to 1 for each row."""
        raise NotImplementedError


class SamplingAgent(SeededAgent):
    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        obs = checked_observations(observations)
        return self._probabilities(obs, checked_masks(action_masks, len(obs)))

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _choose(self, obs: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        return pick(self._probabilities(obs, masks), uniforms)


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
