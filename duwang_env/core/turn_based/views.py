"""How a view, which is a dict, becomes an observation."""

import operator
import struct
from collections.abc import Mapping, Sequence
from itertools import chain
from numbers import Real
from typing import Any

import numpy as np

from duwang_env.core.errors import InputError, shown

_NUMBER, _WORDS = -1, -2  # any other shape is the length of a list of numbers
_LISTS = (list, tuple, set, frozenset)
_SCALARS = (Real, np.bool_)


def _shape_of(key: str, value: object) -> int:
    if isinstance(value, _SCALARS):
        return _NUMBER
    items = value if isinstance(value, (*_LISTS, np.ndarray)) else [value]
    if all(item is None or isinstance(item, str) for item in items):
        return _WORDS
    if all(isinstance(item, _SCALARS) for item in items) and not isinstance(items, set | frozenset):
        return len(items)
    raise InputError(
        f"gave {key!r} as {shown(value)}; a value is a number, a boolean, a flat list of numbers, "
        "a word from names or None, or a list of words"
    )


def _described(shape: int) -> str:
    return {_NUMBER: "a number", _WORDS: "words or None"}.get(shape, f"a list of {shape} numbers")


def _shapes_of(view: object) -> dict[str, int]:
    if not isinstance(view, Mapping):
        raise InputError(f"must return a dict, not {shown(view)}")
    return {key: _shape_of(key, value) for key, value in view.items()}


class ViewEncoder:
    """The first view fixes the layout: its values in order, and then the seat, one-hot."""

    def __init__(self, first: object, names: Sequence[str], seats: int) -> None:
        self._shapes = _shapes_of(first)
        self._places = {name: place for place, name in enumerate(names)}
        self._columns = {name: place for place, name in enumerate((*names, None))}
        self._one_hot, self._seats = np.eye(seats), np.eye(seats).tolist()
        widths = {_NUMBER: 1, _WORDS: len(names)}
        self.size = seats + sum(widths.get(shape, shape) for shape in self._shapes.values())
        self._packing = f"={self.size}f"

    def encode(self, view: Mapping[str, Any], seat: int) -> bytes:
        """The observation's float32s. Packing takes only numbers, which spares a check of each."""
        row: list[float] = []
        try:
            if len(view) != len(self._shapes):
                raise KeyError
            for key, shape in self._shapes.items():
                value = view[key]
                if shape == _NUMBER:
                    row.append(value)
                elif shape == _WORDS:
                    counts = [0] * len(self._places)
                    for word in value if isinstance(value, _LISTS) else (value,):
                        if word is not None:
                            counts[self._places[word]] += 1
                    row += counts
                elif len(value) == shape:
                    row.extend(value)
                else:
                    raise TypeError
            return struct.pack(self._packing, *row, *self._seats[seat])
        except (LookupError, TypeError, OverflowError, struct.error):
            raise InputError(self._mistake(view)) from None

    def encode_all(self, views: Sequence[Mapping[str, Any]], seats: np.ndarray) -> np.ndarray:
        """What `encode` gives for each, made key by key, which is quicker for many. Where `encode`
        would name a mistake, it raises any error."""
        if set(map(len, views)) != {len(self._shapes)}:
            raise KeyError
        columns = []
        for key, shape in self._shapes.items():
            values = list(map(operator.itemgetter(key), views))
            if shape == _WORDS:
                columns.append(self._counted(values))
                continue
            if shape != _NUMBER:
                if set(map(len, values)) != {shape}:
                    raise TypeError
                values = list(chain.from_iterable(values))
            numbers = struct.pack(f"={len(values)}f", *values)
            columns.append(np.frombuffer(numbers, np.float32).reshape(len(views), -1))
        return np.hstack([*columns, self._one_hot[seats]], dtype=np.float32)

    def _counted(self, values: list[Any]) -> np.ndarray:
        rows, width = len(values), len(self._columns)
        starts = np.arange(rows) * width
        if not set(map(type, values)) <= {str, type(None)}:
            lists = [each if isinstance(each, _LISTS) else (each,) for each in values]
            starts, values = starts.repeat(list(map(len, lists))), list(chain.from_iterable(lists))
        places = np.fromiter(map(self._columns.__getitem__, values), np.int64, len(values))
        return np.bincount(starts + places, minlength=rows * width).reshape(-1, width)[:, :-1]

    def _mistake(self, view: Mapping[str, Any]) -> str:
        shapes = _shapes_of(view)
        if changed := sorted(map(repr, shapes.keys() ^ self._shapes.keys())):
            return f"changes shape: it has {', '.join(changed)} only at times"
        for key, first in self._shapes.items():
            value = view[key]
            if shapes[key] != first:
                return f"changes shape: {key!r} was {_described(first)}, and then {shown(value)}"
            words = value if isinstance(value, _LISTS) else (value,)
            for word in words if first == _WORDS else ():
                if not (word is None or (isinstance(word, str) and word in self._places)):
                    return f"has {shown(word)} in {key!r}, which is not in the class's names"
        return f"has a number that is too large, in {shown(view)}"

    def readable(self, view: Mapping[str, Any]) -> dict[str, Any]:
        """A copy that tells no more than the observation does, so its words are sorted."""
        copy = dict(view)
        for key, value in view.items():
            if self._shapes[key] >= 0:
                copy[key] = list(value)
            elif isinstance(value, _LISTS):
                copy[key] = sorted(filter(None, value), key=self._places.__getitem__)
        return copy
