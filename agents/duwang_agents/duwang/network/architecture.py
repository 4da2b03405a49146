"""Duwang's network as a player runs it."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from duwang_agents.backends import NUMPY, Backend
from duwang_agents.checkpoints import Tensors, digest
from duwang_agents.duwang.network import layers
from duwang_agents.duwang.network.features import features, is_told, shared_inputs, under_rules
from duwang_agents.duwang.network.moves import MOVE_OF, ways_to_move
from duwang_agents.network import Architecture, Logits, NetworkAgent, Sizes
from duwang_agents.positions import random_positions
from duwang_agents.quantization import quantized
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.rules import Rules, RulesLike
from duwang_env.duwang.spec import DuwangSpec

_LARGE = 150_000  # weights; a smaller network gains too little from being quantized
_GAMES, _MOVES, _SAMPLE = 32, 128, 1024  # of the random play that it is quantized on


@dataclass(frozen=True)
class _Network:
    """One under fixed rules. Two with the same weights are equal."""

    rules: Rules
    weights: Tensors = field(compare=False)
    digest: str


def _logits(weights: Tensors, inputs: Any, backend: Backend = NUMPY) -> Any:
    return layers.forward(weights, inputs, backend).logits


@functools.lru_cache(maxsize=8)  # both sides of a match, and each of its jobs, load the network
def _quantized(network: _Network) -> Logits | None:
    seen, masks = random_positions(DuwangSpec(network.rules), _GAMES, _MOVES, _SAMPLE)
    sample = features(seen, network.rules, is_told(network.weights), fixed_rules=True)
    return quantized(functools.partial(_logits, network.weights), sample, ways_to_move(masks) > 0)


class SuitArchitecture(Architecture):
    """Its features depend on the rules, and its logits are of moves up to symmetry."""

    output_gains: Mapping[str, float] = {"strike_logits": 0.01, "other_logits": 0.01, "value": 0.1}

    def __init__(self, game: GameSpec) -> None:
        super().__init__(game)
        self.move_of = MOVE_OF

    def under(self, rules: object) -> Self:
        return self if rules == self.game.rules else type(self)(DuwangSpec(rules))

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        return layers.dimensions(weights)

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        return layers.layer_sizes(dimensions)

    def sizes_of(self, weights: Tensors) -> Sizes:
        return layers.layer_sizes(self.dimensions(weights), shared_inputs(weights))

    def outputs(self, weights: Tensors, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        inputs = features(seen, self.game.rules, is_told(weights))
        return layers.forward(weights, inputs, NUMPY)[:2]

    def policy(self, weights: Tensors, exact: bool) -> Logits:
        rules, logits = self.game.rules, None
        weights = under_rules(weights, rules)
        if not exact and sum(each.size for each in weights.values()) >= _LARGE:
            logits = _quantized(_Network(rules, weights, digest(weights)))
        run, told = logits or functools.partial(_logits, weights), is_told(weights)
        return lambda seen: run(features(seen, rules, told, fixed_rules=True))

    def rewards(self, values: np.ndarray) -> np.ndarray:
        return values.clip(-1, 1)


def network_agent(weights: Tensors, rules: RulesLike = None) -> NetworkAgent:
    return NetworkAgent(SuitArchitecture(DuwangSpec(rules)), weights)
