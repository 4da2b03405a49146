"""One game in play: it calls the author's methods, checks them, and keeps the moves and draws."""

from __future__ import annotations

import bisect
import functools
import itertools
import math
import random
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_env.core.adapted import MAX_MOVES
from duwang_env.core.errors import InputError, shown
from duwang_env.core.objects import GameObject
from duwang_env.core.seeds import Luck
from duwang_env.core.spec import NO_MOVER

if TYPE_CHECKING:
    from duwang_env.core.turn_based.resampling import Belief
    from duwang_env.core.turn_based.spec import TurnBasedSpec

RECORD_FORMAT = "turn-based-record/1"
_MASK_BYTES = 2**16  # of those that are kept to be used again
_SEQUENCES = (list, range, tuple, str, np.ndarray, Sequence)  # the slow test comes last


class UndrawnError(BaseException):
    """A replay has run out of draws. A game's own `except Exception` must not catch this."""

    def __init__(self, options: Sequence[object], weights: Sequence[float] | None) -> None:
        # Equal cards are one branch.
        firsts: dict[object, int] = {}
        self.odds: dict[int, float] = {}  # by the place in `options`
        total = len(options) if weights is None else sum(weights)
        for place, option in enumerate(options):
            if weight := 1 if weights is None else weights[place]:
                first = firsts.setdefault(option, place) if type(option) in (str, int) else place
                self.odds[first] = self.odds.get(first, 0) + weight / total


class MisdrawnError(InputError):
    """A replay's draw is not one that the game offers."""


@functools.lru_cache(maxsize=1024)
def _running_sums(*weights: float) -> list[float]:
    """Empty if they are no odds. A game mostly draws by the same few."""
    sums = list(itertools.accumulate(weights))
    return sums if sums and min(weights) >= 0 and 0 < sums[-1] < math.inf else []


