"""Agents that make random choices."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from duwang_env.core import streams
from duwang_env.core.arrays import checked_masks
from duwang_env.core.driver import Traits
from duwang_env.core.errors import InputError
from duwang_env.core.jit import F, compiled, kernel
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.core.streams import scramble

if TYPE_CHECKING:
    from duwang_agents.origins import Origin

Policy = Callable[[np.ndarray, np.ndarray], np.ndarray]  # checked arrays in, probabilities out


def _kernel(function: F) -> F:
    return kernel(function, folders=[Path(streams.__file__)])


@_kernel
def _pick(weights: np.ndarray, uniforms: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        left, out[row] = uniforms[row], 0
        for action in range(weights.shape[1]):
            if weights[row, action] > 0:
                out[row] = action
                left -= weights[row, action]
                if left < 0:
                    break


@_kernel
def _pick_evenly(masks: np.ndarray, uniforms: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        legal = 0
        for action in range(masks.shape[1]):
            legal += masks[row, action]
        skipped, action = int(uniforms[row] * legal), -1
        while skipped >= 0 and action < masks.shape[1] - 1:
            action += 1
            skipped -= masks[row, action]
        out[row] = action


@compiled
def _started(key: np.uint64, game_id: int) -> np.uint64:
    return scramble(key + scramble(np.uint64(game_id)))


@compiled
def _mixed(state: np.uint64, word: np.uint32) -> np.uint64:
    return ((state >> np.uint64(29)) ^ state ^ word) * np.uint64(2**61 - 45)


@compiled
def _uniform(state: np.uint64) -> np.floating:
    return (scramble(state) >> np.uint64(11)) / 2.0**53


@_kernel
def _hash_to_uniform(key: np.uint64, ids: np.ndarray, words: np.ndarray, out: np.ndarray) -> None:
    """Four rows at a time, since each step of one row must wait for the last."""
    last = len(out) - 1
    for row in range(0, len(out), 4):
        i, j, k = min(row + 1, last), min(row + 2, last), min(row + 3, last)
        a, b = _started(key, ids[row]), _started(key, ids[i])
        c, d = _started(key, ids[j]), _started(key, ids[k])
        for column in range(words.shape[1]):
            a, b = _mixed(a, words[row, column]), _mixed(b, words[i, column])
            c, d = _mixed(c, words[j, column]), _mixed(d, words[k, column])
        out[row], out[i], out[j], out[k] = _uniform(a), _uniform(b), _uniform(c), _uniform(d)


def pick(probabilities: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """Sample a column of each row. One with no probability is never picked, even by rounding."""
    actions = np.empty(len(uniforms), np.int64)
    _pick(probabilities, uniforms, actions)
    return actions


def pick_evenly(masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
    """For each row of checked masks, the legal action that a number from 0 to 1 picks."""
    actions = np.empty(len(uniforms), np.int64)
    _pick_evenly(masks, uniforms, actions)
    return actions


def checked(game: GameSpec, observations: object, masks: object) -> tuple[np.ndarray, np.ndarray]:
    seen = game.checked_observations(observations)
    return seen, checked_masks(masks, len(seen), len(game.action_names))


class SeededAgent:
    """Given `game_ids`, its random numbers depend only on the seed, the id and the observation.

    They come from one stream if there are no ids, or if the game's observations recur: it would
    then make the same choice each time.
    """

    _origin: "Origin | None" = None

    def __init__(self, game: GameSpec) -> None:
        self.game = game
        self._seed(None)

    def reset(self, rules: object, seed: int | None) -> None:
        self._seed(seed)
        if self._origin:
            self._origin.announce(rules)

    def _seed(self, seed: int | None) -> None:
        self._key, self._random = np.uint64(derive(seed, "agent")), np.random.default_rng(seed)

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray | None = None
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        if game_ids is None or self.game.observations_recur:
            return self._choose(seen, masks, self._random.random(len(seen)))
        ids, uniforms = np.array(game_ids, np.int64), np.empty(len(seen))
        if ids.shape != uniforms.shape:
            raise InputError(f"game_ids must have shape {uniforms.shape}, not {ids.shape}")
        rows = seen if seen.ndim == 2 else seen.reshape(len(seen), -1)
        _hash_to_uniform(self._key, ids, rows.view(np.uint32), uniforms)
        return self._choose(seen, masks, uniforms)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """`uniforms` holds a uniform number from 0 to 1 for each row."""
        raise NotImplementedError


class SamplingAgent(SeededAgent):
    """It draws each move from the probabilities that it states."""

    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return self._probabilities(*checked(self.game, observations, action_masks))

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        return pick(self._probabilities(seen, masks), uniforms)


class PolicyAgent(SamplingAgent):
    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, game: GameSpec, policy: Policy) -> None:
        super().__init__(game)
        self._policy = policy

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self._policy(seen, masks)


class RandomAgent(SamplingAgent):
    """Every legal action is equally likely."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return masks / masks.sum(axis=1, keepdims=True)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        return pick_evenly(masks, uniforms)
