"""Storing the result of a resumed run, without losing the one that its folder holds."""

import contextlib
import itertools
import json
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from duwang_env.core.errors import notice
from duwang_env.core.files import write_atomically


def _names(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem}-{number}") for number in itertools.count(2))


def _is_free(name: Path, suffixes: Collection[str]) -> bool:
    return not any(name.with_suffix(each).exists() for each in (name.suffix, *suffixes))


def set_aside(path: Path, suffixes: Collection[str] = ()) -> None:
    """Copy a result to the next free number, and move the files that go with it."""
    spare = next(name for name in _names(path) if _is_free(name, suffixes))
    write_atomically(spare, path.read_bytes())
    for suffix in suffixes:
        with contextlib.suppress(FileNotFoundError):
            path.with_suffix(suffix).rename(spare.with_suffix(suffix))
    notice(f"the result that was in {path} is kept as {spare}")


def write_keeping(
    path: Path,
    result: str | Callable[[Path], str],
    steps: Callable[[dict[str, Any]], int],
    beside: Mapping[str, str | bytes] | None = None,
) -> Path:
    """Write a result's JSON in a claimed folder, with any files `beside` it, by suffix.

    `steps` reads from a result how much training is behind it. The one with more has the name
    `path`, and the other is numbered. In a tie, the name stays with the older one. A `result` that
    holds its own name is a function of it. It returns the name that was used.
    """

    def text(name: Path) -> bytes:
        return (result if isinstance(result, str) else result(name)).encode()

    beside, old_steps = beside or {}, 0
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):  # a damaged one is kept too
        old_steps = steps(json.loads(path.read_bytes()))
    if path.exists() and steps(json.loads(text(path))) > old_steps:
        set_aside(path, beside)
        write_atomically(path, text(path))
    for name in _names(path):
        if _is_free(name, beside) or (name.exists() and name.read_bytes() == text(name)):
            break
    for suffix, content in {name.suffix: text(name), **beside}.items():
        if not name.with_suffix(suffix).exists():
            write_atomically(name.with_suffix(suffix), content)
    if name != path:
        notice(f"{path} is kept, and this result is in {name}")
    return name