class Referee(GameObject):
    """Its `steps` and `draws` settle the game. A step is a move, or the number of a seat for which
    the author's `resample` was called. A draw is a place in the options of `chance`."""

    def __init__(self, spec: TurnBasedSpec) -> None:
        self.spec = spec

    def reset(self, seed: int) -> None:
        self.follow((), (), Luck(seed))

    def follow(
        self,
        steps: Sequence[str | int],
        draws: Sequence[int],
        luck: Luck | random.Random | None = None,
    ) -> Referee:
        """Play a new game. After `draws` chance comes from `luck`, or raises `UndrawnError`."""
        self.steps: list[str | int] = []
        self.counts: dict[str, float] = {}
        self.beliefs: dict[int, Belief] = {}  # by seat
        self.draws, self.drawn, self._luck = list(draws), 0, luck
        self.returns, self._is_over, self.truncated = [0.0] * self.spec.seats, False, False
        self.game = self.spec.new_game()
        self.take(None)
        for step in steps:
            self.take(step)
        return self

    def play(self, action: int) -> None:
        self.take(self.spec.action_names[action])

    def take(self, step: str | int | None) -> None:
        """None starts the game."""
        game = self.game
        game._referee = self
        try:
            if isinstance(step, str):
                self.steps.append(step)
                game.play(step)
            elif step is None:
                game.start()
            else:
                self.steps.append(step)
                game.resample(step)
        except (Exception, SystemExit) as error:
            raise self.spec.blame(error) from error
        game._referee = None
        if self._is_over or len(self.steps) >= MAX_MOVES:
            self.mover, self.truncated = NO_MOVER, not self._is_over
        elif game.mover in self.spec.seat_numbers:
            self.mover = int(game.mover)
        else:
            raise self.spec.fault(
                "play" if self.steps else "start",
                f"left mover as {shown(game.mover)}, which is none of the {self.spec.seats} seats",
            )

    def draw(self, options: Sequence[object], weights: Sequence[float] | None) -> int:
        if not (isinstance(options, _SEQUENCES) and (size := len(options))):
            raise InputError(f"chance needs a list of one option or more, not {shown(options)}")
        if weights is not None and len(sums := _running_sums(*weights)) != size:
            raise InputError(
                f"chance needs a weight of 0 or more for each of its {size} options, and not "
                f"all 0, but got {shown(weights)}"
            )
        if self.drawn < len(self.draws):
            place = self.draws[self.drawn]
            if place >= size or (weights is not None and not weights[place]):
                raise MisdrawnError(f"chance cannot give option {place} of {shown(options)}")
        elif self._luck is None:
            raise UndrawnError(options, weights)
        elif weights is None:
            self.draws.append(place := int(self._luck.random() * size))
        else:
            self.draws.append(place := bisect.bisect(sums, self._luck.random() * sums[-1]))
        self.drawn += 1
        return place

    def finish(self, rewards: Sequence[float]) -> None:
        if self._is_over:
            raise InputError("finish was called twice; return after the first call")
        listed = isinstance(rewards, _SEQUENCES) and len(rewards) == self.spec.seats
        if not (listed and all(map(math.isfinite, rewards))):
            raise InputError(
                f"finish needs a list of {self.spec.seats} finite rewards, not {shown(rewards)}"
            )
        self.returns, self._is_over = list(map(float, rewards)), True

    def mask(self) -> bytes:
        try:
            given = self.game.legal()
            legal = () if given is None else tuple(given)
        except (Exception, SystemExit) as error:
            raise self.spec.blame(error) from error
        try:
            return self.spec.masks[legal]
        except (KeyError, TypeError):
            return self._new_mask(legal)

    def _new_mask(self, legal: tuple[str, ...]) -> bytes:
        mask, actions = bytearray(len(self.spec.action_names)), self.spec.actions
        try:
            for move in legal:
                mask[actions[move]] = 1
        except (KeyError, TypeError):
            raise self.spec.fault("legal", f"gave {shown(move)}, which is not in moves") from None
        if not legal:
            raise self.spec.fault("legal", "gave no move; call finish, or add a move that passes")
        if len(self.spec.masks) * len(mask) < _MASK_BYTES:
            self.spec.masks[legal] = bytes(mask)
        return bytes(mask)

    def legal(self) -> list[str]:
        return list(itertools.compress(self.spec.action_names, self.mask()))

    def raw_view(self, seat: int) -> Any:
        try:
            return self.game.view(seat)
        except (Exception, SystemExit) as error:
            raise self.spec.blame(error) from error

    def seen(self, seat: int) -> bytes:
        try:
            view = self.game.view(seat)
        except (Exception, SystemExit) as error:
            raise self.spec.blame(error) from error
        try:
            return self.spec.encoder.encode(view, seat)
        except InputError as error:
            raise self.spec.fault("view", str(error)) from None

    def decision(self) -> bytes:
        """All that the mover is shown."""
        return self.seen(self.mover) + self.mask()

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return self.look(self.mover), np.frombuffer(self.mask(), np.int8)

    def look(self, seat: int) -> np.ndarray:
        return np.frombuffer(self.seen(seat), np.float32)

    def view(self) -> dict[str, Any]:
        return self.view_of(self.mover)

    def view_of(self, seat: int) -> dict[str, Any]:
        self.seen(seat)  # which checks it
        return self.spec.encoder.readable(self.raw_view(seat))

    def play_out(self, luck: Luck) -> None:
        while self.mover != NO_MOVER:
            legal = self.legal()
            self.take(legal[int(luck.random() * len(legal))])

    def record(self) -> dict[str, Any]:
        if not all(isinstance(step, str) for step in self.steps):
            raise InputError("a game that was changed by resample has no record")
        return {
            "format": RECORD_FORMAT,
            "game": self.spec.game_class.__name__,
            "rules": self.spec.recorded_rules(),
            "moves": list(self.steps),
            "draws": list(self.draws),
            "rewards": list(self.returns) if self.mover == NO_MOVER else None,
        }

    def resample(self, seed: int) -> Referee:
        return self.spec.resample(self, random.Random(seed))
