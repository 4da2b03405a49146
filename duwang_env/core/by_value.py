"""Pickling a user's code as it stands in this process.

A worker that imported it would find what the files hold by then, without any constant that a
script has set. On another machine it would find no files.
"""

import contextlib
import functools
import io
import marshal
import pkgutil
import sys
import sysconfig
from collections.abc import Callable
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

_OURS = ("duwang_env", "duwang_agents", "duwang_training", "duwang_app")
_CACHED = type(functools.cache(print))
# After `from random import shuffle`, a copy of its generator would no longer follow `random.seed`.
_GENERATORS = {
    id(pkgutil.resolve_name(name)): name
    for name in ("random:seed.__self__", "numpy.random:shuffle.__self__")
}


def users_modules() -> dict[str, ModuleType]:
    """Those that are imported now, and are neither ours nor installed."""
    libraries = tuple(map(sysconfig.get_path, ("stdlib", "platstdlib", "purelib", "platlib")))
    found = {}
    for name, module in list(sys.modules.items()):
        if type(module) is not ModuleType or name != module.__name__:
            continue
        if file := str(vars(module).get("__file__") or ""):  # runpy may have put a Path there
            place = file if file.endswith(".py") else ""
        else:  # a folder with no __init__.py
            place = next(iter(vars(module).get("__path__", ())), "")
        installed = "site-packages" in place or place.startswith(libraries)
        if place and not installed and name.partition(".")[0] not in _OURS:
            found[name] = module
    return found


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Callable[..., Any]:
    return functools.lru_cache(**settings)(function)


class CodePickler(cloudpickle.Pickler):
    """Modules of the user's own go by value, and installed ones and ours by name."""

    def __init__(self) -> None:
        self._data, self._own = io.BytesIO(), users_modules()
        super().__init__(self._data)

    def dumps(self, thing: object) -> bytes:
        with contextlib.ExitStack() as stack:
            for name in self._own.keys() - cloudpickle.list_registry_pickle_by_value():
                cloudpickle.register_pickle_by_value(self._own[name])
                stack.callback(cloudpickle.unregister_pickle_by_value, self._own[name])
            self.dump(thing)
        return self._data.getvalue()

    def _by_value(self, thing: Any) -> bool:
        named = getattr(sys.modules.get(thing.__module__), thing.__name__, None)
        return named is not thing or thing.__module__ in self._own

    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle would drop the file's name, which errors give
            return marshal.loads, (marshal.dumps(thing),)
        if isinstance(thing, _CACHED) and self._by_value(thing):  # it would go by name
            return _cached, (thing.__wrapped__, thing.cache_parameters())
        if isinstance(thing, functools.cached_property):  # before Python 3.12 it holds a lock
            return functools.cached_property, (thing.func,), {"attrname": thing.attrname}
        if isinstance(thing, io.IOBase) and thing.closed:  # as `with open(...) as file` leaves it
            return type(None), ()
        if id(thing) in _GENERATORS:
            return pkgutil.resolve_name, (_GENERATORS[id(thing)],)
        return super().reducer_override(thing)
