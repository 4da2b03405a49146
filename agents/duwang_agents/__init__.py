"""Players for any game. Only an SB3 model needs torch."""

from duwang_agents.loading import load
from duwang_agents.network import Architecture
from duwang_agents.players import Players
from duwang_env.core.driver import Agent, Traits

__all__ = ["Agent", "Architecture", "Players", "Traits", "load"]
