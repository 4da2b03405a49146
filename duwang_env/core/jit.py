"""The two ways a function gets compiled, and a disk cache that is never stale or damaged.

Numba has no public way to change its cache, so this module uses private parts of it.
pyproject.toml allows only the versions of Numba that have them.
"""

import contextlib
import functools
import hashlib
import inspect
import multiprocessing
import pickle
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core import caching, serialize
from numba.core.registry import cpu_target
from numba.extending import register_jitable

from duwang_env.core.errors import notice

F = TypeVar("F", bound=Callable[..., Any])

# Compiled code here never allocates, so it can do without reference counting.
_OPTIONS = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_UNCACHED = "compiled code cannot be cached; set NUMBA_CACHE_DIR to a folder that can be written"


def compiled(function: F) -> F:
    """A function that kernels may call. It stays an ordinary function for Python callers."""
    register_jitable(**_OPTIONS)(function)
    return function


def kernel(function: F, *, folders: Iterable[Path] = ()) -> F:
    """An entry point from Python: cached on disk, and run without the GIL.

    It may not allocate arrays. It may use compiled functions and constants from its own folder
    and from `folders`: an edit to any Python file in those makes it compile again.
    """
    dispatcher = numba.njit(nogil=True, **_OPTIONS)(function)
    if dispatcher is function:  # NUMBA_DISABLE_JIT is set
        return function
    watched = (Path(__file__), Path(inspect.getfile(function)).parent, *folders)
    stamp = b"".join(map(_digest, watched)) + numba.__version__.encode()
    try:
        dispatcher._cache  # noqa: B018  (setting it would not fail if Numba had dropped it)
        dispatcher._cache = _Cache(function, stamp)
    except (RuntimeError, OSError):  # Numba found no folder that it can write
        _notice(_UNCACHED)
    except (AttributeError, TypeError) as error:
        raise ImportError(
            f"duwang does not work with Numba {numba.__version__}; `pip check` names the "
            "versions that it works with"
        ) from error
    return dispatcher


def _notice(message: str) -> None:
    """Worker processes stay quiet, or each would repeat it."""
    if multiprocessing.current_process().name == "MainProcess":
        notice(message)


@functools.cache
def _digest(path: Path) -> bytes:
    """Of one file, or of the Python files in a folder."""
    files = [path] if path.is_file() else sorted(path.glob("*.py"))
    return hashlib.sha256(b"\0".join(file.read_bytes() for file in files)).digest()


class _Cache(caching.FunctionCache):
    """Numba's own is stamped with the function's file alone, and so misses edits to callees."""

    _cache_file: Any

    def __init__(self, function: Callable[..., Any], stamp: bytes) -> None:
        super().__init__(function)
        own_stamp = stamp + repr(self._cache_file._source_stamp).encode()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, own_stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba's own first loads its whole compiler, which takes longer than all the kernels do.
        found = self._load_overload(signature, context)
        if found is None:
            _notice("compiling (under 30 s; later runs use the cache)")
        return found

    def save_overload(self, signature: Any, result: Any) -> None:
        try:
            super().save_overload(signature, result)
        except OSError:
            _notice(_UNCACHED)


class _CheckedFiles(caching.IndexDataCacheFile):
    """Numba's cache files, with a checksum so that damaged machine code is never run.

    Numba writes its index before the code. After a full disk or a race between processes, the
    index can name older code or another signature's, so the stamp and key are checked too.
    """

    def _checksum(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._source_stamp + payload).digest()

    def load(self, key: Any) -> Any:
        with contextlib.suppress(Exception):  # a damaged pickle can raise anything
            checksum, payload = super().load(key)
            if checksum == self._checksum(payload):
                if b"NRT_" in payload:  # code that calls Numba's runtime needs it to be loaded
                    cpu_target.target_context.refresh()
                stored_key, data = pickle.loads(payload)
                return data if stored_key == key else None
        return None

    def save(self, key: Any, data: Any) -> None:
        payload = serialize.dumps((key, data))
        entry = self._checksum(payload), payload
        try:
            super().save(key, entry)
        except Exception:  # saving reads the index, so start a new one in case it is damaged
            self.flush()
            super().save(key, entry)
