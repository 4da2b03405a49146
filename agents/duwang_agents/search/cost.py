"""Roughly what search costs in a game.

The work is counted in function calls, so that every process and every repeat of a run makes the
same choices from it. Playouts in compiled code make no calls, and a clock only tells whether their
moves are quick or slow.
"""

import functools
import math
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from duwang_env import InputError
from duwang_env.core.spec import NO_MOVER, GameSpec

_SECONDS_A_CALL = 1.4e-7
_QUICK_MOVE, _SLOW_MOVE = 3e-7, 5e-6  # seconds, as in OpenSpiel's Connect Four and its chess
_MOST_CALLS = 3_000_000  # a game that needs more for the whole probe is too slow
_GAMES, _STOPS, _WORLDS = 2, 4, 4  # it stops so many times in each game, to play so many worlds out


class Cost(NamedTuple):
    """CPU seconds for one game in which every seat searches."""

    fixed: float  # as of listing the games that fit what a seat has seen
    a_playout: float  # for each playout of the budget

    def seconds(self, budget: int) -> float:
        return self.fixed + budget * self.a_playout


class _TooSlowError(BaseException):
    """A game's own `except Exception` must not catch this."""


class _Meter:
    calls = 0

    def __call__(self, frame: object, event: str, argument: object) -> None:
        self.calls += event.endswith("call")
        if self.calls > _MOST_CALLS:
            raise _TooSlowError


def _probe(game: GameSpec, deal: int, meter: _Meter) -> Cost:
    batch, row, worlds = game.batch(1), np.zeros(1, np.int64), np.arange(_WORLDS)
    random, moves, choices = np.random.default_rng(deal), list[np.ndarray](), list[int]()
    batch.deal(row, deal)
    while batch.movers(row)[0] != NO_MOVER:
        if len(legal := np.flatnonzero(batch.observe(row)[1])) > 1:
            choices.append(len(moves))
        moves.append(random.choice(legal, 1))
        batch.play(row, moves[-1])
    batch.deal(row, deal)
    stops = choices[:: len(choices) // _STOPS + 1]
    fixed = played = played_out = 0
    for number, move in enumerate(moves):
        if number in stops:
            start = meter.calls
            twin = batch.resample(row, 0)
            fixed, start = fixed + meter.calls - start, meter.calls
            drawn = twin.resample(np.zeros_like(worlds), 0)
            drawn.observe(worlds)
            observed = meter.calls
            drawn.play_out(worlds, 0)
            played, played_out = played + meter.calls - start, played_out + meter.calls - observed
        batch.play(row, move)
    calls = played / max(len(stops) * _WORLDS, 1)
    each = _SECONDS_A_CALL * calls
    if played_out < len(stops) * _WORLDS * len(moves):
        each += _compiled_move(game, len(moves)) * len(moves) / 2
    return Cost(_SECONDS_A_CALL * fixed, each * len(choices))


def _compiled_move(game: GameSpec, length: int) -> float:
    batch, rows, times = game.batch(16), np.arange(16), []
    for seed in range(3):
        batch.deal(rows, seed)
        start = time.thread_time()
        batch.play_out(rows, seed)
        times.append((time.thread_time() - start) / len(rows))
    # The line lies far from both kinds, and allows for what a playout costs to set up.
    return _SLOW_MOVE if min(times) > 5 * _QUICK_MOVE * (length + 10) else _QUICK_MOVE


def _measured(game: GameSpec) -> Cost:
    sys.setprofile(meter := _Meter())
    try:
        costs = [_probe(game, deal, meter) for deal in range(_GAMES)]
    except (_TooSlowError, InputError):  # the second, if too few games fit to resample by replay
        return Cost(math.inf, math.inf)
    return Cost(*np.mean(costs, axis=0).tolist())


@functools.lru_cache
def _cached(name: str, game: GameSpec) -> Cost:
    with ThreadPoolExecutor(1) as thread:  # which leaves any profiler of this one alone
        return thread.submit(_measured, game).result()


def cost_of(game: GameSpec) -> Cost:
    """It is infinite if the game cannot be resampled, or only very slowly."""
    return _cached(game.name, game) if game.can_resample else Cost(math.inf, math.inf)
