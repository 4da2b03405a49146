"""Checking a frozen dataclass against its annotations, such as `Annotated[int, between(1, 9)]`."""

import contextlib
import dataclasses
import json
import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, ClassVar, Self, TypeVar, get_args

import msgspec
import numpy as np

from duwang_env.core.errors import InputError, naming, shown, unknown
from duwang_env.core.files import PathLike, check_format, read_mapping

T = TypeVar("T")

MAX_BATCH = 2**24  # games held at once
MAX_GAMES = 10**9  # games in one match


def between(low: float, high: float | None = None) -> msgspec.Meta:
    """The range of a field, with both ends included."""
    return msgspec.Meta(ge=low, le=high)


def check_fields(instance: Any) -> None:
    """Check the numbers and switches of a frozen dataclass, and store each as its plain type.

    Call it from `__post_init__`. Fields of other types are left for the class to check.
    """
    for name, hint in _hints(type(instance)).items():
        object.__setattr__(instance, name, _checked(name, getattr(instance, name), hint))


def parse_field(shape: type, name: str, value: object, what: str) -> Any:
    """One checked field of `shape` from a file or a flag, where 3 may be written 3.0 or "3".

    `what` is the word for a field in the error for an unknown one, such as "setting".
    """
    hints = _hints(shape)
    if name not in hints:
        raise unknown(what, name, hints)
    # What does not convert is left for the check to describe.
    with contextlib.suppress(msgspec.ValidationError, UnicodeError):
        value = msgspec.convert(value, _plain_type(hints[name]), strict=False)
    return _checked(name, value, hints[name])


def parse_fields(shape: type[T], fields: Mapping[str, Any], what: str) -> T:
    """An instance of `shape`, with each of `fields` read by `parse_field`."""
    if not isinstance(fields, Mapping):
        raise InputError(f"{what}s must be a mapping of name to value, not {shown(fields)}")
    return shape(**{name: parse_field(shape, name, each, what) for name, each in fields.items()})


def typed_value(text: str) -> Any:
    """A number, true, false, null or a list as JSON writes it; anything else is text."""
    try:
        return json.loads({"True": "true", "False": "false", "None": "null"}.get(text, text))
    except (ValueError, RecursionError):
        return text


def _hints(shape: Any) -> dict[str, Any]:
    return {field.name: field.type for field in dataclasses.fields(shape)}


def _plain_type(hint: Any) -> Any:
    """`int`, `float` or `bool`, and `Any` for a field that is not checked here."""
    plain = hint.__origin__ if hasattr(hint, "__metadata__") else hint
    return plain if plain in (int, float, bool) else Any


def _checked(name: str, value: object, hint: Any) -> Any:
    plain = _plain_type(hint)
    if plain is Any:
        return value
    with contextlib.suppress(msgspec.ValidationError, OverflowError):
        if math.isfinite(checked := msgspec.convert(_builtin(value), hint)):
            return checked
    wanted = {bool: "true or false", int: "a whole number", float: "a number"}[plain]
    for limits in get_args(hint)[1:]:
        if limits.gt is not None:
            wanted += f" above {limits.gt} and up to {limits.le}"
        elif limits.le is None:
            wanted += f" of at least {limits.ge}"
        else:
            wanted += f" from {limits.ge} to {limits.le}"
    raise InputError(f"{name} must be {wanted}, not {shown(value)}")


def _builtin(value: object) -> float | None:
    """A NumPy scalar or other number as Python's own, since msgspec takes no others."""
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    return float(value) if isinstance(value, Real) else None


class GameConfig:
    """The base of a game's frozen dataclass of rules, which can be read from a file."""

    _FORMAT: ClassVar[str]  # of its files
    _FIELD: ClassVar[str]  # the word for one of its fields

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Self:
        """Make one from parsed or typed-in data, where 3 may be written as 3.0 or "3".

        Args:
            fields: Values by field name. The other fields keep their defaults.

        Returns:
            The checked object. An unknown field or a bad value raises `InputError`.

        Example:
            `Rules.from_dict({"potion_heal": "3"})`
        """
        return parse_fields(cls, fields, cls._FIELD)

    @classmethod
    def load(cls, path: PathLike) -> Self:
        """Read one from a TOML or JSON file.

        Args:
            path: A file that gives some of the fields, such as `potion_heal = 3`.

        Returns:
            The checked object. A bad file raises `InputError`.

        Example:
            `Rules.load("examples/quick-finishers.toml")`
        """
        fields = read_mapping(path)
        with naming(path):
            check_format(fields.pop("format", cls._FORMAT), cls._FORMAT)
            return cls.from_dict(fields)

    def changes(self: Any) -> dict[str, Any]:
        """The fields that differ from the defaults, in a form that `from_dict` takes.

        Example:
            `Rules(potion_heal=3).changes()` gives `{"potion_heal": 3}`.
        """
        defaults = vars(type(self)())
        values = dataclasses.asdict(self)
        return {name: value for name, value in values.items() if value != defaults[name]}
