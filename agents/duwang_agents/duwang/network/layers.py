"""The network, written once for every backend. Its weights are shared across the suits."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.duwang.network.features import CARDS_PER_SUIT, CARDS_SHARED, PER_SUIT, SHARED
from duwang_agents.duwang.network.moves import MOVES, RANKS, SUITS
from duwang_agents.network import Backend, Sizes


def layer_sizes(dimensions: Mapping[str, int], shared: int = SHARED) -> Sizes:
    width, suit_width = dimensions["width"], dimensions["suit_width"]
    return {
        "context": (width, shared),
        "suit": (suit_width, CARDS_PER_SUIT if shared == CARDS_SHARED else PER_SUIT),
        "context_to_suit": (suit_width, width),
        "trunk": (width, width + suit_width),
        **{f"block_{index}": (width, width) for index in range(dimensions["depth"])},
        "strike": (suit_width, suit_width),
        "trunk_to_strike": (suit_width, width),
        "strike_logits": (RANKS, suit_width),
        "other_logits": (MOVES - SUITS * RANKS, width),
        "value": (1, width),
    }


def dimensions(weights: Mapping[str, np.ndarray]) -> dict[str, int]:
    """The settings that these weights were made with."""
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


def by_suit(columns: Any) -> Any:
    """From a row a game to [suit, game, column], in which sums over the suits are fastest."""
    return columns.reshape(len(columns), SUITS, columns.shape[1] // SUITS).swapaxes(0, 1)


def forward(weights: Mapping[str, Any], features: Any, backend: Backend) -> Outputs:
    relu, layer = backend.relu, backend.layers(weights)
    split = SUITS * weights["suit.weight"].shape[1]
    end = split + weights["context.weight"].shape[1]
    context = relu(layer("context", features[:, split:end]))
    suits = relu(layer("suit", by_suit(features[:, :split])) + layer("context_to_suit", context))
    trunk = relu(layer("trunk", backend.join([context, suits.sum(0)], 1)))
    depth = 0
    while f"block_{depth}.weight" in weights:
        trunk = trunk + relu(layer(f"block_{depth}", trunk))
        depth += 1
    strikes = relu(layer("strike", suits) + layer("trunk_to_strike", trunk))
    logits = [*layer("strike_logits", strikes), layer("other_logits", trunk)]
    return Outputs(backend.join(logits, 1), layer("value", trunk)[:, 0], suits, trunk)
