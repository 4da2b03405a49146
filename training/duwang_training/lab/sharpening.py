"""Taking out the looseness that training leaves in a policy.

A move that is only rarely played is mostly a mistake that exploration kept alive. Dropping it keeps
the proportions of the rest, on which a bluff rests. Raising the odds to a power does not.
"""

from typing import Any

import numpy as np

from duwang_agents.sampling import PolicyAgent
from duwang_env.core.spec import GameSpec
from duwang_training.lab.networks import Network

MEASURING, LIKELIEST_ONLY = 0.1, 1.0  # shares of the likeliest move's probability


def is_open_with_chance(game: GameSpec) -> bool:
    """With nothing hidden, no move needs mixing. Without chance some mixing is kept even so, or
    each player would play one game over and over."""
    return game.perfect_information and game.has_chance


def sharpened(network: Any, cutoff: float = MEASURING) -> Network:
    return network | {"cutoff": cutoff}


def mixes(network: Any) -> bool:
    return network.get("cutoff") != LIKELIEST_ONLY


def without_rare_moves(agent: Any, game: GameSpec, cutoff: float) -> PolicyAgent:
    def policy(seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        odds = agent.probabilities(seen, masks)
        odds = np.where(odds >= cutoff * odds.max(axis=1, keepdims=True), odds, 0)
        return odds / odds.sum(axis=1, keepdims=True)

    return PolicyAgent(game, policy)
