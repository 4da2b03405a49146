"""The way into Stable-Baselines3 for one seat."""

from typing import TYPE_CHECKING

from duwang_agents import Agent, load
from duwang_env.core.extras import require
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.vector import OneSeatVectorEnv

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def sb3_env(
    num_envs: int,
    *,
    opponent: Agent | str = "random",
    seat: int | str = "random",
    rules: Rules | None = None,
    seed: int | None = None,
    illegal: str = "raise",
) -> "VecEnv":
    """One seat in `num_envs` games, as a native SB3 `VecEnv` that MaskablePPO takes as it is."""
    require("train")
    from duwang_training.games.duwang.sb3_vec_env import DuwangVecEnv

    agent = load(opponent) if isinstance(opponent, str) else opponent
    return DuwangVecEnv(OneSeatVectorEnv(num_envs, agent, seat, rules, illegal=illegal), seed)
