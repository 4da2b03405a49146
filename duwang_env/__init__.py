"""Card games as reinforcement-learning environments. Importing registers them by name."""

import gymnasium
import pettingzoo

from duwang_env import duwang_v0, kingdom_war_v0
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.extras import MissingExtraError
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.plugin import Plugin
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec
from duwang_env.registry import check_game, load_game
from duwang_env.version import __version__

__all__ = [
    "FORFEIT",
    "NO_MOVER",
    "GameBatch",
    "GameObject",
    "GameSpec",
    "IllegalMoveError",
    "InputError",
    "MissingExtraError",
    "ObjectBatch",
    "Plugin",
    "__version__",
    "check_game",
    "duwang_v0",
    "kingdom_war_v0",
    "load_game",
]

gymnasium.register(
    "Duwang-v0",
    entry_point="duwang_env.duwang.one_seat:OneSeatEnv",
    vector_entry_point="duwang_env.duwang.vector:OneSeatVectorEnv",
)
gymnasium.register("KingdomWar-v0", entry_point="duwang_env.kingdom_war.one_seat:OneSeatEnv")
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("aec", "duwang/duwang-v0", entry_point="duwang_env.duwang_v0:env")
    pettingzoo.register("aec", "duwang/kingdom_war-v0", entry_point="duwang_env.kingdom_war_v0:env")
