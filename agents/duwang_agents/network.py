"""Networks for any game, written once for every backend, and the agent that plays one."""

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np

from duwang_agents.backends import NUMPY, Backend
from duwang_agents.boards import windows_of
from duwang_agents.checkpoints import Tensors
from duwang_agents.sampling import SamplingAgent, checked
from duwang_agents.softmax import rows_with_a_choice, softmax
from duwang_env.core.driver import Traits
from duwang_env.core.spec import GameSpec

Sizes = dict[str, tuple[int, int]]  # each layer's outputs and inputs
Logits = Callable[[np.ndarray], np.ndarray]  # of checked observations

_ROWS_AT_ONCE = 512  # keeps the layers in the processor's cache


def _perceptron(
    weights: Mapping[str, Any], inputs: Any, backend: Backend, hidden: str, last: str
) -> Any:
    layer, index = backend.layers(weights), 0
    while f"{hidden}_{index}.bias" in weights:
        inputs, index = backend.relu(layer(f"{hidden}_{index}", inputs)), index + 1
    return layer(last, inputs)


class Architecture:
    """The default: one perceptron for the policy and another for the value. A game may subclass
    it. `depth` counts the hidden layers after the first.

    With `filters`, both read a board through two shared layers, the first a convolution.
    """

    # Small output layers start the policy near uniform and the value near 0.
    output_gains: Mapping[str, float] = {"logits": 0.01, "value": 0.1}
    any_content = False  # whether weights that were trained on one content can play another

    def __init__(self, game: GameSpec) -> None:
        self.game = game
        self.inputs = int(np.prod(game.observation_space.shape))
        self.actions = len(game.action_names)
        self.move_of = np.arange(self.actions)  # the logit of each action

    def under(self, rules: object) -> Self:
        """The architecture for other rules, if its features depend on them."""
        return self

    def for_weights(self, weights: Tensors) -> "Architecture":
        """The architecture of stored weights, if the game has had several."""
        return self

    def dimensions(self, weights: Tensors) -> dict[str, int]:
        """The settings that these weights were made with."""
        hidden = sum(name.startswith("policy_") for name in weights) // 2
        width, filters = (
            np.size(weights.get(name, ())) for name in ("policy_0.bias", "cells.bias")
        )
        return {"width": width, "depth": hidden - 1, "filters": filters}

    @functools.cached_property
    def windows(self) -> np.ndarray | None:
        return windows_of(self.game)

    @functools.cached_property
    def _observed(self) -> int:
        """Any inputs after so many are not the game's, and go round the board's layers."""
        return int(np.prod(self.game.observation_space.shape))

    def sizes(self, dimensions: Mapping[str, int]) -> Sizes:
        width, inputs, sizes = dimensions["width"], self.inputs, {}
        if (filters := dimensions.get("filters")) and self.windows is not None:
            count, cells = self.windows.shape
            sizes = {"cells": (filters, cells), "board": (width, count * filters)}
            inputs += width - self._observed
        for part, last, outputs in (("policy", "logits", self.actions), ("value", "value", 1)):
            for index in range(dimensions["depth"] + 1):
                sizes[f"{part}_{index}"] = width, width if index else inputs
            sizes[last] = outputs, width
        return sizes

    def sizes_of(self, weights: Tensors) -> Sizes:
        """Those that these weights must have."""
        own = self.for_weights(weights)
        return own.sizes(own.dimensions(weights))

    def features(self, observations: np.ndarray) -> np.ndarray:
        """The scale of a user's observations is unknown, so large numbers are squeezed."""
        return np.arcsinh(observations.reshape(len(observations), -1))

    def forward(self, weights: Mapping[str, Any], inputs: Any, backend: Backend) -> tuple[Any, Any]:
        """Each action's logit, and the mover's value."""
        inputs = self._shared(weights, inputs, backend)
        logits = _perceptron(weights, inputs, backend, "policy", "logits")
        return logits, _perceptron(weights, inputs, backend, "value", "value")[:, 0]

    def _shared(self, weights: Mapping[str, Any], inputs: Any, backend: Backend) -> Any:
        if "cells.bias" not in weights:
            return inputs
        layer = backend.layers(weights)
        patterns = backend.relu(layer("cells", inputs[:, self.windows]))
        board = backend.relu(layer("board", patterns.reshape(len(inputs), -1)))
        if self.inputs == self._observed:
            return board
        return backend.join([board, inputs[:, self._observed :]], 1)

    @property
    def reward_scale(self) -> float:
        """What training divides the rewards by."""
        return max(map(abs, self.game.reward_range)) or 1

    def outputs(self, weights: Tensors, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """What `forward` gives for checked observations."""
        return self.forward(weights, self.features(seen), NUMPY)

    def policy(self, weights: Tensors, exact: bool) -> Logits:
        """What a player runs. Unless it must be `exact`, it may round for speed."""
        if type(self).forward is not Architecture.forward:
            return lambda seen: self.outputs(weights, seen)[0]

        def logits(seen: np.ndarray) -> np.ndarray:  # a move needs only one of the perceptrons
            inputs = self._shared(weights, self.features(seen), NUMPY)
            return _perceptron(weights, inputs, NUMPY, "policy", "logits")

        return logits

    def rewards(self, values: np.ndarray) -> np.ndarray:
        """The rewards that the network's values stand for."""
        return values * self.reward_scale


class NetworkAgent(SamplingAgent):
    """It samples its policy, unless it is `greedy` and always takes its likeliest move. That is
    best against a fixed opponent, but easier to exploit."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def __init__(self, architecture: Architecture, weights: Tensors, greedy: bool = False) -> None:
        super().__init__(architecture.game)
        self.architecture, self.weights, self.greedy = architecture, dict(weights), greedy
        self._exact = False

    def exact(self) -> Self:
        """A copy that plays in floats, even where this one plays in 8-bit integers."""
        agent = copy.copy(self)
        agent._exact = True
        return agent

    @functools.cached_property
    def _policy(self) -> Logits:
        return self.architecture.policy(self.weights, self._exact)

    def __getstate__(self) -> dict[str, object]:
        return {name: each for name, each in vars(self).items() if name != "_policy"}

    def reset(self, rules: object, seed: int | None) -> None:
        if (architecture := self.architecture.under(rules)) is not self.architecture:
            self.architecture = architecture
            vars(self).pop("_policy", None)
        super().reset(rules, seed)

    def value(self, observations: np.ndarray) -> np.ndarray:
        """The reward that the mover still expects, with any shaping that its training had."""
        seen = self.game.checked_observations(observations)
        return self.architecture.rewards(self.architecture.outputs(self.weights, seen)[1])

    def evaluate(
        self, observations: np.ndarray, action_masks: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The `probabilities` and the `value`, from one pass in floats."""
        seen, masks = checked(self.game, observations, action_masks)
        logits, values = self.architecture.outputs(self.weights, seen)
        probabilities = softmax(logits, masks, self.architecture.move_of, self.greedy)
        return probabilities, self.architecture.rewards(values)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        move_of = self.architecture.move_of
        logits, choices = np.zeros(masks.shape, np.float32), rows_with_a_choice(masks, move_of)
        for start in range(0, len(choices), _ROWS_AT_ONCE):
            rows = choices[start : start + _ROWS_AT_ONCE]
            found = self._policy(seen.take(rows, axis=0))
            logits[rows, : found.shape[1]] = found
        return softmax(logits, masks, move_of, self.greedy)
