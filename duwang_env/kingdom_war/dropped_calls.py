"""Finding calls to a user's own generator functions that lack `yield from`.

Such a call does nothing, and Python says nothing of it. `effects` watches its own functions as
they run, but it never sees a user's, so those are found in the source.
"""

import ast
import functools
import inspect
import linecache
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from duwang_env.core.by_value import users_modules
from duwang_env.core.errors import InputError


@functools.lru_cache(maxsize=64)
def _calls_as_statements(source: str) -> list[tuple[str, int]]:
    """With their lines. A name that is ever a variable may not mean the global, and is left out."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:  # the file has been edited since it ran
        return []
    variables = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    variables |= {n.arg for n in nodes if isinstance(n, ast.arg)}
    calls = (n.value for n in nodes if isinstance(n, ast.Expr) and isinstance(n.value, ast.Call))
    named = ((ast.unparse(call.func), call.lineno) for call in calls)
    return [(name, line) for name, line in named if name.partition(".")[0] not in variables]


def _namespaces(functions: Iterable[Any]) -> dict[str, dict[str, Any]]:
    """By file: those that define `functions`, and the user's others that they import."""
    own = [f for f in functions if inspect.isfunction(f)]
    own = [f for f in own if not str(f.__module__).startswith("duwang_env.")]
    found = {f.__code__.co_filename: f.__globals__ for f in own}
    modules, waiting = users_modules() if found else {}, list(found.values())
    while waiting:
        for value in waiting.pop().values():
            module = modules.get(value.__module__) if inspect.isfunction(value) else value
            if inspect.ismodule(module) and modules.get(module.__name__) is module:
                file = vars(module).get("__file__")
                if file and file not in found:
                    found[file] = vars(module)
                    waiting.append(vars(module))
    return found


def refuse_dropped_calls(functions: Iterable[Any]) -> None:
    """Check the user's files that `functions` draw on, where their source can be read."""
    for file, names in _namespaces(functions).items():
        linecache.checkcache(file)
        for name, line in _calls_as_statements("".join(linecache.getlines(file))):
            first, *rest = name.split(".")
            called = functools.reduce(lambda at, n: getattr(at, n, None), rest, names.get(first))
            if inspect.isgeneratorfunction(called):
                place = f"{Path(file).name}, line {line}"
                raise InputError(f"{place}: {name} is called without `yield from`")
