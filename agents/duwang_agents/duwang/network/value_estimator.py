"""What positions and moves are worth, by a network's critic."""

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network.critic import critic_value, secrets
from duwang_agents.duwang.network.features import features, is_told
from duwang_agents.duwang.network.layers import forward
from duwang_agents.duwang.network.moves import MOVES, actions_for, ways_to_move
from duwang_agents.network import NUMPY
from duwang_env.core.streams import streams
from duwang_env.duwang.game_batch import DuwangBatch, determinize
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
        return np.where(batch.over[rows], batch.rewards(0)[rows], estimates)

    def chances_by_move(
        self, rules: Rules, obs: np.ndarray, masks: np.ndarray, samples: int, seed: int
    ) -> np.ndarray:
        """The mover's chance to win after each move, or NaN where the move is not legal.

        Every move is tried in the same `samples` determinizations: full states whose hidden cards
        are dealt at random, from the observation alone.
        """
        dealt = DuwangBatch(len(obs) * samples, rules)
        dealt.states["stream"] = streams(seed, dealt.rows)
        determinize(dealt.states, rules, obs)
        games, moves = np.nonzero(ways_to_move(masks))
        after_move = DuwangBatch(len(games) * samples, rules)
        after_move.states = dealt.states.reshape(-1, samples)[games].ravel()
        signs = 1 - 2 * after_move.states["mover"]
        after_move.play(after_move.rows, actions_for(moves, masks[games]).repeat(samples))
        rewards = (
            (signs * self.values(after_move, after_move.rows)).reshape(-1, samples).mean(axis=1)
        )
        chances = np.full((len(obs), MOVES), np.nan)
        chances[games, moves] = (1 + rewards) / 2
        return chances
