"""Networks for any game, written once for NumPy and torch, and the agent that plays one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.sampling import PolicyAgent
from duwang_env.core.spec import GameSpec

Sizes = dict[str, tuple[int, int]]  # each layer's outputs and inputs


class Backend(NamedTuple):
    linear: Callable[[Any, Any, Any], Any]  # of inputs, weight and bias
    relu: Callable[[Any], Any]  # may work in place
    join: Callable[[list[Any], int], Any]

    def layers(self, weights: Mapping[str, Any]) -> Callable[[str, Any], Any]:
        """A function that applies the layer of a given name."""
        return lambda name, x: self.linear(x, weights[f"{name}.weight"], weights[f"{name}.bias"])


def _linear(inputs: np.ndarray, weight: np.ndarray, bias: np.ndarray) -> np.ndarray:
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ weight.T  # as one product, which is faster
    outputs += bias
    return outputs.reshape(*inputs.shape[:-1], len(bias))


NUMPY = Backend(_linear, lambda values: np.maximum(values, 0, out=values), np.concatenate)


class Architecture:
    """The default: one perceptron for the policy and another for the value. A game may subclass
    it. `depth` counts the hidden layers after the first."""

    # Small output layers start the policy near uniform and the value near 0.
    output_gains: Mapping[str, float] = {"logits": 0.01, "value": 0.1}

    def __init__(self, game: GameSpec) -> None:
        self.inputs = int(np.prod(game.observation_space.shape))
        self.actions = len(game.action_names)

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        """The settings that these weights were made with."""
        hidden = sum(name.startswith("policy_") for name in weights) // 2
        return {"width": np.size(weights.get("policy_0.bias", ())), "depth": hidden - 1}

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        width, sizes = dimensions["width"], {}
        for part, last, outputs in (("policy", "logits", self.actions), ("value", "value", 1)):
            for index in range(dimensions["depth"] + 1):
                sizes[f"{part}_{index}"] = width, width if index else self.inputs
            sizes[last] = outputs, width
        return sizes

    def sizes_of(self, weights: Tensors) -> Sizes:
        """Those that these weights must have."""
        return self.sizes(self.dimensions(weights))

    def features(self, observations: np.ndarray) -> np.ndarray:
        """The scale of a user's observations is unknown, so large numbers are squeezed."""
        return np.arcsinh(observations.reshape(len(observations), -1))

    def forward(self, weights: Mapping[str, Any], inputs: Any, backend: Backend) -> tuple[Any, Any]:
        """Each action's logit, and the mover's value."""
        layer = backend.layers(weights)

        def hidden(part: str) -> Any:
            outputs, index = inputs, 0
            while f"{part}_{index}.bias" in weights:
                outputs, index = backend.relu(layer(f"{part}_{index}", outputs)), index + 1
            return outputs

        return layer("logits", hidden("policy")), layer("value", hidden("value"))[:, 0]


class NetworkAgent(PolicyAgent):
    """If `greedy`, it always takes its likeliest move."""

    def __init__(
        self, game: GameSpec, architecture: Architecture, weights: Tensors, greedy: bool
    ) -> None:
        super().__init__(game, self._softmax)
        self.weights, self._architecture, self._greedy = dict(weights), architecture, greedy

    def value(self, observations: np.ndarray) -> np.ndarray:
        """The reward that the mover still expects, with any shaping that its training had."""
        seen = self._game.checked_observations(observations)
        return self._forward(seen, NUMPY)[1] * self._reward_scale()

    def _reward_scale(self) -> float:
        """What training divided the rewards by."""
        return max(map(abs, self._game.reward_range)) or 1

    def _forward(self, seen: Any, backend: Backend) -> tuple[Any, Any]:
        return self._architecture.forward(self.weights, self._architecture.features(seen), backend)

    def _softmax(self, seen: np.ndarray, legal: np.ndarray) -> np.ndarray:
        logits = np.where(legal, self._forward(seen, NUMPY)[0], -np.inf)
        logits -= logits.max(axis=1, keepdims=True)
        odds = (logits == 0).astype(np.float32) if self._greedy else np.exp(logits)
        return odds / odds.sum(axis=1, keepdims=True)
