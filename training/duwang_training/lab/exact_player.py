"""The player of a solved game, as plain data that a job can give and take."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from duwang_agents.players import players_of
from duwang_agents.strategy import Strategy, agent_for
from duwang_env.core.driver import Agent
from duwang_env.core.spec import GameSpec
from duwang_training.solver.cfr import measure, plan_of
from duwang_training.solver.policies import as_played, strategy_of
from duwang_training.solver.tree import Tree

_SLACK = 2e-4  # exploitability, as a share of the largest reward


@dataclass(frozen=True)
class Solution:
    """A `Strategy`'s keys, and the parts of its sparse table."""

    keys: np.ndarray
    odds: np.ndarray
    actions: np.ndarray
    starts: np.ndarray
    perfect: bool  # not if a player must know things that are in none of its observations

    def strategy(self, game: GameSpec) -> Strategy:
        shape = len(self.keys), len(game.action_names)
        odds = sparse.csr_array((self.odds, self.actions, self.starts), shape)
        return Strategy(game.changes(), self.keys, odds, _by_memory(game))

    def agent(self, game: GameSpec) -> Agent:
        return agent_for(self.strategy(game), game)


def _by_memory(game: GameSpec) -> bool:
    return players_of(game).strategy_agent() is None


def solution_of(tree: Tree, policies: list[np.ndarray]) -> Solution:
    table, perfect = strategy_of(tree, policies, _by_memory(tree.game)), True
    if table.by_memory:
        _, found = measure(tree, list(map(plan_of, tree.seats, policies)))
        lost = (sum(as_played(tree, table)[1]) - sum(found)) / 2
        perfect = bool(lost <= _SLACK * max(tree.stakes, default=1))
    return Solution(table.keys, table.odds.data, table.odds.indices, table.odds.indptr, perfect)
