"""The jobs that play one seed's agents, and give back its figures."""

import dataclasses
import math
from typing import Any

import numpy as np

from duwang_agents import Agent, load
from duwang_agents.duwang.network.agent import NetworkAgent
from duwang_env import load_game
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules
from duwang_training.arena.scoring import Score, played_score
from duwang_training.games.duwang.figures import describe_play
from duwang_training.games.duwang.restrictions import RESTRICTIONS, RestrictedAgent
from duwang_training.lab.habits import Habits, describe_habits
from duwang_training.lab.retraining import Network
from duwang_training.stats.intervals import Estimate

RUNGS = ("random", "novice", "heuristic", "adept", "lab_agent")


def _agent(network: Network) -> NetworkAgent:
    return NetworkAgent(network["weights"])


def _score(agents: list[Agent], rules: Rules, seed: int, deals: int, watcher: Any = None) -> Score:
    return played_score(load_game(rules=rules), agents, seed, deals, watcher)


def self_play(network: Network, rules: Rules, seed: int, deals: int) -> dict[str, Any]:
    habits = Habits()
    result = _score([_agent(network), _agent(network)], rules, seed, deals, habits)
    return {
        "first_player_win_rate": result.first_player_win_rate,
        "truncation_rate": result.truncation_rate,
        **dataclasses.asdict(describe_play(habits, rules)),
        **describe_habits(habits, rules),
    }


def cost(
    sides: Network | list[Network], rules: Rules, seed: int, deals: int, bar: str, when: str
) -> dict[str, Any]:
    """How far below a half the barred side falls. One network may play both sides."""
    free, restricted = sides if isinstance(sides, list) else (sides, sides)
    barred = RestrictedAgent(_agent(restricted), RESTRICTIONS[bar])
    result = _score([barred, _agent(free)], rules, seed, deals)
    rate = result.win_rate
    lost = Estimate(0.5 - rate.value, 0.5 - rate.high, 0.5 - rate.low)
    counts = {"narrowed": barred.applied, "lifted": barred.lifted, "games": result.games}
    return {
        "cost": {bar: {when: lost}},
        "truncated": {bar: {when: result.truncation_rate}},
        "counts": {bar: {when: counts}},
    }


def strength(
    network: Network, start: Network, rules: Rules, seed: int, deals: int
) -> dict[str, Any]:
    opponents = {"heuristic": load("heuristic"), "start": _agent(start)}
    return {
        "strength": {
            name: _score([_agent(network), other], rules, derive(seed, name), deals).win_rate
            for name, other in opponents.items()
        }
    }


def skill(
    network: Network, novice: Network, adept: Network, rules: Rules, seed: int, deals: int
) -> dict[str, Any]:
    """Each rung against the one below. The longer the climb, the more skill outweighs luck."""
    agents = [load("random"), _agent(novice), load("heuristic"), _agent(adept), _agent(network)]
    rates = {
        name: _score([agents[at], agents[at - 1]], rules, derive(seed, name), deals).win_rate
        for at, name in enumerate(RUNGS)
        if at
    }
    edge = 1 / (4 * deals)  # keeps a sweep finite
    odds = np.clip([dataclasses.astuple(rate) for rate in rates.values()], edge, 1 - edge)
    value, low, high = (400 * np.log10(odds / (1 - odds))).T
    span = float(value.sum())
    reaches = math.hypot(*(value - low)), math.hypot(*(high - value))
    return {"skill": rates, "rating_span": Estimate(span, span - reaches[0], span + reaches[1])}
