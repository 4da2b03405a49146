"""Storing the result of a resumed run, without losing the one that its folder holds."""

import contextlib
import itertools
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from duwang_env.core.errors import notice
from duwang_env.core.files import write_atomically


def write_keeping(path: Path, result: str, steps: Callable[[dict[str, Any]], int]) -> Path:
    """Write a result's JSON in a claimed folder, and return where it is.

    `steps` reads from a result how much training is behind it. The one with more has the name
    `path`, and the other is numbered beside it. In a tie, the name stays with the older one.
    """
    if not path.exists():
        write_atomically(path, result)
        return path
    if (old := path.read_bytes()) == result.encode():
        return path
    names = (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))
    spare, old_steps = next(name for name in names if not name.exists()), 0
    with contextlib.suppress(ValueError, KeyError, TypeError):  # a damaged one is kept too
        old_steps = steps(json.loads(old))
    if steps(json.loads(result)) <= old_steps:
        write_atomically(spare, result)
        notice(f"{path} is kept, and this result is in {spare}")
        return spare
    write_atomically(spare, old)
    write_atomically(path, result)
    notice(f"the result that was in {path} is kept as {spare}")
    return path
