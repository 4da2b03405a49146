"""Monte Carlo tree search (PUCT), for games in which nothing is hidden but the chance to come.

Each simulation replays its path in a new world, so a game need not copy or undo. Simulations run
in waves, for all games at once, so that the game and the guide are given batches.
"""

import functools
import math

import numpy as np

from duwang_agents.search import tree_kernels as kernels
from duwang_agents.search.agent import Search
from duwang_agents.search.rollouts import Trials, needed
from duwang_agents.search.tree_kernels import EDGE, NODE, NONE
from duwang_env.core.driver import Traits
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec

_MOST_EDGES = 2**23  # of 40 bytes; a tree that has filled them stops growing
_MOST_WORLDS = 512  # in a wave, unless one game has more


def _keys(seen: np.ndarray, masks: np.ndarray, movers: np.ndarray) -> list[int]:
    rows = zip(seen, masks, movers.tolist(), strict=True)
    return [hash((each.tobytes(), mask.tobytes(), mover)) for each, mask, mover in rows]


class _Forest:
    """A tree for each of some games, with room for `simulations` in all."""

    def __init__(self, game: GameSpec, roots: int, simulations: int, exploration: float) -> None:
        self._has_chance, (self._lowest, highest) = game.has_chance, map(float, game.stakes)
        self._highest = highest if game.range_is_stated else math.inf
        self._exploration = exploration * (highest - self._lowest) / 2
        actions = len(game.action_names)
        room = min((roots + simulations) * actions, _MOST_EDGES + roots * actions)
        self._nodes, self._edges = np.empty(roots + simulations, NODE), np.empty(roots + room, EDGE)
        self._edges[:roots] = 0, 0, 0, 0, NONE, NONE, NONE, NONE
        self._proofs = self._edges["proof"][:roots]
        self._rewards = np.empty((simulations, game.seats))
        self._arrays = self._nodes, self._edges, self._rewards
        self._roots, self._used, self._simulations = roots, np.array([0, roots]), 0

    def open_roots(self) -> np.ndarray:
        """Those whose value is not proven."""
        return (self._proofs == NONE).nonzero()[0]

    def descend(self, worlds: GameBatch, at: np.ndarray) -> np.ndarray:
        """Play each world from the edge that it is `at` until it leaves the tree, and give the
        keys of where they stop. It changes `at`."""
        rows, (keys, actions) = np.arange(len(at)), np.zeros((2, len(at)), np.int64)
        given = *self._arrays, self._exploration, self._lowest, at, keys
        while going := kernels.descend(*given, rows, actions):
            rows = rows[:going]
            worlds.play(rows, actions[:going])
            if self._has_chance:
                rows = rows[worlds.movers(rows) != NO_MOVER]
                keys[rows] = _keys(*worlds.observe(rows), worlds.movers(rows))
        return keys

    def expand(
        self,
        parents: np.ndarray,
        keys: np.ndarray,
        movers: np.ndarray,
        masks: np.ndarray,
        policies: np.ndarray,
    ) -> None:
        moves = masks.view(np.int8), policies.astype(np.float32, copy=False)
        kernels.expand(self._nodes, self._edges, self._used, parents, keys, movers, *moves)

    def back_up(self, at: np.ndarray, rewards: np.ndarray, ended: np.ndarray) -> None:
        first, self._simulations = self._simulations, self._simulations + len(at)
        self._rewards[first : self._simulations] = rewards
        kernels.back_up(
            *self._arrays,
            self._highest,
            at,
            first,
            np.zeros_like(ended) if self._has_chance else ended,
        )

    def best_actions(self) -> np.ndarray:
        actions = np.empty(self._roots, np.int64)
        kernels.best_actions(*self._arrays, actions)
        return actions


class TreeSearch(Search):
    """A guide's policy steers it. A new position is judged by the guide's value if it has one,
    and otherwise by a playout. Without chance, it also proves wins and losses."""

    traits = Traits(trusted=True, resamples=True)
    # PUCT's constant, for rewards from -1 to 1. A playout's result is noisier than a value.
    EXPLORATION, VALUED_EXPLORATION = 3.0, 1.5

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        choices, games = masks.argmax(axis=1), np.flatnonzero(masks.sum(axis=1) > 1)
        most = _MOST_WORLDS // max(self._waves), _MOST_EDGES // (self.budget * masks.shape[1])
        at_once = max(min(most), 1)
        for first in range(0, len(games), at_once):
            some = games[first : first + at_once]
            choices[some] = self._search(some, seen[some], masks[some])
        return choices

    @functools.cached_property
    def _waves(self) -> list[int]:
        """Their sizes. Larger ones learn less from each simulation, but call a network less often.
        A young tree has room for only a few."""
        root, sizes = math.isqrt(self.budget), list[int]()
        largest = 2 * root if self.is_valued else max(root // 3, 1)
        while (done := sum(sizes)) < self.budget:
            sizes.append(min(largest, 2 * done + 8, self.budget - done))
        return sizes

    def _search(self, games: np.ndarray, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        resample, roots = needed(self._resample), np.arange(len(games))
        exploration = self.VALUED_EXPLORATION if self.is_valued else self.EXPLORATION
        forest = _Forest(self.game, len(games), len(games) * self.budget, exploration)
        movers, seed = resample(games, 0).movers(roots), int(self._random.integers(2**62))
        forest.expand(roots, np.zeros_like(roots), movers, masks, self._policies(seen, masks))
        for number, size in enumerate(self._waves):
            if not len(at := forest.open_roots().repeat(size)):
                break
            self._simulate(forest, resample(games[at], seed + number), at)
        return forest.best_actions()

    def _simulate(self, forest: _Forest, worlds: GameBatch, at: np.ndarray) -> None:
        """One wave, in which each world starts `at` its game's root."""
        keys, rows = forest.descend(worlds, at), np.arange(len(at))
        ended = (movers := worlds.movers(rows)) == NO_MOVER
        if not len(live := rows[~ended]):
            return forest.back_up(at, worlds.returns(rows), ended)
        (seen, masks), movers = worlds.observe(live), movers[live]
        if self.guide and self.is_valued:
            (policies, values), rewards = self.guide.evaluate(seen, masks), worlds.returns(rows)
            rewards[live, movers] = own = rewards[live, movers] + values
            rewards[live, 1 - movers] = self._total - own
        else:
            self.rollouts.play(Trials(worlds, rows[None], NO_MOVER, self._random))
            policies, rewards = self._policies(seen, masks), worlds.returns(rows)
        forest.expand(at[live], keys[live], movers, masks, policies)
        return forest.back_up(at, rewards, ended)

    def _policies(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if self.guide and self.guide.has_policy:
            return self.guide.probabilities(seen, masks)
        odds = masks * self._random.uniform(1, 1.01, masks.shape)  # which settles ties
        return odds / odds.sum(axis=1, keepdims=True)

    @functools.cached_property
    def _total(self) -> float:
        """What the two seats' rewards always add up to."""
        batch, row = self.game.batch(1), np.zeros(1, np.int64)
        batch.deal(row, 0)
        batch.play_out(row, 0)
        return float(batch.returns(row).sum())
