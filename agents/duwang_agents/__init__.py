"""Players for both games. Only an SB3 model needs torch."""

from duwang_agents.loading import load
from duwang_env.duwang.seating import Agent

__all__ = ["Agent", "load"]
