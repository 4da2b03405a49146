"""What Gymnasium calls to make one seat of a game that is given by name."""

from typing import Any

from duwang_env.core.one_seat import OneSeatEnv
from duwang_env.core.vector import OneSeatVectorEnv
from duwang_env.registry import DEFAULT, GameLike, load_game


def one_seat(
    game: GameLike = DEFAULT, rules: Any = None, content: Any = None, **settings: Any
) -> OneSeatEnv:
    return OneSeatEnv(load_game(game, rules=rules, content=content), **settings)


one_seat.metadata = OneSeatEnv.metadata  # type: ignore[attr-defined]  # `make` reads the modes here


def vector(
    game: GameLike = DEFAULT, rules: Any = None, content: Any = None, **settings: Any
) -> OneSeatVectorEnv:
    return OneSeatVectorEnv(load_game(game, rules=rules, content=content), **settings)
