"""Kingdom War, version 0 of its rules, observation and actions."""

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.kingdom_war import effects
from duwang_env.kingdom_war.aec import env
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import (
    Card,
    CardKind,
    CommandEffect,
    Conversion,
    Skill,
    Use,
    skill,
)
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.factions import Member, big_factions, faction_of
from duwang_env.kingdom_war.formations import cavalry, lone_soldier, queues, sieges
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.playthrough import Outcome
from duwang_env.kingdom_war.position import Position
from duwang_env.kingdom_war.records import Replay, replay
from duwang_env.kingdom_war.views import View

__all__ = [
    "Card",
    "CardKind",
    "CommandEffect",
    "Content",
    "Conversion",
    "Event",
    "Game",
    "IllegalMoveError",
    "InputError",
    "Member",
    "Options",
    "Outcome",
    "Position",
    "Replay",
    "Seat",
    "Skill",
    "Use",
    "View",
    "big_factions",
    "cavalry",
    "effects",
    "env",
    "faction_of",
    "lone_soldier",
    "queues",
    "replay",
    "sieges",
    "skill",
]
