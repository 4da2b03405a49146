"""The few messages of onnx.proto that a traced graph needs, as bytes.

The `onnx` package writes them too, but importing it takes as long as a match. The numbers are
those of each message's fields, which the format never changes.
"""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

FLOAT = 1
CONTRIB = "com.microsoft"  # the domain of ONNX Runtime's own operators
_TYPES = {"float32": FLOAT, "uint8": 2, "int8": 3, "int32": 6, "int64": 7, "bool": 9, "float64": 11}
_IR_VERSION, _OPSET = 7, 13  # old ones, which more runtimes have
_INT, _INTS = 2, 7


def _varint(number: int) -> bytes:
    number %= 2**64
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, *values: int | str | bytes) -> bytes:
    parts = []
    for value in values:
        if isinstance(value, int):
            parts += [_varint(number << 3), _varint(value)]
        else:
            content = value.encode() if isinstance(value, str) else value
            parts += [_varint(number << 3 | 2), _varint(len(content)), content]
    return b"".join(parts)


def constant(name: str, array: np.ndarray) -> bytes:
    kind = _field(1, *array.shape) + _field(2, _TYPES[array.dtype.name])
    return kind + _field(8, name) + _field(9, array.tobytes())


def declaration(name: str, example: np.ndarray) -> bytes:
    """Of an input or an output, whose first axis may have any length."""
    shape = _field(1, _field(2, "batch"), *(_field(1, size) for size in example.shape[1:]))
    tensor = _field(1, _TYPES[example.dtype.name]) + _field(2, shape)
    return _field(1, name) + _field(2, _field(1, tensor))


def _attribute(name: str, value: int | list[int]) -> bytes:
    if isinstance(value, int):
        return _field(1, name) + _field(3, value) + _field(20, _INT)
    return _field(1, name) + _field(8, *value) + _field(20, _INTS)


def node(
    operator: str, inputs: Sequence[str], output: str, options: Mapping[str, int | list[int]]
) -> bytes:
    """An operator outside the standard is written after its domain and a dot."""
    domain, _, kind = operator.rpartition(".")
    attributes = (_attribute(*each) for each in options.items())
    # Older runtimes name the nodes that they fuse after these, and refuse two of one name.
    names = _field(1, *inputs) + _field(2, output) + _field(3, output)
    return names + _field(4, kind) + _field(5, *attributes) + _field(7, domain)


def model(
    nodes: Iterable[bytes],
    constants: Iterable[bytes],
    inputs: Iterable[bytes],
    outputs: Iterable[bytes],
    contrib: bool,
) -> bytes:
    parts = _field(1, *nodes), _field(2, "agent"), _field(5, *constants)
    graph = b"".join([*parts, _field(11, *inputs), _field(12, *outputs)])
    opsets = [_field(1, "") + _field(2, _OPSET)]
    if contrib:
        opsets.append(_field(1, CONTRIB) + _field(2, 1))
    return b"".join([_field(1, _IR_VERSION), _field(7, graph), _field(8, *opsets)])
