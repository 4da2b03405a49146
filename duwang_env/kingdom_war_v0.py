"""Kingdom War, version 0 of its rules, observation and actions."""

from duwang_env.kingdom_war import effects
from duwang_env.kingdom_war.aec import env
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import CardKind, Conversion, Skill
from duwang_env.kingdom_war.factions import Member, big_factions, faction_of
from duwang_env.kingdom_war.formations import cavalry, lone_soldier, queues, sieges
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.records import replay

__all__ = [
    "CardKind",
    "Content",
    "Conversion",
    "Game",
    "Member",
    "Options",
    "Skill",
    "big_factions",
    "cavalry",
    "effects",
    "env",
    "faction_of",
    "lone_soldier",
    "queues",
    "replay",
    "sieges",
]
