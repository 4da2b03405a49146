"""Duwang, version 0 of its rules, observation and actions."""

from types import MappingProxyType

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.duwang.adapters import openspiel
from duwang_env.duwang.aec import env
from duwang_env.duwang.batch import Step, batch
from duwang_env.duwang.engine.layout import SLICES as _SLICES
from duwang_env.duwang.engine.state import Decision as _Decision
from duwang_env.duwang.game import Game, Outcome
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.records import Replay, replay
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.views import Event, View

OBSERVATION_SLICES = MappingProxyType(_SLICES)
DECISIONS = tuple(decision.name.lower() for decision in _Decision)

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
