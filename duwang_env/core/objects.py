"""A batch made of games that are Python objects, played one at a time."""

import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec


class GameObject(ABC):
    """One game as a Python object, for an `ObjectBatch`.

    Attributes:
        mover: The seat that must move, or `NO_MOVER` once the game is over.
        returns: Each seat's rewards so far.
        truncated: Whether it was cut off by a limit on its length.
    """

    mover: int
    returns: Sequence[float]
    truncated = False

    @abstractmethod
    def reset(self, seed: int) -> None:
        """Start a new game, all of whose chance comes from `seed`."""

    @abstractmethod
    def observe(self) -> tuple[Any, Any]:
        """The mover's observation and mask."""

    @abstractmethod
    def play(self, action: int) -> None:
        """Make a legal move."""

    def look(self, seat: int) -> np.ndarray:
        """Any seat's observation, whether or not it is to move."""
        raise InputError("this game shows nothing to a seat that is not to move")

    def events(self, since: int) -> list[Any]:
        """What the mover has seen happen, less the first `since` events."""
        return []

    def view(self) -> Any:
        """What the mover may know, in readable form, if the game has one."""
        return None

    def record(self) -> dict[str, Any]:
        """The game as JSON-ready data, if the spec `has_records`."""
        raise NotImplementedError

    def resample(self, seed: int) -> "GameObject":
        """A random game that looks the same to the mover, if the spec `can_resample`."""
        raise NotImplementedError


class ObjectBatch(GameBatch):
    """A `GameBatch` of `size` games, each of which `make` gives as a `GameObject`.

    A seat that forfeits gets the lowest reward, and so do its partners in a cooperative game.

    That ends a game of two seats whose range of rewards is stated. Otherwise the seat is played on
    at random: at a larger table the others must be able to finish, and without a stated range
    only the game's end shows how much the seat stood to lose."""

    def __init__(self, game: GameSpec, size: int, make: Callable[[], GameObject]) -> None:
        self.game, self.objects = game, [make() for _ in range(size)]
        self._seeds: list[int | None] = [None] * size
        self._movers = np.full(size, NO_MOVER)
        self._forfeited = np.zeros((size, game.seats), np.bool_)
        self._heard = np.zeros((size, game.seats), np.int64)
        self._stand_ins: dict[int, random.Random] = {}  # by row

    def deal(self, rows: np.ndarray, seed: int | None = None, deals: Any = None) -> None:
        self._forfeited[rows] = self._heard[rows] = 0
        for row, deal in zip(rows.tolist(), rows if deals is None else deals, strict=True):
            source = self._seeds[row] if seed is None else seed
            own = self._seeds[row] = derive(source, "deal", int(deal))
            self.objects[row].reset(own)
            self._movers[row] = self.objects[row].mover
            self._stand_ins.pop(row, None)

    def movers(self, rows: np.ndarray) -> np.ndarray:
        return self._movers[rows]

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._observed(rows, self.game.observation_space.shape)

    def _observed(self, rows: np.ndarray, shape: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray]:
        observations = np.empty((len(rows), *shape), np.float32)
        masks = np.empty((len(rows), len(self.game.action_names)), np.int8)
        for index, row in enumerate(rows.tolist()):
            observations[index], masks[index] = self.objects[row].observe()
        return observations, masks

    def look(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        pairs = zip(rows.tolist(), seats.tolist(), strict=True)
        return np.array([self.objects[row].look(seat) for row, seat in pairs], np.float32)

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        if (self._movers[rows] == NO_MOVER).any():
            raise IllegalMoveError("no move can be played: the game is over")
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            game = self.objects[row]
            if action != FORFEIT:
                game.play(action)
            else:
                self._forfeited[row, game.mover] = True
                self._stand_ins.setdefault(row, random.Random(derive(self._seeds[row], "forfeit")))
            self._movers[row] = self._after_forfeit(row) if row in self._stand_ins else game.mover

    def _after_forfeit(self, row: int) -> int:
        if self.game.seats == 2 and self.game.range_is_stated:
            return NO_MOVER
        game = self.objects[row]
        while game.mover != NO_MOVER and self._forfeited[row, game.mover]:
            game.play(self._stand_ins[row].choice(np.flatnonzero(game.observe()[1]).tolist()))
        return game.mover

    def returns(self, rows: np.ndarray) -> np.ndarray:
        earned = [self.objects[row].returns for row in rows.tolist()]
        returns = np.array(earned, float).reshape(len(rows), self.game.seats)
        if self._stand_ins:
            (low, high), forfeited = self.game.stakes, self._forfeited[rows]
            if self.game.seats == 2 and self.game.range_is_stated:
                returns[forfeited.any(axis=1)] = low  # what was earned so far does not count
            # The range of a user's game may be a guess, and a forfeit must still come last.
            lowest = np.minimum(returns.min(axis=1, keepdims=True), low)
            if self.game.cooperative:
                forfeited = forfeited.any(axis=1, keepdims=True)
            elif self.game.seats == 2:
                highest = np.maximum(returns.max(axis=1, keepdims=True), high)
                returns = np.where(forfeited[:, ::-1], highest, returns)
            returns = np.where(forfeited, lowest, returns)
        return returns

    def truncated(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self.objects[row].truncated for row in rows.tolist()], np.bool_)

    def events(self, rows: np.ndarray) -> list[list[Any]]:
        heard = self._heard[rows, self._movers[rows]].tolist()
        events = [self.objects[row].events(since) for row, since in zip(rows, heard, strict=True)]
        self._heard[rows, self._movers[rows]] += [len(each) for each in events]
        return events

    def views(self, rows: np.ndarray) -> list[Any]:
        return [self.objects[row].view() for row in rows.tolist()]

    def record(self, row: int) -> dict[str, Any]:
        return self.objects[row].record()

    def resample(self, rows: np.ndarray, seed: int | None = None) -> GameBatch:
        if not self.game.can_resample:
            return super().resample(rows, seed)
        if (self._movers[rows] == NO_MOVER).any():
            raise InputError("the game is over, so there is nothing to resample")
        seeds = [derive(seed, "worlds", index) for index in range(len(rows))]
        worlds = (self.objects[row].resample(own) for row, own in zip(rows, seeds, strict=True))
        batch = ObjectBatch(self.game, len(rows), worlds.__next__)
        batch._seeds, batch._movers, batch._heard = [*seeds], self._movers[rows], self._heard[rows]
        batch._forfeited = self._forfeited[rows]
        for index in np.flatnonzero(batch._forfeited.any(axis=1)).tolist():
            batch._stand_ins[index] = random.Random(derive(seeds[index], "forfeit"))
        return batch
