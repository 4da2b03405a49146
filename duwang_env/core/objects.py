"""A batch made of games that are Python objects, played one at a time."""

import copy
import random
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.records import SEEDED_FORMAT
from duwang_env.core.seeds import Luck, derive, numbered
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec, Move


class GameObject(ABC):
    """One game as a Python object, for an `ObjectBatch`.

    Attributes:
        mover: The seat that must move, or `NO_MOVER` once the game is over.
        returns: Each seat's rewards so far.
        truncated: Whether it was cut off by a limit on its length.
        counts: Its own counters, by name.
    """

    mover: int
    returns: Sequence[float]
    truncated = False
    counts: Mapping[str, float] = {}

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

    def view_of(self, seat: int) -> Any:
        """What a person in any seat is shown, also once the game is over."""
        return self.view() if seat == self.mover else None

    def record(self) -> dict[str, Any] | None:
        """The game as JSON-ready data, if the spec `has_records`. None stores seed and moves."""
        return None

    def resample(self, seed: int) -> "GameObject":
        """A random game that looks the same to the mover, if the spec `can_resample`."""
        raise NotImplementedError

    def play_out(self, luck: Luck) -> None:
        """Finish the game with uniformly random moves."""
        while self.mover != NO_MOVER:
            legal = np.flatnonzero(self.observe()[1])
            self.play(int(legal[int(luck.random() * len(legal))]))


