"""A best response from few games, for a tool that needs many of them.

It counts where each move leads from each observation, and solves that model by value iteration.
Dice make every history new, so `TableResponder` would need far more games to see the same faults.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_training.responders.practice import Practice
from duwang_training.responders.table import history_keys

Moves = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from observations and masks
Value = Callable[[np.ndarray], np.ndarray]  # from observations, what their movers still expect

_EXPLORATION = 1 / 3
# A move replaces the usual one if it was tried so often, and leads by so many standard errors of
# each. Those are reckoned from whole games' rewards, which vary more than the model's values do.
_FEWEST_TRIES, _DOUBT = 10, 0.75
_GUESS_TRIES = 10  # what a guess at the value of a position counts for
_MOST_SWEEPS, _SETTLED = 200, 1e-3


class _Turns(NamedTuple):
    keys: np.ndarray
    actions: np.ndarray
    are_usual: np.ndarray
    guesses: np.ndarray  # at the reward of the whole game
    following: np.ndarray  # the responder's next turn in the same game, or -1
    rewards: np.ndarray  # of the whole game


def response(usual: Moves, value: Value, games: Practice, turns: int, seed: int) -> Moves:
    """The `usual` moves, but for those that about so many turns of practice can better. Their
    `value` stands in where a position is met too seldom."""
    changes = _better_moves(_explore(usual, value, games, turns, seed))

    def moves(seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        pairs = _keys(seen, masks).tolist(), usual(seen, masks).tolist()
        return np.fromiter(map(changes.get, *pairs), np.int64)

    return moves


def _keys(seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
    return history_keys(np.zeros(len(seen), np.uint64), seen, masks)


def _explore(usual: Moves, value: Value, games: Practice, turns: int, seed: int) -> _Turns:
    played, rewards, random = [], [], np.random.default_rng(seed)
    while max(games.turns_taken, games.games) < turns:
        first = games.games
        for rows in games.turns():
            seen, masks = games.batch.observe(rows)
            own, tried = usual(seen, masks), pick_evenly(masks != 0, random.random(len(rows)))
            actions = np.where(random.random(len(rows)) < _EXPLORATION, tried, own)
            guesses = games.rewards()[rows] + value(seen)
            played.append((first + rows, _keys(seen, masks), actions, actions == own, guesses))
            games.batch.play(rows, actions)
        rewards.append(games.rewards())
    if not played:  # every game ended before its turn
        return _Turns(*np.zeros((len(_Turns._fields), 0), np.int64))
    game, *columns = map(np.concatenate, zip(*played, strict=True))
    order = np.argsort(game, kind="stable")
    goes_on = np.append(np.diff(game[order]) == 0, False)
    following = np.where(goes_on, np.arange(1, len(game) + 1), -1)
    keys, actions, are_usual, guesses = (each[order] for each in columns)
    return _Turns(
        keys, actions, are_usual, guesses, following, np.concatenate(rewards)[game[order]]
    )


def _better_moves(turns: _Turns) -> dict[int, int]:
    """By key. An *edge* is one move from one position."""
    if not len(turns.keys):
        return {}
    keys, position = np.unique(turns.keys, return_inverse=True)
    width, spread = turns.actions.max() + 1, turns.rewards.std()
    edges, edge = np.unique(position * width + turns.actions, return_inverse=True)
    owners, actions = np.divmod(edges, width)
    firsts = np.searchsorted(owners, np.arange(len(keys)))
    tries, is_usual = np.bincount(edge), np.bincount(edge, turns.are_usual) > 0
    is_rival = ~is_usual & (tries >= _FEWEST_TRIES)
    margins = np.select([is_usual, is_rival], [1, -1], -np.inf) / np.sqrt(tries)
    margins[np.isfinite(margins)] *= _DOUBT * spread
    guesses = np.bincount(position, turns.guesses) / np.bincount(position)
    weights = np.where(is_usual | is_rival, tries / (tries + _GUESS_TRIES), 0)

    values, leads_to = guesses.copy(), position[turns.following]
    for _ in range(_MOST_SWEEPS):
        outcomes = np.where(turns.following < 0, turns.rewards, values[leads_to])
        worths = np.bincount(edge, outcomes) / tries
        is_best = worths + margins == np.maximum.reduceat(worths + margins, firsts)[owners]
        before = values.copy()
        values[owners[is_best]] = (weights * worths + (1 - weights) * guesses[owners])[is_best]
        if np.abs(values - before).max() <= _SETTLED * spread:
            break
    changed = is_best & is_rival
    return dict(zip(keys[owners[changed]].tolist(), actions[changed].tolist(), strict=True))
