"""The trained player, written once for NumPy and torch.

Cards of one kind share a logit, and a seat's logit is read off that seat's own features, so that
what is learned about one card or seat holds for the others.
"""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.duwang.network.layers import NUMPY, Backend
from duwang_agents.kingdom_war.arrays import checked
from duwang_agents.sampling import pick
from duwang_env import InputError
from duwang_env.core.files import PathLike
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.fields import SEAT_FLAGS, SEAT_NAMES, SEAT_NUMBERS
from duwang_env.kingdom_war.options import ENVIRONMENT, MOST_SEATS

_PER_SEAT = len(SEAT_NUMBERS) + len(SEAT_FLAGS)


class Wiring:
    def __init__(self, content: Content) -> None:
        self.layout = layout = layout_of(content)
        self._first_seat = layout.actions.index(SEAT_NAMES[0])
        self._asked = slice(layout.slices["question"].start, layout.slices["about"].stop)
        kinds = {card.name: card.kind.counts_as for card in content.cards}
        groups = {
            name: at
            for at, name in enumerate(dict.fromkeys(kinds.get(a, a) for a in layout.actions))
        }
        self._groups = len(groups)
        self._group_of = np.array([groups[kinds.get(name, name)] for name in layout.actions])

    def sizes(self, width: int) -> dict[str, tuple[int, int]]:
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
        def layer(name: str, inputs: Any) -> Any:
            return backend.linear(inputs, weights[f"{name}.weight"], weights[f"{name}.bias"])

        games, join, slices = len(seen), backend.join, self.layout.slices
        trunk = backend.relu(layer("second", backend.relu(layer("first", seen))))
        wide = join([trunk, seen[:, self._asked]], 1)
        logits = layer("action_logits", trunk) + layer("group_logits", wide)[:, self._group_of]
        parts = [seen[:, slices[name]] for name in ("seat_numbers", "seat_flags")]
        seats = join([part.reshape(games, MOST_SEATS, -1) for part in parts], 2)
        first, last = self._first_seat, self._first_seat + MOST_SEATS
        fit = logits[:, first:last] + (seats * layer("seat_query", wide)[:, None]).sum(2)
        return join([logits[:, :first], fit, logits[:, last:]], 1), layer("value", trunk)[:, 0]


def environment_of(content: Content) -> str:
    standard = content._layout_digest == Content.standard()._layout_digest
    return ENVIRONMENT if standard else f"{ENVIRONMENT} with content {content._layout_digest}"


def read(path: PathLike, content: Content) -> checkpoints.Checkpoint:
    def sizes(weights: checkpoints.Tensors) -> dict[str, tuple[int, int]]:
        return Wiring(content).sizes(np.size(weights.get("first.bias", ())))

    return checkpoints.read(path, environment_of(content), sizes)


class SamplingAgent:
    """It samples the probabilities that `policy` gives for checked observations and masks."""

    def __init__(self, policy: Callable[[np.ndarray, np.ndarray], Any], content: Content) -> None:
        self._policy, self._content = policy, content
        self._random = np.random.default_rng()

    def reset(self, options: object, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        odds = self._policy(*checked(layout_of(self._content), observations, action_masks))
        if not np.isfinite(odds.sum()):
            raise InputError("observations must be finite, but hold NaN or infinity")
        return odds

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        odds = self.probabilities(observations, action_masks)
        return pick(odds, self._random.random(len(odds)))


class NetworkAgent(SamplingAgent):
    def __init__(self, weights: checkpoints.Tensors, content: Content) -> None:
        super().__init__(self._softmax, content)
        self.weights, self._wiring = dict(weights), Wiring(content)

    def _softmax(self, seen: np.ndarray, legal: np.ndarray) -> np.ndarray:
        logits = np.where(legal, self._wiring.forward(self.weights, seen, NUMPY)[0], -np.inf)
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)
