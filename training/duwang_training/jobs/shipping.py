"""Pickling a job for another machine, which lacks the files of a user's game."""

import contextlib
import io
import os
import pickle
import site
import sys
import sysconfig
from types import ModuleType
from typing import Any

import cloudpickle

from duwang_env.core.adapted import AdaptedSpec

_ON_EVERY_NODE = ("duwang_env", "duwang_agents", "duwang_training", "duwang_app")


def _users_modules() -> list[ModuleType]:
    """Those that were imported from a plain folder, and not installed."""
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    installed = tuple(os.path.join(folder, "") for folder in folders)
    return [
        module
        for name, module in list(sys.modules.items())
        if type(module) is ModuleType
        and module.__name__ == name
        and name.partition(".")[0] not in _ON_EVERY_NODE
        and (file := str(vars(module).get("__file__"))).endswith(".py")
        and not file.startswith(installed)
    ]


def _with_its_code(game: AdaptedSpec) -> bytes:
    with contextlib.ExitStack() as stack:
        registered = cloudpickle.list_registry_pickle_by_value()
        for module in _users_modules():
            if module.__name__ not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        with contextlib.suppress(Exception):  # its code uses something such as an open file
            return cloudpickle.dumps(game)
    return cloudpickle.dumps(game)  # so the nodes must be able to import it


class _Pickler(cloudpickle.Pickler):
    def reducer_override(self, obj: object) -> Any:
        if isinstance(obj, AdaptedSpec) and obj.fingerprint() is None:
            return pickle.loads, (_with_its_code(obj),)
        return super().reducer_override(obj)


def shipped(job: object) -> bytes:
    _Pickler(data := io.BytesIO()).dump(job)
    return data.getvalue()
