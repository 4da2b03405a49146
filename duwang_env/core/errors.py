"""The errors that bad input raises, and the checks that most arguments need."""

import difflib
import math
from collections.abc import Iterable, Sequence
from numbers import Integral, Real


class InputError(ValueError):
    """Something a caller or a file supplied is wrong. Nothing was changed."""


class IllegalMoveError(InputError):
    """An action that the rules do not allow now. The game is as it was."""


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {value!r}")


def real_number(name: str, value: object, most: float = math.inf) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = float(value)
        if math.isfinite(number) and 0 <= number <= most:
            return number
    span = "of at least 0" if most == math.inf else f"from 0 to {most}"
    raise InputError(f"{name} must be a number {span}, not {value!r}")


def one_of(name: str, value: object, choices: Sequence[object]) -> None:
    if isinstance(value, bool) or not any(
        isinstance(value, Integral | str | None) and value == choice for choice in choices
    ):
        raise InputError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    nearest = difflib.get_close_matches(str(name).lower(), list(known), n=1, cutoff=0)
    return InputError(f"unknown {kind} {name!r}; the nearest known one is {nearest[0]!r}")
