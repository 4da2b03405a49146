"""Roughly what search costs in a game.

The work is counted in function calls and not timed, so that every process and every repeat of a
run makes the same choices from it.
"""

import functools
import math
import sys
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from duwang_env import InputError
from duwang_env.core.spec import NO_MOVER, GameSpec

_SECONDS_A_CALL = 1.4e-7
_SECONDS_A_MOVE = 2.5e-6  # compiled playouts make no calls; OpenSpiel's take from 0.3 to 8 us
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
    stops, fixed, played = choices[:: len(choices) // _STOPS + 1], 0, 0
    for number, move in enumerate(moves):
        if number in stops:
            start = meter.calls
            twin = batch.resample(row, 0)
            fixed, start = fixed + meter.calls - start, meter.calls
            drawn = twin.resample(np.zeros_like(worlds), 0)
            drawn.observe(worlds)
            drawn.play_out(worlds, 0)
            played += meter.calls - start
        batch.play(row, move)
    each = (
        _SECONDS_A_CALL * played / max(len(stops) * _WORLDS, 1) + _SECONDS_A_MOVE * len(moves) / 2
    )
    return Cost(_SECONDS_A_CALL * fixed, each * len(choices))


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
