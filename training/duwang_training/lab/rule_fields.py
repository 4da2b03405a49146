"""The fields of a game's rules. A dotted name is a path into a rule that is a mapping or a list."""

from collections.abc import Mapping

from duwang_env import InputError
from duwang_env.core.errors import shown, unknown
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import GameConfig

Value = bool | int | float | str | tuple["Value", ...]  # of one field
Setting = dict[str, Value]


def _path(rules: Mapping[str, object], field: str) -> list[str]:
    """A rule's own name may have a dot in it."""
    parts = str(field).split(".")
    return parts if field not in rules and parts[0] in rules else [field]


def is_nested(game: GameSpec, field: str) -> bool:
    return len(_path(game.all_rules(), field)) > 1


def frozen(value: object) -> object:
    """With tuples for lists, so that it can be a key."""
    return tuple(map(frozen, value)) if isinstance(value, list | tuple) else value


def _entries(value: object) -> dict[str, object]:
    if isinstance(value, list | tuple):
        return {str(place): each for place, each in enumerate(value)}
    return dict(value) if isinstance(value, Mapping) else {}


def value_at(game: GameSpec, field: str) -> object:
    """None if the game does not say."""
    rules = game.all_rules()
    value: object = rules
    for part in _path(rules, field):
        value = _entries(value).get(part)
    return frozen(value)


def with_fields(game: GameSpec, setting: Mapping[str, object]) -> dict[str, object]:
    """The changes of whole rules that give the game these fields."""
    rules, changes = game.all_rules(), dict[str, object]()
    checked = isinstance(game.rules, GameConfig)  # such rules refuse a misspelt key themselves
    for field, value in setting.items():
        rule, *path = _path(rules, field)
        whole = changes.get(rule, rules.get(rule))
        changes[rule] = _replaced(whole, path, _plain(value), rule, checked)
    return changes


def _plain(value: object) -> object:
    return list(map(_plain, value)) if isinstance(value, tuple) else value


def _replaced(whole: object, path: list[str], value: object, place: str, may_add: bool) -> object:
    if not path:
        return value
    (key, *rest), entries = path, _entries(whole)
    if not isinstance(whole, Mapping | list | tuple):
        remedy = "; make the whole dict or list its default" if whole is None else ""
        raise InputError(f"{place} is {shown(whole)}, so it has no part {key}{remedy}")
    if key not in entries and not (may_add and isinstance(whole, Mapping)):
        raise unknown(f"part of {place},", key, entries)
    entries[key] = _replaced(entries.get(key, {}), rest, value, f"{place}.{key}", may_add)
    return entries if isinstance(whole, Mapping) else list(entries.values())
