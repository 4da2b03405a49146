"""What Duwang adds to search: worlds from the observation alone, a horizon, a value for the
heuristic, and the actions that are the same move."""

import numpy as np

from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.heuristic.choices import roll_out
from duwang_agents.duwang.heuristic.planning import MAX_DEPTH, PLAN_STEP
from duwang_agents.duwang.network.moves import MOVE_OF, MOVES, actions_for
from duwang_agents.search.flat import FlatSearch, GuidedSearch, RolloutSearch
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Decision, Horizon, Rollouts, Trials
from duwang_env.core.driver import Traits
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.game_batch import DuwangBatch, after_moves
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.spec import DuwangSpec


class DuwangRollouts(Rollouts):
    TURNS = 2  # the horizon, if there is a value
    rules = Rules()

    def start(self, decision: Decision, actions: np.ndarray, samples: int) -> Trials[DuwangBatch]:
        seen, games, key = decision.seen[None], np.zeros(len(actions), np.int64), decision.key
        worlds, (root,) = after_moves(self.rules, seen, games, actions, samples, key)
        rows, random = worlds.rows.reshape(-1, samples), np.random.default_rng(key)
        return Trials(worlds, rows, int(root["mover"]), random, int(root["turns_played"]))

    def _horizon(self, trials: Trials[DuwangBatch]) -> Horizon:
        games, until = trials.worlds.states, trials.turn + self.TURNS if self._value else np.inf

        def going(rows: np.ndarray) -> np.ndarray:
            # It ends at the seat's own move, since the opponent's value is blind to its hand.
            is_short = (games["turns_played"] < until) | (games["mover"] != trials.seat)
            return rows[(is_short & ~trials.worlds.over)[rows]]

        return going


class HeuristicRollouts(DuwangRollouts):
    """The heuristic plays both seats, in compiled code."""

    TURNS = 4
    CARD_VALUE, WIN_VALUE = 0.25, 10  # in HP

    def play(self, trials: Trials[DuwangBatch]) -> None:
        worlds, until = trials.worlds, np.full(trials.rows.size, trials.turn + self.TURNS)
        scratch = np.empty(1, VIEW), np.empty(MAX_DEPTH, PLAN_STEP)
        roll_out(worlds.states, worlds.packed, worlds.logs, until, *scratch)

    def _judge(self, trials: Trials[DuwangBatch]) -> np.ndarray:
        worlds, seat = trials.worlds, trials.seat
        cards = np.minimum(np.bitwise_count(worlds.states["hand"]), self.rules.trim_to)
        score = worlds.states["hp"] + self.CARD_VALUE * cards * ~worlds.over[:, None]
        wins = worlds.returns(worlds.rows)[:, seat]
        return score[:, seat] - score[:, 1 - seat] + self.WIN_VALUE * wins


class _DuwangSearch(FlatSearch):
    rollouts: DuwangRollouts

    def reset(self, rules: object, seed: int | None) -> None:
        self.rollouts.rules = checked_rules(rules)
        super().reset(rules, seed)

    def _distinct(self, mask: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        moves = np.flatnonzero(np.bincount(MOVE_OF, mask))
        actions = actions_for(moves, mask[None].repeat(len(moves), axis=0))
        return actions, np.bincount(MOVE_OF, weights, MOVES)[moves]


class DuwangRolloutSearch(_DuwangSearch, RolloutSearch):
    traits = Traits(trusted=True, luck_by_id=True)
    MARGIN = 1.0

    def _candidates(self, actions: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return actions, usual


class DuwangGuidedSearch(_DuwangSearch, GuidedSearch):
    traits = Traits(trusted=True, luck_by_id=True)
    CANDIDATES, LEAST_LIKELY = 5, 1e-4

    def _temperature(self, values: np.ndarray) -> float:
        """It follows the means' standard error, so more playouts outweigh more of the guide."""
        return 0.002 + 0.3 * float((values - values.mean(axis=0)).std()) / values.shape[1] ** 0.5


def duwang_search(game: DuwangSpec, guide: Guide | None, budget: int | None) -> FlatSearch:
    """With no guide, it is the heuristic's."""
    guide = guide or Guide(HeuristicAgent(), game)
    is_heuristic = type(guide.agent) is HeuristicAgent
    rollouts = HeuristicRollouts() if is_heuristic else DuwangRollouts.by(guide, game)
    kind = DuwangGuidedSearch if guide.has_value else DuwangRolloutSearch
    return kind(game, guide, rollouts, budget)
