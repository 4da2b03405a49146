"""Duwang in its network's own terms: features in, and moves up to symmetry out."""

import numpy as np

from duwang_agents.duwang.network.critic import SECRETS, secrets
from duwang_agents.duwang.network.features import (
    FEATURES,
    MOVES,
    actions_for,
    features,
    ways_to_move,
)
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_training.games.duwang.restrictions import Restriction
from duwang_training.ppo.vec_envs import Encoding


class DuwangEncoding(Encoding):
    """The mover's features, then the secrets that only the critic reads. With a `restriction`,
    one seat of each game is restricted, and a last input says whether the mover is that one."""

    def __init__(self, restriction: Restriction | None = None) -> None:
        self._restriction = restriction
        self.inputs, self.moves = FEATURES + SECRETS + bool(restriction), MOVES

    def encode(self, batch: DuwangBatch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        observations, self._masks = batch.observe(rows)
        parts = [features(observations, batch.rules), secrets(batch.states)]
        if self._restriction:
            restricted = (batch.states["mover"] == rows % 2)[:, None]
            narrowed = self._restriction.narrow(observations, self._masks).masks
            self._masks = np.where(restricted, narrowed, self._masks != 0)
            parts.append(restricted)
        return np.hstack(parts), ways_to_move(self._masks) > 0

    def decode(self, moves: np.ndarray) -> np.ndarray:
        return actions_for(moves, self._masks)
