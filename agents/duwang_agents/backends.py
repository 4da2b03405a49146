"""What a network needs of a library of arrays, so that it is written once for all of them."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np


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
