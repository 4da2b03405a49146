"""Which responder to try beside the network, and how the budget is then shared."""

from typing import NamedTuple

import numpy as np

from duwang_agents.sampling import pick_evenly
from duwang_env.core.driver import AgentDriver
from duwang_training.responders.budget import Budget
from duwang_training.responders.practice import Practice
from duwang_training.responders.search import SLOWDOWN
from duwang_training.responders.table import history_keys

FEWEST_SEARCHED = 250  # deals to score, for a search to be worth its share
_ENOUGH_TURNS, _LARGEST_SHARE = 8000, 0.005  # a batch that has either is the survey's last


class Shares(NamedTuple):
    network: float
    second: float  # for the second responder to learn
    trials: tuple[float, ...]  # to try each responder

    @property
    def scoring(self) -> float:
        return 1 - self.network - self.second - sum(self.trials)


SHARES = {
    "table": Shares(0.2, 0.45, (0.04, 0.04)),
    "search": Shares(0.2, 0.08, (0.02, 0.12)),
    None: Shares(0.8, 0, (0.01,)),  # whose one trial only finds how fast it plays
}


def survey(target: AgentDriver, whole: Budget, seed: int) -> tuple[str | None, float]:
    """Play at random against the target. It gives the second responder that suits the game and
    the budget, if any, and about how many moves a match makes for each deal."""
    game, random, deals = target.game, np.random.default_rng(seed), 1
    while True:
        budget, practice = whole.part(1), Practice(target, deals, seed + deals)
        situations = _count_situations(practice, random)
        moves = max(practice.turns_taken, deals) * game.seats
        spent = budget.spent(moves)
        # The first batch may have waited for a compiler.
        if deals > 1 and (moves >= _ENOUGH_TURNS * game.seats or spent > _LARGEST_SHARE):
            break
        deals *= 4
    if situations < practice.turns_taken / 2:
        return "table", moves / deals
    searched = deals / spent / SLOWDOWN * SHARES["search"].scoring
    return "search" if game.can_resample and searched >= FEWEST_SEARCHED else None, moves / deals


def _count_situations(practice: Practice, random: np.random.Generator) -> int:
    """The different histories that the responder meets in a batch of random moves."""
    latest, met = np.zeros(len(practice.rows), np.uint64), set[int]()
    for rows in practice.turns():
        seen, masks = practice.batch.observe(rows)
        latest[rows] = history_keys(latest[rows], seen, masks)
        met.update(latest[rows].tolist())
        practice.batch.play(rows, pick_evenly(masks != 0, random.random(len(rows))))
    return len(met)
