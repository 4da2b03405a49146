"""Networks for any game, written once for NumPy and torch, and the agent that plays one."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Self

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.sampling import SamplingAgent
from duwang_env.core.driver import Traits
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


def odds_of(logits: np.ndarray, greedy: bool) -> np.ndarray:
    """Numbers in proportion to the probabilities. It changes `logits`."""
    logits -= logits.max(axis=1, keepdims=True)
    return (logits == 0).astype(np.float32) if greedy else np.exp(logits)


class Architecture:
    """The default: one perceptron for the policy and another for the value. A game may subclass
    it. `depth` counts the hidden layers after the first."""

    # Small output layers start the policy near uniform and the value near 0.
    output_gains: Mapping[str, float] = {"logits": 0.01, "value": 0.1}

    def __init__(self, game: GameSpec) -> None:
        self.game = game
        self.inputs = int(np.prod(game.observation_space.shape))
        self.actions = len(game.action_names)

    def under(self, rules: object) -> Self:
        """The architecture for other rules, if its features depend on them."""
        return self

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

    @property
    def reward_scale(self) -> float:
        """What training divides the rewards by."""
        return max(map(abs, self.game.reward_range)) or 1

    def outputs(self, weights: Tensors, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `forward` gives for checked observations."""
        return self.forward(weights, self.features(seen), NUMPY)

    def probabilities(
        self, weights: Tensors, seen: np.ndarray, masks: np.ndarray, greedy: bool
    ) -> np.ndarray:
        odds = odds_of(np.where(masks, self.outputs(weights, seen)[0], -np.inf), greedy)
        return odds / odds.sum(axis=1, keepdims=True)

    def value(self, weights: Tensors, seen: np.ndarray) -> np.ndarray:
        return self.outputs(weights, seen)[1] * self.reward_scale


class NetworkAgent(SamplingAgent):
    """It samples its policy, unless it is `greedy` and always takes its likeliest move. That is
    best against a fixed opponent, but easier to exploit."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def __init__(self, architecture: Architecture, weights: Tensors, greedy: bool = False) -> None:
        super().__init__(architecture.game)
        self.architecture, self.weights, self.greedy = architecture, dict(weights), greedy

    def reset(self, rules: object, seed: int | None) -> None:
        self.architecture = self.architecture.under(rules)
        super().reset(rules, seed)

    def value(self, observations: np.ndarray) -> np.ndarray:
        """The reward that the mover still expects, with any shaping that its training had."""
        return self.architecture.value(self.weights, self.game.checked_observations(observations))

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.architecture.probabilities(self.weights, seen, masks, self.greedy)
