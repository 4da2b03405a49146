"""The two ways a function gets compiled, and a disk cache that cannot go stale."""

import functools
import hashlib
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.extending import intrinsic, register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code here never allocates, so it can do without reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False}
_ENGINE = Path(__file__).parent


def compiled(function: F) -> F:
    """A function that kernels may call. It stays an ordinary function for Python callers."""
    register_jitable(no_cfunc_wrapper=True, **_OPTIONS)(function)
    return function


def kernel(function: F) -> F:
    """An entry point from Python: cached on disk, and run without the GIL.

    It may use compiled functions and constants from its own folder and from the engine's.
    """
    dispatcher = numba.njit(nogil=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    try:
        dispatcher._cache = _FolderCache(function)
    except RuntimeError:
        print("duwang: no writable cache folder; set NUMBA_CACHE_DIR to one", file=sys.stderr)
    return dispatcher


@intrinsic
def claim(_: Any, counter: Any, amount: Any) -> Any:
    """Add to `counter[0]`, an int64, atomically, and return what it held."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array = context.make_array(counter)(context, builder, arguments[0])
        return builder.atomic_rmw("add", array.data, arguments[1], "monotonic")

    return numba.int64(counter, numba.int64), emit


@functools.cache
def _digest(folder: Path) -> bytes:
    sources = (path.read_bytes() for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).digest()


class _FolderCache(FunctionCache):
    """Numba stamps a cache with the function's own file, and so misses edits to its callees."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        own_folder = Path(inspect.getfile(function)).parent
        index = self._cache_file
        index._source_stamp = (index._source_stamp, _digest(_ENGINE), _digest(own_folder))


class _CompileNotice(event.Listener):
    shown = False

    def on_start(self, started: Any) -> None:
        if not self.shown and started.data["dispatcher"].py_func.__module__.startswith("duwang_"):
            self.shown = True
            print("duwang: compiling (under 30 s; later runs use the cache)", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        """Numba requires it; there is nothing to add."""


event.register("numba:compile", _CompileNotice())
