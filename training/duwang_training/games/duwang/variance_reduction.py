"""Taking the luck out of results with a control variate, as AIVAT does (Burch et al., 2018).

At each move, the value of what happened is compared with that of other outcomes drawn the same way.
The difference is luck, and it averages to zero however wrong the values are.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import stdtrit

from duwang_agents.duwang.network.value_estimator import ValueEstimator
from duwang_agents.loading import checkpoint_of
from duwang_agents.sampling import SamplingAgent, pick
from duwang_env.core.spec import FORFEIT
from duwang_env.core.streams import streams
from duwang_env.duwang.game_batch import DuwangBatch, observe
from duwang_training.stats.intervals import Estimate

ALTERNATIVES = 16
_FEWEST_DEALS = 10  # with fewer, Student's interval can be too narrow, so no rate is ruled out
_ROWS_AT_ONCE = 128  # keeps the alternatives in the processor's cache


class ControlVariate:
    """A watcher of a match. `agents` are the two sides' own objects.

    An agent's choices count as luck only if it is one of ours, which surely samples the
    probabilities that it states. For any other, only the draws do.
    """

    def __init__(self, agents: Sequence[object], seed: int) -> None:
        champion = checkpoint_of("champion")
        self._values = ValueEstimator(champion.weights, champion.critic()).values
        self._agents, self._random = agents, np.random.default_rng(seed)
        self._deals, self._sums = 0, np.zeros((2, 2))  # of scores and squares: plain, luck-free

    def begin(self, batch: DuwangBatch) -> None:
        self._luck = np.zeros(len(batch.rows))  # player_0's

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        legal = np.flatnonzero(actions != FORFEIT)  # a forfeit is not luck
        for start in range(0, len(legal), _ROWS_AT_ONCE):
            part = legal[start : start + _ROWS_AT_ONCE]
            others = self._alternatives(batch, rows[part], before[part], actions[part])
            expected = self._values(others, others.rows).reshape(-1, ALTERNATIVES).mean(axis=1)
            self._luck[rows[part]] += self._values(batch, rows[part]) - expected

    def _alternatives(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> DuwangBatch:
        moves = actions[:, None].repeat(ALTERNATIVES, axis=1)
        for side, agent in enumerate(self._agents):
            theirs = np.flatnonzero((before["mover"] + rows) % 2 == side)
            if isinstance(agent, SamplingAgent) and len(theirs):
                policy = agent.probabilities(*observe(before, batch.rules, theirs))
                evenly = np.arange(ALTERNATIVES) + self._random.random((len(theirs), 1))
                picked = pick(policy.repeat(ALTERNATIVES, axis=0), evenly.ravel() / ALTERNATIVES)
                moves[theirs] = picked.reshape(-1, ALTERNATIVES)
        others = DuwangBatch(moves.size, batch.rules)
        others.states = before.repeat(ALTERNATIVES)
        others.states["stream"] = streams(int(self._random.integers(2**62)), others.rows)
        others.play(others.rows, moves.ravel())
        return others

    def add(self, plain: np.ndarray) -> None:
        """Take each deal's score in the block that was just watched."""
        luck = self._luck.reshape(-1, 2) @ [1, -1] / 4  # from rewards in two seats to a score
        both = np.stack([plain, plain - luck])
        self._deals += len(plain)
        self._sums += np.stack([both.sum(axis=1), np.square(both).sum(axis=1)])

    def result(self) -> tuple[Estimate, float | None]:
        """The win rate, and how many times more games the plain one needs to be as sure."""
        means, squares = self._sums / self._deals
        plain, left = np.maximum(squares - means**2, 0) / (self._deals - 1)
        value, reach = float(means[1]), float(stdtrit(self._deals - 1, 0.975) * np.sqrt(left))
        saving = float(plain / left) if left else None
        low, high = value - reach, value + reach
        if self._deals < _FEWEST_DEALS:
            low, high = min(low, 0.0), max(high, 1.0)
        return Estimate(value, low, high), saving
