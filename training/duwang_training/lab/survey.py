"""A few games of random moves, which show what a game counts and pays, and how slow it is."""

import math
import time
from dataclasses import dataclass

import numpy as np

from duwang_env.core.spec import GameSpec, random_decisions

_FIRST_GAMES, _AT_ONCE, _MOST_GAMES = 4, 16, 256
_ENOUGH_DECISIONS, _ENOUGH_SECONDS = 4000, 3
# For one decision of training in a small game: the game's own work, the network's, and that for
# each number in an observation or a mask.
_USUAL_GAME_SECONDS, _NETWORK_SECONDS, _SECONDS_A_NUMBER = 15e-6, 25e-6, 6e-8
_MOST_SLOWNESS = 64


@dataclass(frozen=True)
class Survey:
    counters: list[str]
    decisions: float  # in a game
    mean_reward: float  # of a seat
    by_reward: bool  # whether its rewards say more than who won
    slowness: int  # a power of 2: how many times as long as usual a decision takes to learn from


def survey(game: GameSpec) -> Survey:
    batch = game.batch(_AT_ONCE)
    random, counters = np.random.default_rng(0), dict[str, None]()
    returns, decisions, seconds = list[np.ndarray](), 0, list[float]()
    while decisions < _ENOUGH_DECISIONS and len(returns) < _MOST_GAMES:
        if _usual(seconds) * decisions > _ENOUGH_SECONDS:
            break
        every = np.arange(_AT_ONCE if returns else _FIRST_GAMES)
        batch.deal(every, 0, every + len(returns))
        began = time.thread_time()
        for rows, *_ in random_decisions(batch, every, random):
            seconds += [(time.thread_time() - began) / len(rows)] * len(rows)
            decisions, began = decisions + len(rows), time.thread_time()
        returns += list(batch.returns(every))
        counters |= {name: None for counts in batch.counts(every) for name in counts}
    return Survey(
        counters=sorted(counters),
        decisions=max(decisions / len(returns), 1),
        mean_reward=float(np.mean(returns)),
        by_reward=game.cooperative or game.seats == 1 or _varies(game, np.array(returns)),
        slowness=_slowness(game, _usual(seconds)),
    )


def _usual(seconds: list[float]) -> float:
    """Their mean, but for the longest tenth, which may include imports and compiling."""
    kept = sorted(seconds)[: math.ceil(0.9 * len(seconds))]
    return sum(kept) / max(len(kept), 1)


def _varies(game: GameSpec, returns: np.ndarray) -> bool:
    """Whether one win, or one loss, may pay more than another."""
    wins = game.wins(returns)
    losses = ~wins & wins.any(axis=1, keepdims=True)
    return any(len(np.unique(returns[each].round(6))) > 1 for each in (wins, losses))


def _slowness(game: GameSpec, seconds: float) -> int:
    """Rounded far down, so that the clock seldom changes what a seed gives."""
    numbers = math.prod(game.observation_space.shape) + len(game.action_names)
    cost = seconds + _NETWORK_SECONDS + _SECONDS_A_NUMBER * numbers
    doublings = math.floor(math.log2(cost / (_USUAL_GAME_SECONDS + _NETWORK_SECONDS)))
    return min(2 ** max(doublings, 0), _MOST_SLOWNESS)
