"""Skill against luck: each of a ladder of agents plays the one below it."""

import dataclasses
import math

import numpy as np

from duwang_agents import load
from duwang_agents.loading import checkpoint_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.scoring import played_score
from duwang_training.games.duwang.lab.samples import agent_of
from duwang_training.lab.figures import RATING, SHARE, Figure, figures_in
from duwang_training.lab.measured import Reading
from duwang_training.lab.players import Network, network_of
from duwang_training.stats.intervals import Estimate

RUNGS = ("random", "novice", "heuristic", "adept", "lab_agent")


def ladder(player: Network, game: GameSpec, seed: int, deals: int) -> Reading:
    """The longer the climb, the more skill outweighs luck."""
    novice, adept = (network_of(checkpoint_of(name, game)) for name in ("novice", "adept"))
    agents = [load("random"), agent_of(novice, game), load("heuristic")]
    agents += [agent_of(adept, game), agent_of(player, game)]
    rates = {
        name: played_score(game, [agents[at], agents[at - 1]], derive(seed, name), deals).win_rate
        for at, name in enumerate(RUNGS)
        if at
    }
    edge = 1 / (4 * deals)  # keeps a clean sweep finite
    odds = np.clip([dataclasses.astuple(rate) for rate in rates.values()], edge, 1 - edge)
    value, low, high = (400 * np.log10(odds / (1 - odds))).T
    span, below, above = float(value.sum()), math.hypot(*(value - low)), math.hypot(*(high - value))
    climb = Figure(RATING, Estimate(span, span - below, span + above))
    return Reading(figures_in(SHARE, rates, "skill") | {"rating_span": climb})
