"""A network as a player."""

from collections.abc import Mapping

import numpy as np

from duwang_agents.duwang.network.features import features, is_told
from duwang_agents.duwang.network.layers import Outputs, forward
from duwang_agents.duwang.network.moves import MOVE_OF, ways_to_move
from duwang_agents.duwang.seeded import SamplingAgent
from duwang_agents.network import NUMPY
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spaces import checked_observations

_ROWS_AT_ONCE = 512  # keeps the layers in the processor's cache


class NetworkAgent(SamplingAgent):
    """It samples its policy: the opening is a guessing game, so an argmax would be exploitable."""

    _thread_safe = True

    def __init__(
        self,
        weights: Mapping[str, np.ndarray],
        seed: int | None = None,
        rules: Rules | None = None,
    ) -> None:
        super().__init__(seed)
        self._weights, self._rules = dict(weights), checked_rules(rules)

    def _outputs(self, observations: np.ndarray) -> Outputs:
        inputs = features(observations, self._rules, is_told(self._weights))
        return forward(self._weights, inputs, NUMPY)

    def _probabilities(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        ways = ways_to_move(masks)
        logits = np.where(ways, np.float32(0), np.float32(-np.inf))
        open_choices = np.flatnonzero(np.count_nonzero(ways, axis=1) > 1)
        for start in range(0, len(open_choices), _ROWS_AT_ONCE):
            rows = open_choices[start : start + _ROWS_AT_ONCE]
            logits[rows] += self._outputs(observations[rows]).logits
        odds = self._odds(logits - logits.max(axis=1, keepdims=True))
        # Cards that make the same move share its probability.
        odds /= odds.sum(axis=1, keepdims=True) * np.maximum(ways, 1)
        return odds.take(MOVE_OF, axis=1) * masks

    def _odds(self, shifted: np.ndarray) -> np.ndarray:
        """From logits shifted so that each row's highest is 0."""
        return np.exp(shifted)

    def value(self, observations: np.ndarray) -> np.ndarray:
        """The mover's expected reward, from -1 to 1, against an opponent like itself."""
        return self._outputs(checked_observations(observations)).value.clip(-1, 1)


class GreedyAgent(NetworkAgent):
    """Always the likeliest move. Against a fixed opponent, mixing gains nothing."""

    def _odds(self, shifted: np.ndarray) -> np.ndarray:
        return (shifted == 0).astype(np.float32)
