"""Turning NumPy code into an ONNX graph, by running it on tensors that record what is done.

It knows only what the networks and their features use. Every tensor is float32, so a comparison
gives ones and zeros. Only the length of the batch may differ from that of the example.
"""

import functools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from duwang_agents.backends import Backend

CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
_IR_VERSION, _OPSET = 7, 13  # old ones, which more runtimes have
_FLOAT = 1  # onnx.TensorProto.FLOAT
_ARITHMETIC = {
    np.add: "Add",
    np.subtract: "Sub",
    np.multiply: "Mul",
    np.divide: "Div",
    np.matmul: "MatMul",
    np.minimum: "Min",
    np.maximum: "Max",
    np.floor: "Floor",
    np.exp: "Exp",
    np.arcsinh: "Asinh",
}
_COMPARISONS = {
    np.equal: "Equal",
    np.greater: "Greater",
    np.greater_equal: "GreaterOrEqual",
    np.less_equal: "LessOrEqual",
}


class _Node(NamedTuple):
    operator: str  # one outside the standard is written after its domain and a dot
    inputs: list[str]
    output: str
    options: Mapping[str, Any]


class Graph:
    def __init__(self) -> None:
        self._inputs: dict[str, np.ndarray] = {}
        self._nodes: list[_Node] = []
        self._constants: dict[str, np.ndarray] = {}
        self.backend = Backend(lambda x, weight, bias: x @ weight.T + bias, self._relu, self._join)

    def input(self, name: str, example: np.ndarray) -> "Tensor":
        self._inputs[name] = example
        if example.dtype == np.float32:
            return Tensor(self, name, example)
        return self.node("Cast", [name], example, to=_FLOAT)

    def node(self, operator: str, inputs: Sequence[Any], example: Any, **options: Any) -> "Tensor":
        """`inputs` are tensors, names or constant arrays. `example` is what the node gives."""
        output = f"{operator}_{len(self._nodes)}"
        self._nodes.append(_Node(operator, [self._name(each) for each in inputs], output, options))
        return Tensor(self, output, np.asarray(example, np.float32))

    def model(self, outputs: Mapping[str, "Tensor"]) -> bytes:
        """An ONNX file's content. It leaves out whatever these outputs do not need."""
        last = [_Node("Identity", [each.name], name, {}) for name, each in outputs.items()]
        needed = set(outputs)
        for node in reversed(self._nodes + last):
            if node.output in needed:
                needed.update(node.inputs)
        nodes = [node for node in self._nodes + last if node.output in needed]
        constants = {name: each for name, each in self._constants.items() if name in needed}
        examples = {name: each.example for name, each in outputs.items()}
        return _model(nodes, constants, self._inputs, examples)

    def _name(self, operand: Any) -> str:
        if isinstance(operand, np.ndarray):
            self._constants[name := f"c{len(self._constants)}"] = operand
            return name
        return operand if isinstance(operand, str) else operand.name

    def _relu(self, values: "Tensor") -> "Tensor":
        return self.node("Relu", [values], np.maximum(values.example, 0))

    def _join(self, parts: list["Tensor"], axis: int) -> "Tensor":
        example = np.concatenate([each.example for each in parts], axis)
        return self.node("Concat", parts, example, axis=axis)


def _model(
    nodes: Sequence[_Node],
    constants: Mapping[str, np.ndarray],
    inputs: Mapping[str, np.ndarray],
    outputs: Mapping[str, np.ndarray],
) -> bytes:
    from onnx import ValueInfoProto, helper, numpy_helper  # it takes half a second

    def declared(name: str, example: np.ndarray) -> ValueInfoProto:
        kind = helper.np_dtype_to_tensor_dtype(example.dtype)
        return helper.make_tensor_value_info(name, kind, ["batch", *example.shape[1:]])

    written, opsets = [], [helper.make_opsetid("", _OPSET)]
    for operator, names, output, options in nodes:
        domain, _, kind = operator.rpartition(".")
        # Older runtimes name the nodes that they fuse after these, and refuse two of one name.
        written.append(helper.make_node(kind, names, [output], output, domain=domain, **options))
    if any(node.domain for node in written):
        opsets.append(helper.make_opsetid(CONTRIB, 1))
    graph = helper.make_graph(
        written,
        "agent",
        [declared(*each) for each in inputs.items()],
        [declared(*each) for each in outputs.items()],
        [numpy_helper.from_array(array, name) for name, array in constants.items()],
    )
    model = helper.make_model(graph, ir_version=_IR_VERSION, opset_imports=opsets)
    return model.SerializeToString()


def _integers(*values: int) -> np.ndarray:
    return np.array(values, np.int64)


class Tensor(NDArrayOperatorsMixin):
    """A value in a graph. `example` is what it holds for the example inputs."""

    def __init__(self, graph: Graph, name: str, example: np.ndarray) -> None:
        self._node, self.name, self.example, self.shape = graph.node, name, example, example.shape

    def __len__(self) -> int:
        return len(self.example)

    def __bool__(self) -> bool:
        raise TypeError("a graph cannot branch on a tensor")

    def __iter__(self) -> Iterator["Tensor"]:
        return (self[index] for index in range(len(self)))

    def __array_ufunc__(self, function: Any, method: str, *operands: Any, **options: Any) -> Any:
        if method != "__call__" or options:
            return NotImplemented
        inputs = [x if isinstance(x, Tensor) else np.asarray(x, np.float32) for x in operands]
        example = function(*(getattr(each, "example", each) for each in inputs))
        if function in _COMPARISONS:
            truth = self._node(_COMPARISONS[function], inputs, example)
            return self._node("Cast", [truth], example, to=_FLOAT)
        return self._node(_ARITHMETIC[function], inputs, example)

    def __getitem__(self, index: Any) -> "Tensor":
        """Slices have no step. Only the last index may be a number, an array or None."""
        indexed = self
        for axis, each in enumerate(index if isinstance(index, tuple) else [index]):
            indexed = indexed._along(axis, each)
        return indexed

    def _along(self, axis: int, index: Any) -> "Tensor":
        example = self.example[(slice(None),) * axis + (index,)]
        if index is None:
            return self._node("Unsqueeze", [self, _integers(axis)], example)
        if not isinstance(index, slice):
            return self._node("Gather", [self, np.asarray(index, np.int64)], example, axis=axis)
        if index == slice(None):
            return self
        start, stop, _ = index.indices(self.shape[axis])
        return self._node("Slice", [self, *map(_integers, (start, stop, axis))], example)

    def reshape(self, *shape: int) -> "Tensor":
        """It keeps the first axis, which ONNX writes as 0."""
        example = self.example.reshape(shape)
        return self._node("Reshape", [self, _integers(0, *example.shape[1:])], example)

    def swapaxes(self, one: int, other: int) -> "Tensor":
        order = list(range(len(self.shape)))
        order[one], order[other] = other, one
        return self._node("Transpose", [self], self.example.swapaxes(one, other), perm=order)

    def sum(self, axis: int, keepdims: bool = False) -> "Tensor":
        if axis == 0 and not keepdims:  # a runtime adds a few slices faster than it reduces them
            return functools.reduce(lambda total, each: total + each, self)
        example = self.example.sum(axis, keepdims=keepdims)
        return self._node("ReduceSum", [self, _integers(axis)], example, keepdims=int(keepdims))

    def max(self, axis: int, keepdims: bool = False) -> "Tensor":
        example = self.example.max(axis, keepdims=keepdims)
        return self._node("ReduceMax", [self], example, axes=[axis], keepdims=int(keepdims))
