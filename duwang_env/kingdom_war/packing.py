"""A content module's code as bytes, so that a worker needs none of its files.

The process that loads a module plays the unpacked code too, and so plays what its workers do.
"""

import builtins
import dis
import io
import pickle
import sys
import uuid
from collections.abc import Iterator, Sequence
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any, NamedTuple

from duwang_env.core.by_value import CodePickler, users_modules
from duwang_env.core.errors import InputError

# The global that holds what a module's functions import from the user's files. Those are not in
# `sys.modules`, where another content's files of the same name would be mistaken for them.
IMPORTED = "__imported__"
_Import = tuple[str, tuple[str, ...], int]  # the name, the names taken from it, and leading dots


class Packed(NamedTuple):
    """Functions by value, with all that they refer to."""

    name: str  # the file's
    load: str  # differs each time, since the same code may read a file that has changed
    data: bytes


class SharingUnpickler(pickle.Unpickler):
    """For a pickle that gives some things by their places in `shared`."""

    def __init__(self, data: bytes, shared: Sequence[object]) -> None:
        super().__init__(io.BytesIO(data))
        # A method in Python would be called some 300 times for each copy of a game.
        self.persistent_load = shared.__getitem__  # type: ignore[method-assign]


def _import(
    name: str, globals: Any = None, locals: Any = None, fromlist: Any = (), level: int = 0
) -> ModuleType:
    own = sys._getframe(1).f_globals.get(IMPORTED, {}).get((name, tuple(fromlist or ()), level))
    return own or __import__(name, globals, locals, fromlist, level)


_BUILTINS = vars(builtins) | {"__import__": _import}


def _function(code: CodeType, namespace: dict[str, Any], *rest: Any) -> FunctionType:
    namespace["__builtins__"] = _BUILTINS
    return FunctionType(code, namespace, *rest)


def _fill(function: FunctionType, state: tuple[Any, ...]) -> None:
    set_state, its_own, imported = state
    set_state(function, its_own)
    function.__globals__["__builtins__"] = _BUILTINS  # cloudpickle has put the usual ones back
    function.__globals__.setdefault(IMPORTED, {}).update(imported)


def _imports_in(code: CodeType) -> Iterator[_Import]:
    steps = [each for each in dis.get_instructions(code) if each.opname != "EXTENDED_ARG"]
    for at, step in enumerate(steps):
        if step.opname == "IMPORT_NAME":
            yield step.argval, steps[at - 1].argval or (), steps[at - 2].argval
        elif step.opname == "LOAD_GLOBAL" and step.argval == "__import__":
            if steps[at + 1].opname == "LOAD_CONST":
                yield steps[at + 1].argval, (), 0
        elif isinstance(step.argval, CodeType):
            yield from _imports_in(step.argval)
        elif step.opname != "LOAD_CONST" and step.argval == "import_module":
            raise InputError(f"{code.co_name} uses import_module; write an import statement")


def _imported_by(function: FunctionType) -> dict[_Import, ModuleType]:
    """Make its imports now, while the files beside it can be found."""
    if IMPORTED in function.__globals__:  # it is another module's, which made them already
        return function.__globals__[IMPORTED]
    found = {}
    for name, names, level in _imports_in(function.__code__):
        try:
            module = __import__(name, function.__globals__, None, names, level)
        except ImportError:  # the function may allow for that, or else it fails in its turn
            continue
        except (Exception, SystemExit) as error:
            raise InputError(f"importing {name} raised {type(error).__name__}: {error}") from error
        if module.__name__ in users_modules():
            found[name, names, level] = module
    return found


class _Pickler(CodePickler):
    def __init__(self, shipped: Sequence[object]) -> None:
        super().__init__()
        self._places = {id(each): place for place, each in enumerate(shipped)}

    def persistent_id(self, thing: object) -> int | None:
        return self._places.get(id(thing))

    def reducer_override(self, thing: Any) -> Any:
        reduced = super().reducer_override(thing)
        if not isinstance(thing, FunctionType) or reduced is NotImplemented:
            return reduced
        _, arguments, state, _, _, set_state = reduced
        return _function, arguments, (set_state, state, _imported_by(thing)), None, None, _fill


def pack(path: Path, parts: object, shipped: Sequence[object]) -> Packed:
    """`shipped` is what a worker has already."""
    try:
        known = None
        while known != (now := users_modules()):  # its functions' imports may bring in more
            known, data = now, _Pickler(shipped).dumps(parts)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except Exception as error:
        raise InputError(
            f"{path}: its skills hold something that cannot be pickled: {error}"
        ) from error
    return Packed(path.name, uuid.uuid4().hex, data)
