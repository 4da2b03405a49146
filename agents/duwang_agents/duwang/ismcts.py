"""OpenSpiel's Python ISMCTS bot as a player. (Its C++ bot crashes on games written in Python.)"""

import numpy as np
from open_spiel.python.algorithms import ismcts, mcts

from duwang_agents.sampling import SeededAgent
from duwang_env import duwang_v0
from duwang_env.core.driver import Traits
from duwang_env.duwang.engine.kernels import play_out
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.openspiel import DuwangGame, DuwangState
from duwang_env.duwang.rules import checked_rules
from duwang_env.duwang.spec import DuwangSpec

_EXPLORATION = 1.4  # near the square root of 2, UCT's usual constant


class _RandomRollout(mcts.RandomRolloutEvaluator):
    """OpenSpiel's default evaluator, but run on the compiled engine, so that a comparison at
    equal time is not one of Python against Numba."""

    def evaluate(self, state: DuwangState) -> np.ndarray:
        batch = DuwangBatch(1, state.duwang.rules)
        batch.states[:] = state.duwang._state
        batch.states["stream"] = self._random_state.randint(2**62, dtype=np.int64)
        play_out(batch.states, batch.packed, batch.logs)
        return batch.returns(batch.rows)[0]


class ISMCTSAgent(SeededAgent):
    """`budget` is the number of simulations a move."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, budget: int) -> None:
        super().__init__(DuwangSpec())
        self._budget, self._rules = budget, self.game.rules

    def reset(self, rules: object, seed: int | None) -> None:
        self._rules = checked_rules(rules)
        super().reset(rules, seed)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        game = duwang_v0.openspiel(self._rules)
        return np.array(
            [self._search(game, *row) for row in zip(seen, masks, uniforms, strict=True)]
        )

    def _search(
        self, game: DuwangGame, observation: np.ndarray, mask: np.ndarray, uniform: float
    ) -> int:
        random = np.random.RandomState(int(uniform * 2**32))

        def resample(*_: object) -> DuwangState:
            seed = random.randint(2**31)
            return DuwangState(
                game, duwang_v0.Game.from_observation(observation, game.rules, seed=seed)
            )

        bot = ismcts.ISMCTSBot(
            game,
            _RandomRollout(random_state=random),
            _EXPLORATION,
            self._budget,
            random_state=random,
            use_observation_string=True,
        )
        bot.set_resampler(resample)
        action = bot.step(resample())
        return int(action if mask[action] else mask.argmax())
