"""The errors that bad input raises, the checks that most arguments need, and notices."""

import contextlib
import difflib
import functools
import math
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral, Real

_LONGEST_SHOWN = 200  # characters of a bad value
_MOST_LISTED = 40  # known names
# Control characters but the newline, lone surrogates, and marks that reorder or break a line.
_UNPRINTABLE = re.compile("[\0-\t\v-\x1f\x7f-\x9f\ud800-\udfff\u2028-\u202e\u2066-\u2069]")


class InputError(ValueError):
    """Something a caller or a file supplied is wrong. Nothing was changed."""


class IllegalMoveError(InputError):
    """An action that the rules do not allow now. The game is as it was."""


class RulesError(InputError):
    """A form words it by `key` and `values`, and shows it at one of the `fields`."""

    def __init__(
        self, message: str, key: str = "", fields: Sequence[str] = (), **values: object
    ) -> None:
        super().__init__(message)
        self.key, self.fields, self.values = key, fields, values


@contextlib.contextmanager
def naming(source: object) -> Iterator[None]:
    """Begin the message of an `InputError` with its source, such as a file."""
    try:
        yield
    except InputError as error:
        kind = IllegalMoveError if isinstance(error, IllegalMoveError) else InputError
        raise kind(f"{source}: {error}") from None


def shown(value: object) -> str:
    """A bad value as an error message quotes it: its `repr`, cut short if it is long."""
    try:
        text = repr(value)
    except ValueError:  # Python will not print an integer of thousands of digits
        return "a number of thousands of digits"
    return text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}..."


def printable(text: str) -> str:
    """`text` with its control characters spelled out, so that it cannot drive a terminal."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text)


def one_line(text: str) -> str:
    """Like `printable`, with newlines spelled out too."""
    return printable(text).replace("\n", "\\n")


@functools.cache
def notice(message: str) -> None:
    """Tell the user on stderr of something that does not stop the work, once in each process."""
    if sys.stderr is not None:  # a windowed program has none, and print would then use stdout
        with contextlib.suppress(OSError):  # stderr may be a file on the disk that is full
            print(f"duwang: {one_line(message)}", file=sys.stderr)


def whole_number(name: str, value: object, low: int, high: int | None = None) -> int:
    if isinstance(value, Integral) and not isinstance(value, bool):
        number = int(value)
        if number >= low and (high is None or number <= high):
            return number
    span = f"of at least {low}" if high is None else f"from {low} to {high}"
    raise InputError(f"{name} must be a whole number {span}, not {shown(value)}")


def real_number(name: str, value: object, most: float = math.inf) -> float:
    if isinstance(value, Real) and not isinstance(value, bool):
        number = math.inf if isinstance(value, int) and value.bit_length() > 1000 else float(value)
        if math.isfinite(number) and 0 <= number <= most:
            return number
    span = "of at least 0" if most == math.inf else f"from 0 to {most}"
    raise InputError(f"{name} must be a number {span}, not {shown(value)}")


def one_of(name: str, value: object, choices: Sequence[object]) -> None:
    if isinstance(value, bool) or not any(
        isinstance(value, Integral | str | None) and value == choice for choice in choices
    ):
        listed = ", ".join(map(repr, choices))
        raise InputError(f"{name} must be one of {listed}, not {shown(value)}")


def unknown(kind: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a name that is not in `known`. It suggests a near one, or else lists them."""
    names = list(dict.fromkeys(known))
    typed = str(name)[:_LONGEST_SHOWN].lower()
    near = difflib.get_close_matches(typed, names, n=1, cutoff=0.7)
    if not near and not typed.isascii() and len(typed) > 1:
        # A Chinese name is so short that one wrong character is a half or a third of it.
        alike = (each for each in names if len(each) == len(typed))
        near = [each for each in alike if sum(map(str.__ne__, each, typed)) == 1][:_MOST_LISTED]
    if near:
        hint = f"the nearest known one is {' or '.join(map(repr, near))}"
    else:
        hint = f"the known ones are {', '.join(names[:_MOST_LISTED]) or 'none'}"
        if len(names) > _MOST_LISTED:
            hint += f" and {len(names) - _MOST_LISTED} more"
    return InputError(f"unknown {kind} {shown(name)}; {hint}")
