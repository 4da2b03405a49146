"""Players for Duwang. None of them needs torch."""

from duwang_agents.loading import load
from duwang_env.duwang.seating import Agent

__all__ = ["Agent", "load"]
