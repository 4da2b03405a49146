"""Search by sampled worlds. It starts from the observation alone, so it cannot cheat.

Each candidate move is tried in the same worlds, which are then played on by a policy that sees
only its own view. So no plan depends on a card that its player could not have known.
"""

from typing import NamedTuple

import numpy as np

from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.heuristic.planning import MAX_DEPTH, PLAN_STEP
from duwang_agents.duwang.heuristic.rollouts import roll_out
from duwang_agents.duwang.network.agent import NetworkAgent
from duwang_agents.duwang.network.features import MOVE_OF, MOVES, actions_for, ways_to_move
from duwang_agents.duwang.seeded import SeededAgent
from duwang_agents.sampling import pick
from duwang_env.duwang.engine.chance import streams
from duwang_env.duwang.engine.layout import VIEW
from duwang_env.duwang.game_batch import DuwangBatch, determinize
from duwang_env.duwang.rules import Rules, packed


class _Trials(NamedTuple):
    """Each candidate already played in each world. Rows go candidate by candidate."""

    batch: DuwangBatch
    me: int
    turn: int
    worlds: int
    random: np.random.Generator


class _Search(SeededAgent):
    def __init__(self, budget: int) -> None:
        super().__init__(None)
        self._budget = budget

    def _try(self, seen: np.ndarray, actions: np.ndarray, luck: float) -> _Trials:
        key, count = int(luck * 2**53), max(self._budget // len(actions), 2)
        worlds = DuwangBatch(count, self._rules)
        worlds.states["stream"] = streams(key, worlds.rows)
        determinize(worlds.states, self._rules, seen[None])
        batch = DuwangBatch(count * len(actions), self._rules)
        batch.states.view(np.uint8)[:] = np.tile(worlds.states.view(np.uint8), len(actions))
        batch.play(batch.rows, actions.repeat(count))
        root = worlds.states[0]
        me, turn = int(root["mover"]), int(root["turns_played"])
        return _Trials(batch, me, turn, count, np.random.default_rng(key))


class RolloutSearch(_Search):
    """The heuristic, overruled when rollouts clearly favour another move."""

    TURNS = 4  # how far a rollout looks
    CARD_WORTH, WIN_WORTH = 0.25, 10  # in HP
    DOUBT = 1.0  # standard errors by which another move must lead

    def __init__(self, budget: int = 1000) -> None:
        self._heuristic = HeuristicAgent()
        super().__init__(budget)

    def reset(self, rules: Rules, seed: int | None) -> None:
        super().reset(rules, seed)
        self._heuristic.reset(rules, seed)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        choices = self._heuristic.act(seen, masks)
        for row, ways in enumerate(ways_to_move(masks)):
            moves = np.flatnonzero(ways)
            if len(moves) > 1:
                actions = actions_for(moves, masks[row : row + 1].repeat(len(moves), axis=0))
                worth = self._worth(self._try(seen[row], actions, luck[row]))
                leads = worth - worth[moves == MOVE_OF[choices[row]]]
                doubt = self.DOUBT * leads.std(axis=1, ddof=1) / np.sqrt(leads.shape[1])
                if (sure_leads := leads.mean(axis=1) - doubt).max() > 0:
                    choices[row] = actions[sure_leads.argmax()]
        return choices

    def _worth(self, trials: _Trials) -> np.ndarray:
        batch, me = trials.batch, trials.me
        until = np.full(len(batch.rows), trials.turn + self.TURNS)
        scratch = np.empty(1, VIEW), np.empty(MAX_DEPTH, PLAN_STEP)
        roll_out(batch.states, packed(self._rules), batch.logs, until, *scratch)
        cards = np.minimum(np.bitwise_count(batch.states["hand"]), self._rules.trim_to)
        standing = batch.states["hp"] + self.CARD_WORTH * cards * ~batch.over[:, None]
        worth = standing[:, me] - standing[:, 1 - me] + self.WIN_WORTH * batch.rewards(me)
        return worth.reshape(-1, trials.worlds)


class GuidedSearch(_Search):
    """The network's policy, tilted towards the moves that do well when it plays both seats."""

    TURNS = 2
    CANDIDATES, LEAST_LIKELY = 4, 0.002
    TEMPERATURE = 0.01  # a lead of this much in value multiplies a move's odds by e

    def __init__(self, network: NetworkAgent, budget: int = 256) -> None:
        self._network = network
        super().__init__(budget)

    def reset(self, rules: Rules, seed: int | None) -> None:
        super().reset(rules, seed)
        self._network.reset(rules, seed)

    def _choose(self, seen: np.ndarray, masks: np.ndarray, luck: np.ndarray) -> np.ndarray:
        choices = np.empty(len(seen), np.int64)
        for row, policy in enumerate(self._network.probabilities(seen, masks)):
            priors = np.bincount(MOVE_OF, policy, MOVES)
            moves = np.argsort(-priors, kind="stable")[: self.CANDIDATES]
            moves = moves[priors[moves] >= self.LEAST_LIKELY]
            actions = actions_for(moves, masks[row : row + 1].repeat(len(moves), axis=0))
            choices[row] = actions[0]
            if len(moves) > 1:
                trials = self._try(seen[row], actions, luck[row])
                values = self._values(trials)
                odds = priors[moves] * np.exp((values - values.max()) / self.TEMPERATURE)
                choices[row] = trials.random.choice(actions, p=odds / odds.sum())
        return choices

    def _values(self, trials: _Trials) -> np.ndarray:
        batch, rows = trials.batch, trials.batch.rows
        states, until = batch.states, trials.turn + self.TURNS
        while len(rows := rows[((states["turns_played"] < until) & ~batch.over)[rows]]):
            # The same luck for every candidate in a world, so that they differ by the move alone.
            luck = trials.random.random(trials.worlds)[rows % trials.worlds]
            batch.play(rows, pick(self._network.probabilities(*batch.observe(rows)), luck))
        values = batch.rewards(trials.me).astype(np.float32)
        going = np.flatnonzero(~batch.over)
        signs = np.where(states["mover"][going] == trials.me, 1, -1)
        values[going] = signs * self._network.value(batch.observe(going)[0])
        return values.reshape(-1, trials.worlds).mean(axis=1)
