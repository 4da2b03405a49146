"""A network as a player, and positions from its games against itself."""

from typing import NamedTuple

import numpy as np

from duwang_agents.duwang.network.features import under_restrictions
from duwang_agents.network import NetworkAgent
from duwang_agents.players import players_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.engine.state import STATE
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_training.arena.scoring import played_score
from duwang_training.lab.players import Network

_KEPT_A_DEAL, _KEPT_AT_LEAST = 512, 2**13  # the default rules seldom give so many


def agent_of(
    network: Network, game: GameSpec, own: str | None = None, other: str | None = None
) -> NetworkAgent:
    """It is told which mechanic it and its opponent must do without."""
    return players_of(game).make(under_restrictions(network["weights"], own, other), "")


class Positions(NamedTuple):
    states: np.ndarray
    deals: np.ndarray  # positions from one deal are not independent

    def some(self, where: np.ndarray, most: int, random: np.random.Generator) -> "Positions":
        rows = random.permutation(np.flatnonzero(where))[:most]
        return Positions(self.states[rows], self.deals[rows])

    def by_deal(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.deals, amounts)


class _Reservoir:
    """Keeps every position until it is full, and then a uniform sample of them (Algorithm R)."""

    def __init__(self, size: int, seed: int) -> None:
        self._kept = Positions(np.empty(size, STATE), np.empty(size, np.int64))
        self._size, self._random = size, np.random.default_rng(seed)
        self._seen = self._first_deal = self._next_deal = 0

    def begin(self, batch: DuwangBatch) -> None:
        self._first_deal, self._next_deal = self._next_deal, self._next_deal + len(batch.rows) // 2

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        numbers = self._seen + np.arange(len(rows))
        self._seen += len(rows)
        slots = np.where(numbers < self._size, numbers, self._random.integers(numbers + 1))
        kept = slots < self._size
        self._kept.states[slots[kept]] = before[kept]
        self._kept.deals[slots[kept]] = self._first_deal + rows[kept] // 2

    def sample(self) -> Positions:
        return Positions(*(each[: self._seen] for each in self._kept))


def played(network: Network, game: GameSpec, seed: int, deals: int) -> Positions:
    """The position at every decision, or in long games at a fixed number of them."""
    reservoir = _Reservoir(max(_KEPT_A_DEAL * deals, _KEPT_AT_LEAST), derive(seed, "kept"))
    played_score(game, [agent_of(network, game) for _ in range(2)], seed, max(deals, 2), reservoir)
    return reservoir.sample()
