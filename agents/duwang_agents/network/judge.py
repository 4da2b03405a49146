"""What positions and moves are worth, by a network's critic."""

import numpy as np

from duwang_agents.network.checkpoints import Tensors
from duwang_agents.network.critic import critic_value, secrets
from duwang_agents.network.features import MOVES, actions_for, features, ways_to_move
from duwang_agents.network.layers import NUMPY, forward
from duwang_env.duwang.engine.chance import streams
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.tables import Tables, imagine

_ROWS_AT_ONCE = 2048  # bounds memory


class Judge:
    """With no critic's weights, it goes by the mover's own value."""

    def __init__(self, weights: Tensors, critic: Tensors) -> None:
        self._weights, self._critic = weights, critic

    def values(self, tables: Tables, rows: np.ndarray) -> np.ndarray:
        """The expected reward of player_0, from -1 to 1, with both hands known."""
        states, movers = tables.states[rows], np.empty(len(rows))
        for start in range(0, len(rows), _ROWS_AT_ONCE):
            part = slice(start, start + _ROWS_AT_ONCE)
            own = forward(self._weights, features(tables.observe(rows[part])[0]), NUMPY)
            movers[part] = (
                critic_value(self._critic, own, secrets(states[part]), NUMPY)
                if self._critic
                else own.value
            )
        going = movers.clip(-1, 1) * (1 - 2 * states["mover"])
        return np.where(tables.over[rows], tables.rewards(0)[rows], going)

    def chances_by_move(
        self, rules: Rules, seen: np.ndarray, masks: np.ndarray, worlds: int, seed: int
    ) -> np.ndarray:
        """The mover's chance to win after each move, or NaN where the move is not legal.

        Every move is tried in the same worlds, which are dealt from the observation alone.
        """
        dealt = Tables(len(seen) * worlds, rules)
        dealt.states["stream"] = streams(seed, dealt.rows)
        imagine(dealt.states, rules, seen)
        games, moves = np.nonzero(ways_to_move(masks))
        trials = Tables(len(games) * worlds, rules)
        trials.states = dealt.states.reshape(-1, worlds)[games].ravel()
        signs = 1 - 2 * trials.states["mover"]
        trials.play(trials.rows, actions_for(moves, masks[games]).repeat(worlds))
        rewards = (signs * self.values(trials, trials.rows)).reshape(-1, worlds).mean(axis=1)
        chances = np.full((len(seen), MOVES), np.nan)
        chances[games, moves] = (1 + rewards) / 2
        return chances
