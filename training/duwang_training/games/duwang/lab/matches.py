"""The jobs that play one seed's agent, and give back its figures."""

import dataclasses
import math
from typing import Any

import numpy as np

from duwang_agents import load
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.schedule import Schedule, each_seat
from duwang_training.arena.scoring import played_score, score
from duwang_training.games.duwang.figures import describe_play
from duwang_training.games.duwang.lab.choices import ChoiceCounts, describe_choices
from duwang_training.games.duwang.lab.example_games import ExampleGames
from duwang_training.lab.figures import RATING, SHARE, Figure, figures_in
from duwang_training.lab.game_lab import Network, agent_of
from duwang_training.stats.intervals import Estimate

RUNGS = ("random", "novice", "heuristic", "adept", "lab_agent")


def self_play(
    network: Network,
    game: GameSpec,
    seed: int,
    deals: int,
    mirrored: bool = True,
    examples: bool = False,
) -> dict[str, Any]:
    """Twice as many games as `deals`. Unless `mirrored`, each has cards of its own."""
    counts = ExampleGames() if examples else ChoiceCounts()
    agents = [agent_of(network, game) for _ in range(1 + mirrored)]
    schedule = Schedule(game, seed, each_seat(2) if mirrored else ((0, 0),) * 2, mirrored)
    result = score(game, schedule.play(agents, deals, counts))
    found: dict[str, Any] = {
        "first_player_win_rate": Figure(SHARE, result.first_player_win_rate),
        "truncation_rate": Figure(SHARE, result.truncation_rate),
        **figures_in(SHARE, describe_play(counts, game.rules)),
        **describe_choices(counts, game.rules),
    }
    if isinstance(counts, ExampleGames):
        found["games"] = counts.examples(game, seed, mirrored)
    return found


def skill(
    network: Network, novice: Network, adept: Network, game: GameSpec, seed: int, deals: int
) -> dict[str, Figure]:
    """Each rung against the one below. The longer the climb, the more skill outweighs luck."""
    agents = [load("random"), agent_of(novice, game), load("heuristic")]
    agents += [agent_of(adept, game), agent_of(network, game)]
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
    return figures_in(SHARE, rates, "skill") | {"rating_span": climb}
