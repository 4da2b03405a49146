"""A network's policy in 8-bit integers, which ONNX Runtime runs several times as fast as floats.

Every scale is fixed beforehand, from sample inputs. So a row's logits are the same to the last
bit, whatever else is in its batch.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from duwang_agents import onnx_runtime
from duwang_agents.backends import NUMPY, Backend
from duwang_agents.tracing import CONTRIB, Graph, Tensor

# The mean KL divergence that is allowed, over the standard deviation of the legal moves' logits.
# Sharpening a policy multiplies both, and does not make rounding cost it more games.
_MOST_DIVERGENCE = 0.002
_HEADROOM = 1.2  # for numbers beyond those of the sample; past this they are clipped
_ONE, _ZERO = np.array(1, np.float32), np.array(0, np.uint8)
_FIRST_AXIS = np.array([0], np.int64)


class _Bytes(NamedTuple):
    """Numbers as `(counts - zero) * step`. The step is one number, or one for each column."""

    counts: Tensor
    step: np.ndarray
    zero: np.ndarray = _ZERO


class _Layer(NamedTuple):
    """Its outputs are `(inputs - zero) @ weight.T * steps + bias`."""

    inputs: _Bytes
    weight: np.ndarray
    steps: np.ndarray
    bias: np.ndarray


def _step(values: np.ndarray) -> np.ndarray:
    span = values.max(initial=0) - values.min(initial=0)
    return np.array(max(span, 1e-6) * _HEADROOM / 255, np.float32)


def _rounded(weight: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whole numbers, and each row's step.

    A processor without VNNI adds the products of two neighbouring columns in 16 bits, and clips
    the sum. It fits if those two weights add up to at most 128, since an input is at most 255.
    """
    pairs = np.add.reduceat(weight, range(0, weight.shape[1], 2), axis=1)
    steps = np.abs(np.hstack([weight, pairs])).max(axis=1, initial=1e-6) / 127
    return np.rint(weight / steps[:, None]).astype(np.int8), steps


class _QuantizedGraph(Graph):
    """Its examples are the sample. Each step is recorded in floats and, where it can be, in bytes
    too. The model keeps the floats only where a later step has no use for bytes."""

    def __init__(self) -> None:
        super().__init__()
        self.backend = self.backend._replace(linear=self._linear)
        self._bytes: dict[str, _Bytes] = {}  # by the name of the floats
        self._layers: dict[str, _Layer] = {}  # by the name of their outputs

    def _floats_of(self, held: _Bytes, example: np.ndarray) -> Tensor:
        floats = self.node("DequantizeLinear", held, example)
        self._bytes[floats.name] = held
        return floats

    def _bytes_of(self, values: Tensor) -> _Bytes:
        if values.name not in self._bytes:
            step = _step(values.example)
            zero = np.array(np.rint(-values.example.min(initial=0) * _HEADROOM / step), np.uint8)
            counts = self.node("QuantizeLinear", [values, step, zero], 0)
            self._bytes[values.name] = _Bytes(counts, step, zero)
        return self._bytes[values.name]

    def _linear(self, inputs: Tensor, weight: np.ndarray, bias: np.ndarray) -> Tensor:
        held = self._bytes_of(inputs)
        whole, steps = _rounded(weight * held.step)
        # In double precision, so that the scales do not depend on how a machine orders its sums.
        rows = inputs.example.reshape(-1, weight.shape[1]).astype(np.float64)
        exact = rows @ weight.T + bias
        # The bias makes up for what rounding does to the mean.
        bias = exact.mean(0) - whole @ np.rint(rows / held.step).mean(0) * steps
        layer = _Layer(held, whole, steps, bias.astype(np.float32))
        outputs = self.node(
            f"{CONTRIB}.MatMulIntegerToFloat",
            [held.counts, whole.T, _ONE, steps, held.zero, "", layer.bias],
            exact.reshape(*inputs.shape[:-1], -1),
        )
        self._layers[outputs.name] = layer
        return outputs

    def _relu(self, values: Tensor) -> Tensor:
        """A layer and its ReLU become a convolution, the fastest way from bytes to bytes."""
        layer = self._layers.get(values.name)
        if layer is None or len(values.shape) != 2:
            return super()._relu(values)
        example = np.maximum(values.example, 0)
        step = _step(example)
        inputs = self.node("Unsqueeze", [layer.inputs.counts, _FIRST_AXIS], 0)
        operands = [
            *(inputs, _ONE, layer.inputs.zero),
            *(layer.weight[..., None], layer.steps, np.array(0, np.int8)),
            *(step, _ZERO),
            np.rint(layer.bias / layer.steps).clip(-(2**30), 2**30).astype(np.int32),
        ]
        outputs = self.node(f"{CONTRIB}.QLinearConv", operands, 0, channels_last=1)
        counts = self.node("Squeeze", [outputs, _FIRST_AXIS], 0)
        return self._floats_of(_Bytes(counts, step), example)

    def _join(self, parts: list[Tensor], axis: int) -> Tensor:
        joined = super()._join(parts, axis)
        if axis == len(joined.shape) - 1 and joined.example.min() >= 0:
            held = [self._bytes_of(each) for each in parts]
            steps = [np.full(p.shape[-1], h.step) for p, h in zip(parts, held, strict=True)]
            counts = self.node("Concat", [each.counts for each in held], 0, axis=axis)
            self._bytes[joined.name] = _Bytes(counts, np.concatenate(steps))
        return joined

    def node(self, operator: str, inputs: Sequence[Any], example: Any, **options: Any) -> Tensor:
        if operator == "Add" and all(map(self._has_one_step, inputs)):
            one, other = (self._bytes[each.name] for each in inputs)
            step = _step(example)
            counts = super().node(f"{CONTRIB}.QLinearAdd", [*one, *other, step, _ZERO], 0)
            return self._floats_of(_Bytes(counts, step), example)
        return super().node(operator, inputs, example, **options)

    def _has_one_step(self, operand: object) -> bool:
        held = self._bytes.get(operand.name) if isinstance(operand, Tensor) else None
        return held is not None and not held.step.ndim and not held.zero


def _divergence(exact: np.ndarray, rough: np.ndarray, legal: np.ndarray) -> np.ndarray:
    """For each row of two sets of logits, the KL divergence between their policies."""
    masked = np.where(legal, np.array([exact, rough], np.float64), -1e30)
    logs = masked - np.logaddexp.reduce(masked, axis=2, keepdims=True)
    return np.sum(np.exp(logs[0]) * (logs[0] - logs[1]), axis=1)


def quantized(
    logits: Callable[[Any, Backend], Any], sample: np.ndarray, legal: np.ndarray
) -> Callable[[np.ndarray], np.ndarray] | None:
    """A function from inputs to `logits`, or None if it would play differently from them.

    Half of the sample sets its scales, and it is checked on the other half.
    """
    graph = _QuantizedGraph()
    with np.errstate(all="ignore"):  # weights that overflow fail the check
        outputs = logits(graph.input("inputs", sample[::2]), graph.backend)
        if not np.isfinite(outputs.example).all():
            return None
        session = onnx_runtime.session(graph.model({"logits": outputs}), rewrite=False)

        def run(inputs: np.ndarray) -> np.ndarray:
            return session.run(None, {"inputs": inputs})[0]

        exact, legal = logits(sample[1::2], NUMPY), legal[1::2]
        limit = _MOST_DIVERGENCE * exact.std(axis=1, where=legal).mean()
        return run if _divergence(exact, run(sample[1::2]), legal).mean() <= limit else None
