"""Search by determinization. It starts from the observation alone, so it cannot cheat.

A determinization is a full game state, with the hidden cards dealt at random. Each candidate move
is tried in the same ones, and a policy that sees only its own view plays them on. So no plan
depends on a card that its player could not have known.
"""

from typing import NamedTuple

import numpy as np

from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.heuristic.choices import roll_out
from duwang_agents.duwang.heuristic.planning import MAX_DEPTH, PLAN_STEP
from duwang_agents.duwang.network.moves import MOVE_OF, MOVES, actions_for, ways_to_move
from duwang_agents.network import NetworkAgent
from duwang_agents.sampling import SeededAgent, pick
from duwang_env.core.driver import Traits
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.game_batch import DuwangBatch, after_moves
from duwang_env.duwang.rules import checked_rules, packed
from duwang_env.duwang.spec import DuwangSpec


class _Rollouts(NamedTuple):
    """Each candidate move, played in each determinization. Rows are grouped by candidate."""

    batch: DuwangBatch
    me: int
    turn: int
    samples: int  # determinizations for each candidate
    random: np.random.Generator


class Search(SeededAgent):
    def __init__(self, budget: int) -> None:
        super().__init__(DuwangSpec())
        self._budget, self._rules = budget, self.game.rules

    def reset(self, rules: object, seed: int | None) -> None:
        self._rules = checked_rules(rules)
        super().reset(rules, seed)

    def _start_rollouts(self, seen: np.ndarray, actions: np.ndarray, uniform: float) -> _Rollouts:
        key, count = int(uniform * 2**53), max(self._budget // len(actions), 2)
        games = np.zeros(len(actions), np.int64)
        batch, root = after_moves(self._rules, seen[None], games, actions, count, key)
        me, turn = int(root[0]["mover"]), int(root[0]["turns_played"])
        return _Rollouts(batch, me, turn, count, np.random.default_rng(key))


class RolloutSearch(Search):
    """The heuristic, overruled when rollouts clearly favour another move."""

    traits = Traits(trusted=True, luck_by_id=True)
    TURNS = 4  # how far a rollout looks
    CARD_VALUE, WIN_VALUE = 0.25, 10  # in HP
    MARGIN = 1.0  # standard errors by which another move must lead

    def __init__(self, budget: int = 1000) -> None:
        self._heuristic = HeuristicAgent()
        super().__init__(budget)

    def reset(self, rules: object, seed: int | None) -> None:
        super().reset(rules, seed)
        self._heuristic.reset(rules, seed)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        choices = self._heuristic.act(seen, masks)
        for row, ways in enumerate(ways_to_move(masks)):
            moves = np.flatnonzero(ways)
            if len(moves) > 1:
                actions = actions_for(moves, masks[row : row + 1].repeat(len(moves), axis=0))
                values = self._values(self._start_rollouts(seen[row], actions, uniforms[row]))
                leads = values - values[moves == MOVE_OF[choices[row]]]
                margin = self.MARGIN * leads.std(axis=1, ddof=1) / np.sqrt(leads.shape[1])
                if (lower_bounds := leads.mean(axis=1) - margin).max() > 0:
                    choices[row] = actions[lower_bounds.argmax()]
        return choices

    def _values(self, rollouts: _Rollouts) -> np.ndarray:
        batch, me = rollouts.batch, rollouts.me
        until = np.full(len(batch.rows), rollouts.turn + self.TURNS)
        scratch = np.empty(1, VIEW), np.empty(MAX_DEPTH, PLAN_STEP)
        roll_out(batch.states, packed(self._rules), batch.logs, until, *scratch)
        cards = np.minimum(np.bitwise_count(batch.states["hand"]), self._rules.trim_to)
        score = batch.states["hp"] + self.CARD_VALUE * cards * ~batch.over[:, None]
        values = score[:, me] - score[:, 1 - me] + self.WIN_VALUE * batch.returns(batch.rows)[:, me]
        return values.reshape(-1, rollouts.samples)


class GuidedSearch(Search):
    """The network's policy, tilted towards the moves that do well when it plays both seats."""

    traits = Traits(trusted=True, luck_by_id=True)
    TURNS = 2
    CANDIDATES, LEAST_LIKELY = 4, 0.002
    TEMPERATURE = 0.01  # a lead of this much in value multiplies a move's odds by e

    def __init__(self, network: NetworkAgent, budget: int = 256) -> None:
        self._network = network
        super().__init__(budget)

    def reset(self, rules: object, seed: int | None) -> None:
        super().reset(rules, seed)
        self._network.reset(rules, seed)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        choices = np.empty(len(seen), np.int64)
        for row, policy in enumerate(self._network.probabilities(seen, masks)):
            priors = np.bincount(MOVE_OF, policy, MOVES)
            moves = np.argsort(-priors, kind="stable")[: self.CANDIDATES]
            moves = moves[priors[moves] >= self.LEAST_LIKELY]
            actions = actions_for(moves, masks[row : row + 1].repeat(len(moves), axis=0))
            choices[row] = actions[0]
            if len(moves) > 1:
                rollouts = self._start_rollouts(seen[row], actions, uniforms[row])
                values = self._values(rollouts)
                odds = priors[moves] * np.exp((values - values.max()) / self.TEMPERATURE)
                choices[row] = rollouts.random.choice(actions, p=odds / odds.sum())
        return choices

    def _values(self, rollouts: _Rollouts) -> np.ndarray:
        batch, rows = rollouts.batch, rollouts.batch.rows
        states, until = batch.states, rollouts.turn + self.TURNS
        while len(rows := rows[((states["turns_played"] < until) & ~batch.over)[rows]]):
            # Common random numbers, so that candidates differ by the move alone.
            uniforms = rollouts.random.random(rollouts.samples)[rows % rollouts.samples]
            batch.play(rows, pick(self._network.probabilities(*batch.observe(rows)), uniforms))
        values = batch.returns(batch.rows)[:, rollouts.me].astype(np.float32)
        unfinished = np.flatnonzero(~batch.over)
        signs = np.where(states["mover"][unfinished] == rollouts.me, 1, -1)
        values[unfinished] = signs * self._network.value(batch.observe(unfinished)[0])
        return values.reshape(-1, rollouts.samples).mean(axis=1)
