"""Sets of cards or actions as the bits of one integer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from duwang_env.duwang.engine.jit import compiled

_LANES = 8


@intrinsic
def count(_: Any, members: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return types.int64(types.int64), emit


@intrinsic
def lowest(_: Any, members: Any) -> Any:
    """The smallest member, or 64 for the empty set."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 0))

    return types.int64(types.int64), emit


@compiled
def nth(members: int, index: int) -> int:
    """The member with `index` smaller ones: a binary search with no branch to mispredict."""
    found = 0
    for step in range(6):
        width = 32 >> step
        below = count((members >> found) & ((1 << width) - 1))
        skip = -int(index >= below)
        index -= below & skip
        found += width & skip
    return found


def spreader(width: int) -> Any:
    """Make `spread(bits, out, row, column)`, which writes `width` bits as zeros and ones.

    Numba stores such a loop one number at a time. This stores eight, and it is most of the
    cost of an observation. `out` must be a C-contiguous matrix.
    """
    if width < _LANES:
        raise ValueError(f"width must be at least {_LANES}, not {width}")
    # The last store overlaps its neighbour: for AVX-512, LLVM aborts on a seven-lane vector.
    starts = [*range(0, width - _LANES, _LANES), width - _LANES]

    @intrinsic
    def spread(_: Any, bits: Any, out: Any, row: Any, column: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value, matrix, at_row, at_column = arguments
            array = context.make_array(out)(context, builder, matrix)
            offset = builder.mul(at_row, builder.extract_value(array.shape, 1))
            first = builder.gep(array.data, [builder.add(offset, at_column)])
            number, word = context.get_data_type(out.dtype), ir.IntType(32)
            words, numbers = ir.VectorType(word, _LANES), ir.VectorType(number, _LANES)
            zeros = words([0] * _LANES)
            for start in starts:
                byte = builder.trunc(builder.lshr(value, value.type(start)), word)
                copies = builder.shuffle_vector(
                    builder.insert_element(zeros, byte, word(0)), zeros, zeros
                )
                picked = builder.and_(copies, words([1 << lane for lane in range(_LANES)]))
                is_set = builder.icmp_unsigned("!=", picked, zeros)
                result = builder.select(is_set, numbers([1] * _LANES), numbers([0] * _LANES))
                target = builder.bitcast(builder.gep(first, [word(start)]), numbers.as_pointer())
                builder.store(result, target, align=1)
            return context.get_dummy_value()

        if out.ndim == 2 and out.layout == "C":
            return types.void(types.int64, out, types.intp, types.intp), emit
        return None

    return spread
