"""Keeping the table as it stood at a pause, so that a copy replays only the moves since."""

import dataclasses
import enum
import functools
import io
import operator
import pickle
from collections.abc import Iterator
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Card, CardKind, General, Skill
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.packing import IMPORTED, SharingUnpickler

_SHARED = (Card, CardKind, General, Skill, Content, Options, type, ModuleType, FunctionType)
_CONSTANTS = (str, bytes, int, float, range, type(None), enum.Enum, BuiltinFunctionType)
_PLAIN = frozenset({int, bool, str, tuple, list, dict})
_CONTAINERS = (dict, list, set)
_LOG, _NOTHING = -1, -2


class Snapshot:
    """A table and all that hangs from it, whatever skills have added, as a pickle in memory.

    Definitions, classes and functions are left out of the pickle, and shared between copies.
    """

    def __init__(self, table: Table, moves: int) -> None:
        self.pause, self.moves, self._log = table.pauses, moves, list(table.log)
        self._content, self._shared = table.content, list[Any]()
        shared, places = self._shared, {id(table.log): _LOG, id(table.on_pause): _NOTHING}
        places[id(table.pairs)] = _NOTHING  # they cost less to make than to unpickle

        class Pickler(pickle.Pickler):
            def persistent_id(self, thing: object) -> int | None:
                if type(thing) in _PLAIN and id(thing) not in places:
                    return None
                if (place := places.get(id(thing))) is None and (
                    isinstance(thing, _SHARED) or type(thing) is object
                ):
                    captured = _captured(thing) if isinstance(thing, FunctionType) else ()
                    if not all(isinstance(each, _CONSTANTS) for each in captured):
                        raise pickle.PicklingError("it may hold a seat of the original game")
                    place = places[id(thing)] = len(shared)
                    shared.append(thing)
                return place

        Pickler(file := io.BytesIO(), pickle.HIGHEST_PROTOCOL).dump(table)
        self._pickle = file.getvalue()

    def table(self) -> Table:
        table = SharingUnpickler(self._pickle, [*self._shared, None, list(self._log)]).load()
        table.pair_up()
        return table

    def __getstate__(self) -> dict[str, Any]:
        """Definitions go by name, since they must be the very ones that the content has."""
        keys = {id(each): key for key, each in _definitions(self._content).items()}
        return vars(self) | {"_shared": [keys.get(id(each), each) for each in self._shared]}

    def __setstate__(self, state: dict[str, Any]) -> None:
        named = _definitions(state["_content"])
        vars(self).update(state, _shared=[named.get(each, each) for each in state["_shared"]])


def _definitions(content: Content) -> dict[object, object]:
    skills = content.skills, content._skill_book.values()
    groups = content.cards, content.generals, content.kinds.values(), *skills
    return {
        (group, each.name, place): part
        for group, members in enumerate(groups)
        for each in members
        for place, part in enumerate(getattr(each, "_parts", [each]))
    }


def _captured(function: FunctionType) -> list[Any]:
    cells = [cell.cell_contents for cell in function.__closure__ or ()]
    return [*cells, *(function.__defaults__ or ()), *(function.__kwdefaults__ or {}).values()]


def snapshot_of(table: Table, moves: int) -> Snapshot | None:
    """None if a skill keeps something that a snapshot would miss. A copy then replays more."""
    try:
        held = containers_of(table.content)
        is_whole = held is not None and all(_holds(each, items) for each, items in held)
        return Snapshot(table, moves) if is_whole else None
    except Exception:  # an object of a user's may refuse to be pickled in any way
        return None


@functools.lru_cache(maxsize=16)
def containers_of(content: Content) -> list[tuple[Any, list[Any]]] | None:
    """The dicts, lists and sets that a user's code can reach, each with what it held before the
    first game. Most are only tables to look things up in, but one may come to hold a game's state.
    It is None if the code can reach any other mutable thing."""
    waiting: list[Any] = [*content.skills, *content.kinds.values(), *content._commands.values()]
    met: dict[int, Any] = {}
    while waiting:
        if id(thing := waiting.pop()) not in met and not isinstance(thing, _CONSTANTS):
            met[id(thing)] = thing
            if (parts := _parts(thing)) is None:
                return None
            waiting += parts
    return [(each, _items(each)) for each in met.values() if type(each) in _CONTAINERS]


def _items(container: Any) -> list[Any]:
    return [*container, *container.values()] if isinstance(container, dict) else list(container)


def _holds(container: Any, items: list[Any]) -> bool:
    return len(now := _items(container)) == len(items) and all(map(operator.is_, now, items))


def _is_ours(thing: Any) -> bool:
    name = thing.__name__ if isinstance(thing, ModuleType) else thing.__module__
    return str(name).partition(".")[0] in ("duwang_env", "typing", "builtins")


def _parts(thing: Any) -> list[Any] | None:
    """What can be reached from a container or an immutable thing, or None for any other."""
    if isinstance(thing, FunctionType):
        if _is_ours(thing):  # it may wrap one of the user's
            return list(filter(callable, _captured(thing)))
        names = set(_names(thing.__code__))
        used = [thing.__globals__[name] for name in names & thing.__globals__.keys()]
        used += [*_captured(thing), *vars(thing).values()]
        used += thing.__globals__.get(IMPORTED, {}).values()
        spaces = [s for s in used if isinstance(s, type | ModuleType) and not _is_ours(s)]
        return used + [getattr(space, name, None) for space in spaces for name in names]
    if isinstance(thing, tuple | frozenset) or type(thing) in _CONTAINERS:
        return _items(thing)
    if isinstance(thing, MethodType):
        return [thing.__self__, thing.__func__]
    if isinstance(thing, functools.partial):
        return [thing.func, *thing.args, *thing.keywords.values()]
    if isinstance(thing, type | ModuleType | Content):
        return []
    if dataclasses.is_dataclass(thing) and thing.__dataclass_params__.frozen:  # type: ignore[union-attr]
        return [getattr(thing, field.name) for field in dataclasses.fields(thing)]
    return [] if _is_ours(type(thing)) and callable(thing) else None


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _names(inner)
