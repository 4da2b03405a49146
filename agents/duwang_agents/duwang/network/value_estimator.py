"""What positions and moves are worth, by a network's critic."""

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.duwang.network.critic import critic_value, secrets
from duwang_agents.duwang.network.features import MOVES, actions_for, features, ways_to_move
from duwang_agents.duwang.network.layers import forward
from duwang_agents.network import NUMPY
from duwang_env.duwang.engine.chance import streams
from duwang_env.duwang.game_batch import DuwangBatch, determinize
from duwang_env.duwang.rules import Rules

_ROWS_AT_ONCE = 2048  # bounds memory


class ValueEstimator:
    """With no critic's weights, it goes by the mover's own value."""

    def __init__(self, weights: Tensors, critic: Tensors) -> None:
        self._weights, self._critic = weights, critic

    def values(self, batch: DuwangBatch, rows: np.ndarray) -> np.ndarray:
        """The expected reward of player_0, from -1 to 1, with both hands known."""
        states, movers = batch.states[rows], np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            inputs = features(batch.observe(rows[part])[0], batch.rules)
            own = forward(self._weights, inputs, NUMPY)
            movers[part] = (
                critic_value(self._critic, own, secrets(states[part]), NUMPY)
                if self._critic
                else own.value
            )
        going = movers.clip(-1, 1) * (1 - 2 * states["mover"])
        return np.where(batch.over[rows], batch.rewards(0)[rows], going)

    def chances_by_move(
        self, rules: Rules, seen: np.ndarray, masks: np.ndarray, worlds: int, seed: int
    ) -> np.ndarray:
        """The mover's chance to win after each move, or NaN where the move is not legal.

        Every move is tried in the same worlds, which are dealt from the observation alone.
        """
        dealt = DuwangBatch(len(seen) * worlds, rules)
        dealt.states["stream"] = streams(seed, dealt.rows)
        determinize(dealt.states, rules, seen)
        games, moves = np.nonzero(ways_to_move(masks))
        trials = DuwangBatch(len(games) * worlds, rules)
        trials.states = dealt.states.reshape(-1, worlds)[games].ravel()
        signs = 1 - 2 * trials.states["mover"]
        trials.play(trials.rows, actions_for(moves, masks[games]).repeat(worlds))
        rewards = (signs * self.values(trials, trials.rows)).reshape(-1, worlds).mean(axis=1)
        chances = np.full((len(seen), MOVES), np.nan)
        chances[games, moves] = (1 + rewards) / 2
        return chances
