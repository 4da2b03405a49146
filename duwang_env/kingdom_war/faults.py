"""Telling which skill or card an error came from, and from which line."""

import contextlib
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import CodeType
from typing import TYPE_CHECKING, Any

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import CardKind, Skill, Use
from duwang_env.kingdom_war.engine.seat import SkillError
from duwang_env.kingdom_war.engine.table import Table

if TYPE_CHECKING:
    from duwang_env.kingdom_war.content import Content

_NOTE = "in Kingdom War's "  # how the note on an error begins
_LABELS = {Skill: "skill", CardKind: "card"}
_ENGINE = str(Path(__file__).parent)


def functions_of(owner: Any) -> list[Any]:
    """Those of a skill, a kind of card or a command effect."""
    parts = owner._parts if isinstance(owner, Skill) else [owner]
    parts = [*parts, *(each for part in parts for each in getattr(part, "converts", ()))]
    return [value for part in parts for value in vars(part).values() if callable(value)]


def code_of(function: Any) -> CodeType | None:
    """What a call runs first: through a partial, or a callable object."""
    function = getattr(function, "func", function)
    return getattr(function, "__code__", None) or getattr(function.__call__, "__code__", None)


def _codes(owner: Any) -> list[CodeType]:
    """Without the engine's, such as a default `when`, which every skill shares."""
    codes = filter(None, map(code_of, functions_of(owner)))
    return [each for each in codes if not _is_engine(each)]


def own_parts(content: "Content") -> list[tuple[str, Any, Any]]:
    """The user's functions that a game can run, each with its owner's label and its part."""
    owners = [*content.skills, *content.kinds.values(), *content._commands.values()]
    return [
        (_label(owner), part, function)
        for owner in owners
        for part in getattr(owner, "_parts", [owner])
        for function in functions_of(part)
        if (code := code_of(function)) and not code.co_filename.startswith(_ENGINE)
    ]


def _label(owner: Any) -> str:
    return f"{_LABELS.get(type(owner), 'command effect')} {owner.name}"


def _is_engine(code: CodeType) -> bool:
    rosters = tuple(str(Path(_ENGINE, name)) for name in ("standard", "classic"))
    return code.co_filename.startswith(_ENGINE) and not code.co_filename.startswith(rosters)


def place_of(table: Table, frames: list[tuple[CodeType, int]], owner: Any = None) -> str | None:
    """Such as "skill levy (mine.py, line 12)", from the frames of an error, the innermost last."""
    content = table.content
    working = [each.kind if isinstance(each, Use) else each for each in table.at_work[::-1]]
    held = [a.skill for seat in table.seats for each in seat.abilities.values() for a in each]
    # Several may share a function, so the likeliest come first.
    owners = [
        *working,
        *held,
        *content.skills,
        *content.kinds.values(),
        *content._commands.values(),
    ]
    owner_of = {code: each for each in owners[::-1] for code in _codes(each)}
    culprit = next((code for code, _ in frames[::-1] if code in owner_of), None)
    owner = owner or (owner_of[culprit] if culprit else next(iter(working), None))
    if owner is None:
        return None
    label = _label(owner)
    # A skill that returned an effect for the game to run has no frame, only a first line.
    lines = [(code, code.co_firstlineno) for code in _codes(owner)[:1]]
    files = {code.co_filename for code in _codes(owner)}
    lines += [(code, line) for code, line in frames if code.co_filename in files]
    if not lines:
        return label
    return f"{label} ({Path(lines[-1][0].co_filename).name}, line {lines[-1][1]})"


def placed(error: Exception, table: Table) -> Exception:
    """The error to raise for one from a skill. A misuse of the interface stays an `InputError`,
    though never an illegal move. Anything else keeps its type, and gains a note."""
    if table.unstarted:  # the skill most likely took the effect for its result
        return unstarted(table)
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if not (
        place := place_of(table, frames, error.skill if isinstance(error, SkillError) else None)
    ):
        return error
    if isinstance(error, InputError):
        return InputError(f"{place}: {error}").with_traceback(error.__traceback__)
    error.add_note(_NOTE + place)
    return error


def unstarted(table: Table) -> InputError:
    name, code, line = table.unstarted[0]
    place = place_of(table, [(code, line)]) or "a skill or card"
    return InputError(f"{place} called effects.{name} without `yield from`")


def reported(error: Exception) -> Exception:
    """For a command, an error that `placed` has noted is one line of bad input."""
    for note in getattr(error, "__notes__", ()):
        if note.startswith(_NOTE):
            return InputError(f"{note.removeprefix(_NOTE)} raised {type(error).__name__}: {error}")
    return error


@contextlib.contextmanager
def reporting() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if (line := reported(error)) is error:
            raise
        raise line from error
