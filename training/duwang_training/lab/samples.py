"""Positions from a network's games against itself."""

from typing import NamedTuple

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network.agent import NetworkAgent
from duwang_env import load_game
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules
from duwang_training.arena.scoring import played_score


class Sample(NamedTuple):
    states: np.ndarray
    deals: np.ndarray  # positions from one deal are not independent

    def some(self, where: np.ndarray, most: int, random: np.random.Generator) -> "Sample":
        rows = random.permutation(np.flatnonzero(where))[:most]
        return Sample(self.states[rows], self.deals[rows])

    def by_deal(self, amounts: np.ndarray) -> np.ndarray:
        return np.bincount(self.deals, amounts)


class _Collector:
    def __init__(self) -> None:
        self._seen: list[Sample] = []
        self._first_deal = self._next_deal = 0

    def begin(self, batch: DuwangBatch) -> None:
        self._first_deal, self._next_deal = self._next_deal, self._next_deal + len(batch.rows) // 2

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        self._seen.append(Sample(before, self._first_deal + rows // 2))

    def sample(self) -> Sample:
        return Sample(*map(np.concatenate, zip(*self._seen, strict=True)))


def played(weights: Tensors, rules: Rules, seed: int, deals: int) -> Sample:
    """The position at every decision."""
    collector = _Collector()
    played_score(
        load_game(rules=rules),
        [NetworkAgent(weights), NetworkAgent(weights)],
        seed,
        max(deals, 2),
        collector,
    )
    return collector.sample()
