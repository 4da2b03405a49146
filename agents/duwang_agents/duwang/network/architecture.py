"""Duwang's network as a player runs it."""

from collections.abc import Mapping
from typing import Self

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network import layers
from duwang_agents.duwang.network.features import features, is_told
from duwang_agents.duwang.network.moves import MOVE_OF, ways_to_move
from duwang_agents.network import NUMPY, Architecture, NetworkAgent, Sizes, odds_of
from duwang_env.duwang.rules import RulesLike
from duwang_env.duwang.spec import DuwangSpec

_ROWS_AT_ONCE = 512  # keeps the layers in the processor's cache


class SuitArchitecture(Architecture):
    """Its features depend on the rules, and its logits are of moves up to symmetry."""

    output_gains: Mapping[str, float] = {"strike_logits": 0.01, "other_logits": 0.01, "value": 0.1}

    def under(self, rules: object) -> Self:
        return self if rules == self.game.rules else type(self)(DuwangSpec(rules))

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        return layers.dimensions(weights)

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        return layers.layer_sizes(dimensions)

    def sizes_of(self, weights: Tensors) -> Sizes:
        return layers.layer_sizes(self.dimensions(weights), is_told(weights))

    def outputs(self, weights: Tensors, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = features(seen, self.game.rules, is_told(weights))
        return layers.forward(weights, inputs, NUMPY)[:2]

    def probabilities(
        self, weights: Tensors, seen: np.ndarray, masks: np.ndarray, greedy: bool
    ) -> np.ndarray:
        ways = ways_to_move(masks)
        logits = np.where(ways, np.float32(0), np.float32(-np.inf))
        open_choices = np.flatnonzero(np.count_nonzero(ways, axis=1) > 1)
        for start in range(0, len(open_choices), _ROWS_AT_ONCE):
            rows = open_choices[start : start + _ROWS_AT_ONCE]
            logits[rows] += self.outputs(weights, seen[rows])[0]
        odds = odds_of(logits, greedy)
        # Cards that make the same move share its probability.
        odds /= odds.sum(axis=1, keepdims=True) * np.maximum(ways, 1)
        return odds.take(MOVE_OF, axis=1) * masks

    def value(self, weights: Tensors, seen: np.ndarray) -> np.ndarray:
        return self.outputs(weights, seen)[1].clip(-1, 1)


def network_agent(weights: Tensors, rules: RulesLike = None) -> NetworkAgent:
    return NetworkAgent(SuitArchitecture(DuwangSpec(rules)), weights)
