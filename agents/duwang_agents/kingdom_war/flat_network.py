"""The network of checkpoints that read the observation as a flat vector, and so fit one content.

Cards of one kind share a logit, and a seat's logit is read off that seat's own features, so that
what is learned about one card or seat holds for the others.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.network import Architecture, Backend, Sizes
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.fields import SEAT_FLAGS, SEAT_NAMES, SEAT_NUMBERS
from duwang_env.kingdom_war.options import MOST_SEATS
from duwang_env.kingdom_war.spec import KingdomWarSpec

_PER_SEAT = len(SEAT_NUMBERS) + len(SEAT_FLAGS)


class TableArchitecture(Architecture):
    output_gains = {"action_logits": 0.01, "group_logits": 0.01, "seat_query": 0.01, "value": 0.1}  # noqa: RUF012

    def __init__(self, game: KingdomWarSpec) -> None:
        super().__init__(game)
        self.layout = layout = layout_of(game.content)
        self._first_seat = layout.actions.index(SEAT_NAMES[0])
        self._asked = slice(layout.slices["question"].start, layout.slices["about"].stop)
        kinds = {card.name: card.kind.counts_as for card in game.content.cards}
        groups = {
            name: at
            for at, name in enumerate(dict.fromkeys(kinds.get(a, a) for a in layout.actions))
        }
        self._groups = len(groups)
        self._group_of = np.array([groups[kinds.get(name, name)] for name in layout.actions])

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        return {"width": np.size(weights.get("first.bias", ()))}

    def features(self, observations: np.ndarray) -> np.ndarray:
        return observations

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        width = dimensions["width"]
        wide = width + self._asked.stop - self._asked.start
        return {
            "first": (width, self.layout.size),
            "second": (width, width),
            "action_logits": (len(self.layout.actions), width),
            "group_logits": (self._groups, wide),
            "seat_query": (_PER_SEAT, wide),
            "value": (1, width),
        }

    def forward(self, weights: Mapping[str, Any], seen: Any, backend: Backend) -> tuple[Any, Any]:
        layer = backend.layers(weights)
        games, join, slices = len(seen), backend.join, self.layout.slices
        trunk = backend.relu(layer("second", backend.relu(layer("first", seen))))
        wide = join([trunk, seen[:, self._asked]], 1)
        logits = layer("action_logits", trunk) + layer("group_logits", wide)[:, self._group_of]
        parts = [seen[:, slices[name]] for name in ("seat_numbers", "seat_flags")]
        seats = join([part.reshape(games, MOST_SEATS, -1) for part in parts], 2)
        first, last = self._first_seat, self._first_seat + MOST_SEATS
        fit = logits[:, first:last] + (seats * layer("seat_query", wide)[:, None]).sum(2)
        return join([logits[:, :first], fit, logits[:, last:]], 1), layer("value", trunk)[:, 0]
