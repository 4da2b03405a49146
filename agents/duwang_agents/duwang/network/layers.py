"""The network, written once for NumPy and torch. Its weights are shared across the suits."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.duwang.network.features import (
    FEATURES,
    MOVES,
    PER_SUIT,
    RANKS,
    SUIT_FEATURES,
    SUITS,
)
from duwang_agents.network import Backend


def layer_sizes(width: int, suit_width: int, depth: int) -> dict[str, tuple[int, int]]:
    """Each layer's outputs and inputs."""
    return {
        "context": (width, FEATURES - SUIT_FEATURES),
        "suit": (suit_width, PER_SUIT),
        "context_to_suit": (suit_width, width),
        "trunk": (width, width + suit_width),
        **{f"block_{index}": (width, width) for index in range(depth)},
        "strike": (suit_width, suit_width),
        "trunk_to_strike": (suit_width, width),
        "strike_logits": (RANKS, suit_width),
        "other_logits": (MOVES - SUITS * RANKS, width),
        "value": (1, width),
    }


def dimensions(weights: Mapping[str, np.ndarray]) -> dict[str, int]:
    """The arguments of `layer_sizes` that these weights were made with."""
    return {
        "width": np.size(weights.get("context.bias", ())),
        "suit_width": np.size(weights.get("suit.bias", ())),
        "depth": sum(name.startswith("block_") for name in weights) // 2,
    }


class Outputs(NamedTuple):
    logits: Any  # one for each move
    value: Any  # the expected reward of the player who is looking
    suits: Any  # this and the next are hidden layers, on which training builds its critic
    trunk: Any


def forward(weights: Mapping[str, Any], features: Any, backend: Backend) -> Outputs:
    games, relu, layer = len(features), backend.relu, backend.layers(weights)

    def per_suit(name: str, suits: Any, shared: Any) -> Any:
        own = layer(name, suits.reshape(games * SUITS, suits.shape[-1]))
        return relu(own.reshape(games, SUITS, own.shape[-1]) + shared[:, None])

    context = relu(layer("context", features[:, SUIT_FEATURES:]))
    suits = features[:, :SUIT_FEATURES].reshape(games, SUITS, PER_SUIT)
    suits = per_suit("suit", suits, layer("context_to_suit", context))
    trunk = relu(layer("trunk", backend.join([context, suits.sum(1)], 1)))
    depth = 0
    while f"block_{depth}.weight" in weights:
        trunk = trunk + relu(layer(f"block_{depth}", trunk))
        depth += 1
    strikes = per_suit("strike", suits, layer("trunk_to_strike", trunk))
    strike_logits = layer("strike_logits", strikes.reshape(games * SUITS, strikes.shape[-1]))
    logits = [strike_logits.reshape(games, SUITS * RANKS), layer("other_logits", trunk)]
    return Outputs(backend.join(logits, 1), layer("value", trunk)[:, 0], suits, trunk)
