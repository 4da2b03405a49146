"""How Duwang is learned."""

from collections.abc import Callable
from typing import Any

from duwang_training.games.duwang.restrictions import Restriction
from duwang_training.ppo import learner
from duwang_training.ppo.settings import Settings


class Learner(learner.Learner):
    yardstick, settings, unused_settings = "heuristic", Settings(), ()
    one_base = True
    response_settings = Settings(entropy_start=0.03, entropy_end=0.001)
    warm_settings = Settings(
        games=2048,
        minibatch=4096,
        learning_rate=1e-4,
        matrix_learning_rate=6e-4,
        entropy_start=0.005,
        entropy_end=0.0,
    )

    def model(
        self,
        settings: Any,
        seed: int,
        device: Any,
        progress: Callable[[], float],
        opponent: Any,
        restriction: Restriction | None = None,
    ) -> Any:
        """With a `restriction`, the free seat and the restricted one each have a network."""
        from duwang_training.games.duwang.encoding import DuwangEncoding
        from duwang_training.games.duwang.policy import SuitPolicy, TwoRolePolicy
        from duwang_training.ppo.algorithm import BudgetedPPO
        from duwang_training.ppo.buffer import ZeroSumBuffer

        games = self._games(settings, seed, opponent, DuwangEncoding(restriction))
        policy = TwoRolePolicy if restriction else SuitPolicy
        return BudgetedPPO(policy, games, settings, seed, device, progress, ZeroSumBuffer)