class ObjectBatch(GameBatch):
    """A `GameBatch` of `size` games, each of which `make` gives as a `GameObject`.

    A seat that forfeits gets the lowest reward, and so do its partners in a cooperative game.

    That ends a game of two seats whose range of rewards is stated. Otherwise the seat is played on
    at random: at a larger table the others must be able to finish, and without a stated range
    only the game's end shows how much the seat stood to lose."""

    def __init__(self, game: GameSpec, size: int, make: Callable[[], GameObject]) -> None:
        self.game, self.objects = game, [make() for _ in range(size)]
        self._seeds = np.full(size, None)
        self._movers = np.full(size, NO_MOVER)
        self._forfeited = np.zeros((size, game.seats), np.bool_)
        self._heard = np.zeros((size, game.seats), np.int64)
        self._moves = defaultdict[int, list[tuple[int, int]]](list)  # by row: seats and actions
        self._stand_ins: dict[int, random.Random] = {}  # by row

    def deal(self, rows: np.ndarray, seed: int | None = None, deals: Any = None) -> None:
        listed = rows.tolist()
        numbers = listed if deals is None else np.asarray(deals).tolist()
        self._start(rows, self._own_seeds(listed, seed, numbers))

    def _own_seeds(self, rows: list[int], seed: int | None, deals: list[int]) -> list[int]:
        sources = [self._seeds[row] if seed is None else seed for row in rows]
        return [derive(source, "deal", deal) for source, deal in zip(sources, deals, strict=True)]

    def deal_recorded(self, row: int, seed: int) -> None:
        self._start(np.array([row]), [seed])

    def _start(self, rows: np.ndarray, seeds: list[int]) -> None:
        self._forfeited[rows] = self._heard[rows] = 0
        self._seeds[rows], listed = np.array(seeds, object), rows.tolist()
        for row in listed if self._moves or self._stand_ins else ():
            self._moves.pop(row, None)
            self._stand_ins.pop(row, None)
        self._movers[rows] = self._reset(listed, seeds)

    def _reset(self, rows: list[int], seeds: list[int]) -> list[int]:
        """Start games, and give their movers."""
        for row, seed in zip(rows, seeds, strict=True):
            self.objects[row].reset(seed)
        return [self.objects[row].mover for row in rows]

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
        if self._movers[rows].min(initial=0) == NO_MOVER:
            raise IllegalMoveError("no move can be played: the game is over")
        if not (self._stand_ins or actions.min(initial=0) == FORFEIT):
            self._movers[rows] = self._play(rows, actions)
            return
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            if action != FORFEIT:
                (self._movers[row],) = self._play(np.array([row]), np.array([action]))
            else:
                self._forfeited[row, self._movers[row]] = True
                self._stand_ins.setdefault(row, random.Random(derive(self._seeds[row], "forfeit")))
            if row in self._stand_ins:
                self._movers[row] = self._after_forfeit(row)

    def _play(self, rows: np.ndarray, actions: np.ndarray) -> list[int] | np.ndarray:
        """Make legal moves, and give the next movers."""
        movers = []
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            game = self.objects[row]
            self._moves[row].append((game.mover, action))
            game.play(action)
            movers.append(game.mover)
        return movers

    def play_until(
        self, rows: np.ndarray, stops: np.ndarray, act_one: Callable[[Any, Any], int]
    ) -> None:
        """Play each game on by itself, to its end or to a seat that `stops` has for its row. That
        spares the cost of a batch at every move. Games with a forfeit are left as they are."""
        for row in rows[self._movers[rows] != NO_MOVER].tolist():
            game, moves, stopping = self.objects[row], self._moves[row], stops[row].tolist()
            while not (game.mover == NO_MOVER or stopping[game.mover] or row in self._stand_ins):
                moves.append((game.mover, action := act_one(*game.observe())))
                game.play(action)
            self._movers[row] = game.mover

    def _after_forfeit(self, row: int) -> int:
        if self.game.seats == 2 and self.game.range_is_stated:
            return NO_MOVER
        game = self.objects[row]
        while game.mover != NO_MOVER and self._forfeited[row, game.mover]:
            legal = np.flatnonzero(game.observe()[1]).tolist()
            self._play(np.array([row]), np.array([self._stand_ins[row].choice(legal)]))
        return game.mover

    def play_out(self, rows: np.ndarray, seed: int) -> None:
        luck = Luck(numbered(seed, 1))
        for row in rows[self._movers[rows] != NO_MOVER].tolist():
            self.objects[row].play_out(luck)
        self._movers[rows] = NO_MOVER

    def _earned(self, rows: np.ndarray) -> Iterable[Sequence[float]]:
        return [self.objects[row].returns for row in rows.tolist()]

    def returns(self, rows: np.ndarray) -> np.ndarray:
        earned = chain.from_iterable(self._earned(rows))
        returns = np.fromiter(earned, float).reshape(len(rows), self.game.seats)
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

    def view(self, row: int, seat: int) -> Any:
        return self.objects[row].view_of(seat)

    def _made(self, row: int) -> list[tuple[int, int]]:
        """The seat and the action of each move so far."""
        return self._moves[row]

    def _is_open(self) -> bool:
        return self.game.perfect_information and not self.game.information_is_guessed

    def clocks(self, rows: np.ndarray) -> np.ndarray | None:
        return np.zeros(len(rows), np.int64) if self._is_open() else None

    def log(self, row: int, seat: int, since: int = 0) -> list[Move]:
        names, is_open = self.game.action_names, self._is_open()
        known = [(by, action) for by, action in self._made(row) if is_open or by == seat]
        return [(by, names[action]) for by, action in known[since:]]

    def move_names(self, row: int) -> dict[int, str]:
        return {action: self.game.action_names[action] for action in super().move_names(row)}

    def counts(self, rows: np.ndarray) -> list[dict[str, float]]:
        return [dict(self.objects[row].counts) for row in rows.tolist()]

    def record(self, row: int) -> dict[str, Any]:
        game = self.objects[row]
        return game.record() or {
            "format": SEEDED_FORMAT,
            "game": self.game.name,
            "environment": self.game.environment,
            "rules": self.game.changes(),
            "seed": f"{self._seeds[row]:016x}",
            "moves": [action for _, action in self._made(row)],
            "rewards": list(map(float, game.returns)) if game.mover == NO_MOVER else None,
        }

    def resample(
        self, rows: np.ndarray, seed: int | None = None, deals: np.ndarray | None = None
    ) -> GameBatch:
        if not self.game.can_resample:
            return super().resample(rows, seed)
        if NO_MOVER in (movers := self._movers[rows]).tolist():
            raise InputError("the game is over, so there is nothing to resample")
        key = numbered(derive(None) if seed is None else int(seed), 2)
        numbers = np.arange(len(rows)) if deals is None else deals
        return self._worlds(rows, movers, numbered(key, numbers.astype(np.uint64)).tolist())

    def _worlds(self, rows: np.ndarray, movers: np.ndarray, seeds: list[int]) -> Self:
        batch, pairs = copy.copy(self), zip(rows.tolist(), seeds, strict=True)
        batch.objects = [self.objects[row].resample(seed) for row, seed in pairs]
        batch._seeds, batch._movers = np.array(seeds, object), movers
        batch._heard, batch._moves = self._heard[rows], defaultdict(list)
        batch._forfeited, batch._stand_ins = self._forfeited[rows], {}
        if self._stand_ins:
            for index in np.flatnonzero(batch._forfeited.any(axis=1)).tolist():
                batch._stand_ins[index] = random.Random(derive(seeds[index], "forfeit"))
        return batch
