"""Duwang, version 0 of its rules, observation and actions."""

from types import MappingProxyType
from typing import Any

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.extras import require
from duwang_env.duwang.aec import env
from duwang_env.duwang.batch import Step, batch
from duwang_env.duwang.engine.layout import SLICES as _SLICES
from duwang_env.duwang.game import Game, Outcome
from duwang_env.duwang.notation import ACTION_NAMES, DECISIONS
from duwang_env.duwang.records import Replay, replay
from duwang_env.duwang.rules import Rules, RulesLike, checked_rules
from duwang_env.duwang.views import Event, View

OBSERVATION_SLICES = MappingProxyType(_SLICES)

__all__ = [
    "ACTION_NAMES",
    "DECISIONS",
    "OBSERVATION_SLICES",
    "Event",
    "Game",
    "IllegalMoveError",
    "InputError",
    "Outcome",
    "Replay",
    "Rules",
    "Step",
    "View",
    "batch",
    "env",
    "openspiel",
    "replay",
]


def openspiel(rules: RulesLike = None) -> Any:
    """Duwang as a `pyspiel.Game`. From then on, `pyspiel.load_game("python_duwang")` works too.

    Args:
        rules: `Rules`, or a dict of changes from the defaults.

    Returns:
        The game, in which every draw is a chance node.

    Example:
        >>> openspiel({"start_hp": 5}).new_initial_state().is_chance_node()
        True
    """
    require("openspiel")
    import pyspiel

    from duwang_env.duwang.openspiel import NAME, parameters

    return pyspiel.load_game(NAME, parameters(checked_rules(rules)))
