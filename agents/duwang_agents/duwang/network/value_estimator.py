"""What positions and moves are worth, by a network's critic."""

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network.critic import critic_value, secrets
from duwang_agents.duwang.network.features import features, is_told
from duwang_agents.duwang.network.layers import forward
from duwang_agents.duwang.network.moves import MOVES, actions_for, ways_to_move
from duwang_agents.network import NUMPY
from duwang_env.duwang.game_batch import DuwangBatch, after_moves
from duwang_env.duwang.rules import Rules

_ROWS_AT_ONCE = 2048  # bounds memory


class ValueEstimator:
    """Given no critic, it uses the network's own value for the mover."""

    def __init__(self, weights: Tensors, critic: Tensors) -> None:
        self._weights, self._critic = weights, critic

    def values(self, batch: DuwangBatch, rows: np.ndarray) -> np.ndarray:
        """The expected reward of player_0, from -1 to 1, with both hands known."""
        states, movers = batch.states[rows], np.empty(len(rows))
        told = is_told(self._weights)
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            inputs = features(batch.observe(rows[part])[0], batch.rules, told)
            own = forward(self._weights, inputs, NUMPY)
            movers[part] = (
                critic_value(self._critic, own, secrets(states[part], batch.rules, told), NUMPY)
                if self._critic
                else own.value
            )
        estimates = movers.clip(-1, 1) * (1 - 2 * states["mover"])
        return np.where(batch.over[rows], batch.returns(rows)[:, 0], estimates)

    def chances_by_move(
        self, rules: Rules, obs: np.ndarray, masks: np.ndarray, samples: int, seed: int
    ) -> np.ndarray:
        """The mover's chance to win after each move, or NaN where the move is not legal.

        Every move is tried in the same `samples` determinizations: full states whose hidden cards
        are dealt at random, from the observation alone.
        """
        games, moves = np.nonzero(ways_to_move(masks))
        actions = actions_for(moves, masks[games])
        batch, before = after_moves(rules, obs, games, actions, samples, seed)
        values = self.values(batch, batch.rows).reshape(-1, samples).mean(axis=1)
        rewards = values * (1 - 2 * before["mover"][games])
        chances = np.full((len(obs), MOVES), np.nan)
        chances[games, moves] = (1 + rewards) / 2
        return chances
