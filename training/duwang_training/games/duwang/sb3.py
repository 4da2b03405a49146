"""The way into Stable-Baselines3 for one seat."""

from typing import TYPE_CHECKING

from duwang_env.core.driver import AgentLike
from duwang_env.core.extras import require
from duwang_env.duwang.rules import RulesLike
from duwang_env.duwang.vector import OneSeatVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def sb3_env(
    num_envs: int,
    *,
    opponent: AgentLike = "random",
    seat: int | str = "random",
    rules: RulesLike = None,
    seed: int | None = None,
    illegal: str = "raise",
) -> "VecEnv":
    """One seat in `num_envs` games, as a native SB3 `VecEnv` that MaskablePPO takes as it is.

    Args:
        num_envs: The number of games.
        opponent: An agent, its name or file, or a live SB3 model. To change it later, call
            `set_attr("opponent", other)`.
        seat: The learner's seat: 0, 1 or "random".
        rules: `Rules`, or a dict of changes from the defaults.
        seed: The seed of the deals, the seats and the opponent.
        illegal: With "raise", an illegal action raises. With "forfeit", it loses its game.

    Returns:
        The `VecEnv`. It reports finished episodes as SB3's `Monitor` would.

    Example:
        >>> sb3_env(8, opponent="heuristic", seed=0).reset().shape
        (8, 360)
    """
    require("train")
    from duwang_training.games.duwang.sb3_vec_env import DuwangVecEnv

    return DuwangVecEnv(OneSeatVectorEnv(num_envs, opponent, seat, rules, illegal=illegal), seed)
