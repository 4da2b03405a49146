"""Compiling code that calls Duwang's engine."""

from pathlib import Path
from typing import Any

import numba
from numba.extending import intrinsic

from duwang_env.core import jit, streams
from duwang_env.core.jit import F, compiled

__all__ = ["claim", "compiled", "kernel"]


def kernel(function: F) -> F:
    """A kernel that may also use the engine's compiled functions and constants."""
    return jit.kernel(function, folders=[Path(__file__).parent, Path(streams.__file__)])


@intrinsic
def claim(_: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, an int64, atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), emit
