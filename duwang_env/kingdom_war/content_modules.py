"""Content that is a Python module: finding it, and running it with the files beside it."""

import contextlib
import importlib.util
import pkgutil
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from duwang_env.core.by_value import users_modules
from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import CardKind, CommandEffect, Skill
from duwang_env.kingdom_war.spreadsheets import SUFFIXES

_MODULE = "kingdom_war_content"


def find(name: str) -> Path | None:
    """The source of a Python file, or of a module that could be imported by this name."""
    if name.lower().endswith(".py"):
        return Path(name)
    if Path(name).is_file() or not all(each.isidentifier() for each in name.split(".")):
        return None
    if name.lower().endswith((".toml", ".json", *SUFFIXES)):
        return None
    try:
        found = importlib.util.find_spec(name)
    except (ImportError, ValueError):
        return None
    return Path(found.origin) if found and found.origin and found.origin.endswith(".py") else None


@contextlib.contextmanager
def own_imports(path: Path, name: str) -> Iterator[None]:
    """Let the module import the files beside it afresh, and leave none of them imported.

    Python keeps one module of each name, so two versions of a helper would be taken for one.
    """
    folder = path.resolve().parent
    beside = {each.name for each in pkgutil.iter_modules([str(folder)])}
    beside |= {each.name for each in folder.glob("*/")}
    if not name.lower().endswith(".py"):
        beside.add(name.partition(".")[0])
    earlier, search_path, no_bytecode = users_modules(), list(sys.path), sys.dont_write_bytecode
    for each in earlier:
        if each.partition(".")[0] in beside:
            del sys.modules[each]
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # a .pyc is taken as current after an edit in the same second
    importlib.invalidate_caches()
    try:
        yield
    finally:
        for each in users_modules():
            del sys.modules[each]
        sys.modules.update(earlier)
        sys.path[:], sys.dont_write_bytecode = search_path, no_bytecode


def run(path: Path, name: str) -> dict[str, Any]:
    """The names that the file found by `name` sets."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    module, outer = ModuleType(_MODULE), sys.modules.get(_MODULE)  # one may load another
    module.__file__, sys.modules[_MODULE] = str(path), module  # dataclasses look for it there
    if not name.lower().endswith(".py"):  # for its relative imports
        module.__package__ = name.rpartition(".")[0]
    try:
        exec(compile(source, str(path), "exec", dont_inherit=True), vars(module))
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [f", line {each.lineno}" for each in frames if each.filename == str(path)]
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"{path}{lines[-1] if lines else ''}: {cause}") from error
    finally:
        del sys.modules[_MODULE]
        if outer:
            sys.modules[_MODULE] = outer
    return vars(module)


def definitions(names: dict[str, Any]) -> dict[str, Any]:
    """The skills, kinds and commands among a module's public names, as `extended` takes them."""
    public = [each for name, each in names.items() if not name.startswith("_")]
    kinds = [each for each in public if isinstance(each, CardKind)]
    skills = [each for each in public if isinstance(each, Skill)]
    parts = {part for each in skills for part in each.also}
    parts |= {held for each in kinds for held in each.skills}
    return {
        "skills": [each for each in skills if each not in parts],
        "kinds": kinds,
        "commands": [each for each in public if isinstance(each, CommandEffect)],
    }
