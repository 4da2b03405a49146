"""Reading a roster of characters, and the choice of one for each seat (D31)."""

import contextlib
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NoReturn, TypeVar

from duwang_env.core.errors import InputError, RulesError, shown, unknown
from duwang_env.core.texts import catalogue
from duwang_env.core.validation import typed_value
from duwang_env.duwang.engine.state import CHARACTER_FIELDS, SHARED_FIELDS

V = TypeVar("V")
MOST_CHARACTERS, LONGEST_NAME = 64, 40
FIGHTERS_FILE = Path(__file__).with_name("fighters.toml")  # examples/fighters.toml links to it
_COMMAS = re.compile("[,\uff0c]")


class FrozenDict(dict[str, V]):
    """Rules must hash, and JSON encoders take only a real dict."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))

    def __reduce__(self) -> tuple[type, tuple[dict[str, V]]]:
        return type(self), (dict(self),)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise TypeError("rules cannot be changed once made")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


Character = Mapping[str, int | bool]  # its changes to the game's rules
Roster = Mapping[str, Character]
Check = Callable[[str, object], int | bool]  # of one field's value


def fighter_names(language: str) -> dict[str, str]:
    """What our own fighters are called, under the keys `names.NAME`."""
    texts = catalogue(Path(__file__).with_name("locales"), language)
    return {key: text for key, text in texts.items() if key.startswith("names.")}


def character_name(name: str, language: str) -> str:
    return fighter_names(language).get(f"names.{name}", name)


def character_error(name: str, cause: InputError, field: str | None = None) -> RulesError:
    message = f"character {shown(name)}: {cause}"
    return RulesError(message, "character", ("roster",), name=name, field=field, cause=cause)


def _table(given: object) -> object:
    """A flag or a form gives a table as text, in JSON or TOML."""
    if not isinstance(given, str):
        return given
    with contextlib.suppress(ValueError, RecursionError):
        is_inline = given.lstrip().startswith("{")
        return tomllib.loads(f"table = {given}")["table"] if is_inline else tomllib.loads(given)
    return typed_value(given)


def _check_name(name: object) -> None:
    """Dots join the parts of a field's name, and commas part the names in a list."""
    fits = isinstance(name, str) and 0 < len(name) <= LONGEST_NAME and name.isprintable()
    if not fits or name != (text := str(name)).strip() or "." in text or _COMMAS.search(text):
        message = (
            f"roster: a character's name is 1 to {LONGEST_NAME} printable characters, with no dot "
            f"or comma and no space at either end, not {shown(name)}"
        )
        raise RulesError(message, "name", ("roster",), name=shown(name), most=LONGEST_NAME)


def read_field(name: str, field: str, value: object, check: Check) -> int | bool:
    if field not in (*CHARACTER_FIELDS, *SHARED_FIELDS):
        raise character_error(name, unknown("field", field, CHARACTER_FIELDS), str(field))
    if field not in CHARACTER_FIELDS:
        cause = f"it cannot change {shown(field)}, only {', '.join(CHARACTER_FIELDS)}"
        raise character_error(name, InputError(cause), str(field))
    try:
        return check(field, value)
    except InputError as error:
        raise character_error(name, error, field) from None


def _changes(name: str, given: object) -> Mapping[str, object]:
    if not isinstance(changes := _table(given), Mapping):
        cause = f"it must be a table of changes, such as {{ start_hp = 16 }}, not {shown(given)}"
        raise character_error(name, InputError(cause))
    return changes


def _entries(given: object) -> Mapping[str, object]:
    if not isinstance(entries := _table(given), Mapping):
        raise InputError(
            "roster must be a table of characters, such as { medic = { potion_heal = 3 } }, "
            f"not {shown(given)}"
        )
    return entries


def read_roster(given: object, check: Check) -> Roster:
    """The characters keep their order. Each field is checked apart from the others."""
    entries, roster = _entries(given), {}
    if len(entries) > MOST_CHARACTERS:
        message = f"roster may have {MOST_CHARACTERS} characters, not {len(entries):,}"
        raise RulesError(message, "large_roster", ("roster",), most=MOST_CHARACTERS)
    for name, entry in entries.items():
        _check_name(name)
        changes = _changes(name, entry).items()
        read = {field: read_field(name, field, value, check) for field, value in changes}
        roster[name] = FrozenDict({each: read[each] for each in CHARACTER_FIELDS if each in read})
    return FrozenDict(roster)


def read_characters(given: object) -> tuple[str, ...]:
    """From a list, or from text with a comma between the names."""
    names = given
    if isinstance(given, str) and not isinstance(names := typed_value(given), list):
        names = [each.strip() for each in _COMMAS.split(given)] if given.strip() else []
    match names:
        case []:
            return ()
        case [str() | int() as first, str() | int() as second]:  # a flag reads "7" as a number
            return str(first), str(second)
    message = (
        "characters must be two names from the roster, the first player's first, "
        f"not {shown(given)}"
    )
    raise RulesError(message, "characters", ("characters",))


def undotted(fields: Mapping[str, object]) -> dict[str, object]:
    """The fields, with those named `roster.NAME` or `roster.NAME.FIELD` put into the roster."""
    dotted = [name for name in fields if str(name).startswith("roster.")]
    whole = {name: value for name, value in fields.items() if name not in dotted}
    if not dotted:
        return whole
    roster = dict(_entries(fields.get("roster", {})))
    may_add, seated = not roster, read_characters(fields.get("characters", ()))
    for path in sorted(dotted, key=lambda each: each.count(".")):
        name, _, field = path.removeprefix("roster.").partition(".")
        if field and not (may_add or name in roster or name in seated):  # it would change nothing
            error = unknown("character", name, roster)
            raise InputError(f"{path}: {error}. To add one, give roster.{name} = {{ ... }}")
        change = {**_changes(name, roster.get(name, {})), field: fields[path]}
        roster[name] = change if field else fields[path]
    return whole | {"roster": roster}
