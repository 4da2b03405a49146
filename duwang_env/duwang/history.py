"""Every event and move of a batch's games, in arrays, so that keeping them costs little."""

from itertools import pairwise

import numpy as np

from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.log import CARD, KIND, MAX_EVENTS
from duwang_env.duwang.views import Event, readable_events

NO_MOVE = -1
_CHOSEN = 1 << 8  # added to the kind of a move that was asked for, unlike a forced pass


@kernel
def _append(
    events: np.ndarray, sizes: np.ndarray, logs: np.ndarray, rows: np.ndarray, actions: np.ndarray
) -> int:
    """It gives the largest of those rows' sizes."""
    largest = 0
    for index, row in enumerate(rows):
        log, start = logs[row], sizes[row]
        for at in range(log.size):
            for field in range(4):
                events[row, start + at, field] = log.events[at, field]
        if actions[index] != NO_MOVE and log.size and log.events[0, CARD] == actions[index]:
            events[row, start, KIND] += _CHOSEN
        sizes[row] += log.size
        largest = max(largest, sizes[row])
    return largest


@kernel
def _gather(
    words: np.ndarray,
    rows: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    seats: np.ndarray,
    out: np.ndarray,
) -> None:
    filled = 0
    for index, row in enumerate(rows):
        for at in range(starts[index], ends[index]):
            out[filled] = 2 * words[row, at] + seats[index]
            filled += 1


@kernel
def _copy(words: np.ndarray, sizes: np.ndarray, out: np.ndarray) -> None:
    """Only what is in use, since memory that is never touched costs nothing."""
    for row, size in enumerate(sizes):
        for at in range(size):
            out[row, at] = words[row, at]


def _words(events: np.ndarray) -> np.ndarray:
    """Each event's four numbers as one."""
    return events.view(np.int64).reshape(events.shape[:2])


class _Readable(dict[int, Event]):
    """Each event as a seat sees it, by twice its word, plus the seat."""

    def __missing__(self, key: int) -> Event:
        raw = np.array([key >> 1]).view(np.int16)
        raw[KIND] %= _CHOSEN
        (self[key],) = readable_events(key & 1, raw[None])
        return self[key]


_READABLE = _Readable()


class History:
    def __init__(self, size: int) -> None:
        self.sizes = np.zeros(size, np.int64)
        self._events = np.zeros((size, 8 * MAX_EVENTS, 4), np.int16)
        self._told = np.zeros((size, 2), np.int64)  # events, by seat

    def restart(self, rows: np.ndarray, logs: np.ndarray) -> None:
        self.sizes[rows] = self._told[rows] = 0
        self.add(rows, logs, np.full(len(rows), NO_MOVE))

    def add(self, rows: np.ndarray, logs: np.ndarray, actions: np.ndarray) -> None:
        """The kernel checks no bounds, so there is always room for one more step."""
        largest = _append(self._events, self.sizes, logs, rows, actions)
        size, room, _ = self._events.shape
        if largest + MAX_EVENTS > room:
            earlier, self._events = self._events, np.zeros((size, 2 * room, 4), np.int16)
            _copy(_words(earlier), self.sizes, _words(self._events))

    def news(self, rows: np.ndarray, seats: np.ndarray) -> list[list[Event]]:
        starts, ends = self._told[rows, seats], self.sizes[rows]
        self._told[rows, seats] = ends
        bounds = [0, *(ends - starts).cumsum().tolist()]
        keys = np.empty(bounds[-1], np.int64)
        _gather(_words(self._events), rows, starts, ends, seats, keys)
        events = list(map(_READABLE.__getitem__, keys.tolist()))
        return [events[start:end] for start, end in pairwise(bounds)]

    def events_and_moves(self, row: int) -> tuple[np.ndarray, list[int]]:
        events = self._events[row, : self.sizes[row]].copy()
        moves = events[events[:, KIND] >= _CHOSEN, CARD].tolist()
        events[:, KIND] %= _CHOSEN
        return events, moves
