"""Card games as reinforcement-learning environments. Importing registers them by name."""

import gymnasium
import pettingzoo

from duwang_env import duwang_v0, kingdom_war_v0
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.extras import MissingExtraError
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.plugin import Plugin
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec
from duwang_env.core.turn_based.game import TurnBasedGame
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
    "TurnBasedGame",
    "__version__",
    "check_game",
    "duwang_v0",
    "kingdom_war_v0",
    "load_game",
]

for _id in ("OneSeat-v0", "Duwang-v0"):  # the default game is Duwang
    gymnasium.register(
        _id,
        entry_point="duwang_env.gymnasium_ids:one_seat",
        vector_entry_point="duwang_env.gymnasium_ids:vector",
    )
# With no vector entry point, `make_vec` takes `vector_kwargs` and `wrappers` for it.
gymnasium.register("KingdomWar-v0", "duwang_env.kingdom_war.spec:KingdomWarSeatEnv")
if hasattr(pettingzoo, "register"):  # older releases have no registry
    pettingzoo.register("aec", "duwang/duwang-v0", entry_point="duwang_env.duwang_v0:env")
    pettingzoo.register("aec", "duwang/kingdom_war-v0", entry_point="duwang_env.kingdom_war_v0:env")
