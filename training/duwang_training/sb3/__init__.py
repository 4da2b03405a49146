"""The way into Stable-Baselines3 for one seat."""

from typing import TYPE_CHECKING

from duwang_env.core.driver import AgentLike
from duwang_env.core.extras import require
from duwang_env.core.vector import OneSeatVectorEnv
from duwang_env.registry import DEFAULT, GameLike, load_game

if TYPE_CHECKING:
    from stable_baselines3.common.vec_env import VecEnv


def sb3_env(
    num_envs: int,
    *,
    opponent: AgentLike = "random",
    seat: int | str = "random",
    game: GameLike = DEFAULT,
    rules: object = None,
    seed: int | None = None,
    illegal: str = "raise",
) -> "VecEnv":
    """One seat in `num_envs` games, as a native SB3 `VecEnv` that MaskablePPO takes as it is.

    Args:
        num_envs: The number of games.
        opponent: An agent, its name or file, or a live SB3 model. To change it later, call
            `set_attr("opponent", other)`.
        seat: The learner's seat, from 0, or "random".
        game: Anything that `duwang_env.load_game` takes.
        rules: The game's rules, or a dict of changes from its defaults.
        seed: The seed of the deals, the seats and the opponent.
        illegal: With "raise", an illegal action raises. With "forfeit", it loses its game.

    Returns:
        The `VecEnv`. It reports finished episodes as SB3's `Monitor` would.

    Example:
        >>> sb3_env(8, opponent="heuristic", seed=0).reset().shape
        (8, 360)
    """
    require("train")
    from duwang_training.sb3.vec_env import SB3VecEnv

    spec = load_game(game, rules=rules)
    return SB3VecEnv(OneSeatVectorEnv(spec, num_envs, opponent, seat, illegal=illegal), seed)
