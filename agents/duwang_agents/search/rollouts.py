"""Trying moves in worlds, and playing on from them.

Each seat's policy sees only that seat's observation, so no plan rests on a card that its player
could not know.
"""

from collections.abc import Callable, Sequence
from typing import Any, Generic, NamedTuple, Self, TypeVar

import numpy as np

from duwang_agents.search.guide import Guide
from duwang_env import InputError
from duwang_env.core.driver import Resampler
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec

B = TypeVar("B", bound=GameBatch)
# The movers' actions in some rows of a batch, given a uniform number for each.
Policy = Callable[[GameBatch, np.ndarray, np.ndarray], np.ndarray]
Value = Callable[[np.ndarray], np.ndarray]  # from observations, what their movers still expect
Horizon = Callable[[np.ndarray], np.ndarray]  # of some rows, those in which to move again


class Decision(NamedTuple):
    """One game's, as a search is given it."""

    seen: np.ndarray
    resample: Resampler | None
    row: int  # for `resample`
    key: int  # the seed of all its luck


class Trials(NamedTuple, Generic[B]):
    """Some moves, each of which has been made in the same worlds."""

    worlds: B
    rows: np.ndarray  # every row of `worlds` in order, by move and world
    seat: int  # whose moves they were
    random: np.random.Generator
    turn: int = 0  # before the moves, in a game whose horizon is counted in turns


def needed(resample: Resampler | None) -> Resampler:
    if resample is None:
        raise InputError(
            "search needs the game itself, and not only its observations; give it by name or as "
            "an object to a match, to play or to a one-seat environment"
        )
    return resample


class Rollouts:
    """`policies` has one for each seat; without them the game plays at random, in its own fast
    way. With a `value` they stop at a horizon, and otherwise at the game's end."""

    DECISIONS = 2  # the horizon: the value is taken at the seat's next decision but one

    def __init__(self, policies: Sequence[Policy] = (), value: Value | None = None) -> None:
        self._policies, self._value = list(dict.fromkeys(policies)), value
        self._by_seat = np.array([self._policies.index(each) for each in policies])

    @classmethod
    def by(cls, guide: Guide | None, game: GameSpec) -> Self:
        """The guide plays every seat."""
        if guide is None:
            return cls()
        return cls([guide] * game.seats, guide.value if guide.has_value else None)

    def start(self, decision: Decision, actions: np.ndarray, samples: int) -> Trials[Any]:
        """Make each of `actions` in the same `samples` worlds."""
        rows = np.arange(len(actions) * samples)
        resample = needed(decision.resample)
        worlds = resample(np.full(len(rows), decision.row), decision.key, rows % samples)
        seat = int(worlds.movers(rows[:1])[0])
        worlds.play(rows, actions.repeat(samples))
        return Trials(worlds, rows.reshape(-1, samples), seat, np.random.default_rng(decision.key))

    def values(self, trials: Trials[Any]) -> np.ndarray:
        """Play on, and give the seat's reward by move and world. Average them with any weights."""
        self.play(trials)
        return self._judge(trials).reshape(trials.rows.shape)

    def play(self, trials: Trials[Any]) -> None:
        worlds, rows, samples = trials.worlds, trials.rows.ravel(), len(trials.rows[0])
        if not self._policies:
            return worlds.play_out(rows, int(trials.random.integers(2**63)))
        horizon = self._horizon(trials)
        while len(rows := horizon(rows)):
            # Common random numbers, so that the moves differ by themselves alone.
            uniforms = trials.random.random(samples)[rows % samples]
            worlds.play(rows, self._moves(worlds, rows, uniforms))

    def _moves(self, worlds: GameBatch, rows: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        if len(self._policies) == 1:
            return self._policies[0](worlds, rows, uniforms)
        actions, moving = np.empty(len(rows), np.int64), self._by_seat[worlds.movers(rows)]
        for index, policy in enumerate(self._policies):
            if (own := moving == index).any():
                actions[own] = policy(worlds, rows[own], uniforms[own])
        return actions

    def _horizon(self, trials: Trials[Any]) -> Horizon:
        left = np.full(trials.rows.size, self.DECISIONS if self._value else np.inf)

        def going(rows: np.ndarray) -> np.ndarray:
            movers = trials.worlds.movers(rows)
            left[rows] -= movers == trials.seat
            return rows[(movers != NO_MOVER) & (left[rows] > 0)]

        return going

    def _judge(self, trials: Trials[Any]) -> np.ndarray:
        worlds, rows = trials.worlds, trials.rows.ravel()
        values, movers = worlds.returns(rows)[:, trials.seat], worlds.movers(rows)
        if self._value and len(unfinished := rows[movers != NO_MOVER]):
            # A horizon may stop at another seat's move only in a zero-sum game of two.
            signs = np.where(movers[unfinished] == trials.seat, 1, -1)
            values[unfinished] += signs * self._value(worlds.observe(unfinished)[0])
        return values
