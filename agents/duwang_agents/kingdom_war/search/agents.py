"""The agents that look ahead."""

import contextlib
import zlib
from collections.abc import Callable
from typing import cast

import numpy as np

from duwang_agents.checkpoints import Tensors
from duwang_agents.kingdom_war.agent import MoveAgent
from duwang_agents.kingdom_war.search.lines import Plan, policy_of
from duwang_agents.kingdom_war.search.lookahead import Lookahead
from duwang_agents.kingdom_war.search.novelty import Novelty
from duwang_agents.kingdom_war.search.simulation import BUDGET, Simulator
from duwang_agents.sampling import checked
from duwang_agents.search.agent import Search
from duwang_agents.search.guide import Guide
from duwang_agents.search.rollouts import Rollouts, needed
from duwang_env.core.driver import Resampler, Traits
from duwang_env.core.objects import ObjectBatch
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.definitions import Card
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.resampling import NoWorldError
from duwang_env.kingdom_war.spec import KingdomWarObject, KingdomWarSpec


def _worlds(resample: Resampler, row: int, seed: int) -> Callable[[int], Game]:
    def world(number: int) -> Game:
        batch = cast(ObjectBatch, resample(np.array([row]), seed, np.array([number])))
        return cast(KingdomWarObject, batch.objects[0]).game

    return world


class SimulatingAgent(MoveAgent):
    """The network, which tries out any move that involves new content before it makes it.

    Without `resample` it has no game to try moves in, and takes the network's own.
    """

    traits = Traits(trusted=True, simulates=True)

    def __init__(self, game: KingdomWarSpec, weights: Tensors) -> None:
        super().__init__(game, weights)
        self._novelty = Novelty(game.content, self.new_names)

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, resample: Resampler | None = None
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        actions = super().act(seen, masks)
        if resample is None:
            return actions
        simulator = Simulator(self._novelty, super().act, self.win_chances)
        for row in np.flatnonzero(self._novelty.involved(seen, masks)).tolist():
            # A seed from the observation keeps each game apart from how games are batched.
            worlds = _worlds(resample, row, zlib.crc32(seen[row].tobytes()))
            with faults.reporting(), contextlib.suppress(NoWorldError):
                actions[row] = simulator.move(worlds, seen[row], masks[row])
        return actions


def simulating(agent: MoveAgent) -> MoveAgent:
    """The same agent, if it was trained on all of its game's content."""
    is_new = Novelty(agent.game.content, agent.new_names)
    return SimulatingAgent(agent.game, agent.weights) if is_new else agent


class TurnSearch(Search):
    """It plays the likeliest moves out to the next turn, and the critic judges them.

    The guide plays every seat. `network` gives the critic, and the odds of the moves.
    """

    traits = Traits(trusted=True, resamples=True, simulates=True)
    BUDGET = VALUED_BUDGET = 96
    # Most of the gain is in moves that the network all but rules out.
    CANDIDATES, LEAST_ODDS = 6, 0.001  # of a move that is tried, against the likeliest one's
    WORLDS = 4  # at first
    # To replace the guide's move. A smaller lead may be only a quirk of the critic's.
    LEAD, MARGIN = 0.015, 0.5
    game: KingdomWarSpec
    guide: Guide

    def __init__(self, guide: Guide, network: MoveAgent, budget: int | None) -> None:
        super().__init__(network.game, guide, Rollouts(), budget)
        self._network, self._novelty = network, Novelty(self.game.content, network.new_names)
        layout = layout_of(self.game.content)
        self._drafting = [layout.at["question"][each] for each in ("draft_main", "draft_deputy")]
        # Cards of one kind make one move.
        alike = [e.kind.name if isinstance(e, Card) else e for e in layout.options]
        self._move_of = np.array([alike.index(each) for each in alike])

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        resample, actions = needed(self._resample), self.guide.moves(seen, masks, uniforms)
        is_new, priors = self._novelty.involved(seen, masks), self._network.priors(seen, masks)
        seeds = (uniforms * 2**53).astype(np.int64).tolist()
        # In the draft, the luck of the others' kingdoms would drown any difference.
        for row in np.flatnonzero(~seen[:, self._drafting].any(axis=1)).tolist():
            seed = seeds[row]
            worlds, policy = _worlds(resample, row, seed), policy_of(self.guide, seed)
            with faults.reporting(), contextlib.suppress(NoWorldError):
                if is_new[row]:
                    budget = max(self.budget, BUDGET)
                    simulator = Simulator(self._novelty, policy, self._network.win_chances, budget)
                    actions[row] = simulator.move(worlds, seen[row], masks[row])
                elif len(moves := self._candidates(actions[row], priors[row])) > 1:
                    look = Lookahead(worlds, policy, self._network.win_chances, lambda _: False)
                    actions[row] = self._best(look, moves)
        return actions

    def _candidates(self, usual: int, priors: np.ndarray) -> list[int]:
        """The guide's action, and then the likeliest action of each other likely move."""
        odds = np.bincount(self._move_of, priors)
        likely = np.argsort(-odds, kind="stable")[: self.CANDIDATES]
        likely = likely[odds[likely] >= self.LEAST_ODDS * odds.max()]
        others = likely[likely != self._move_of[usual]][: max(self.budget // self.WORLDS - 1, 1)]
        return [usual, *(int(((self._move_of == each) * priors).argmax()) for each in others)]

    def _best(self, look: Lookahead, actions: list[int]) -> int:
        plans: list[Plan] = [(look.world(0)._name(each),) for each in actions]
        best = look.race(
            plans,
            look.turn + 1,
            self.budget,
            margin=self.MARGIN,
            lead=self.LEAD,
            worlds=self.WORLDS,
        )
        return actions[plans.index(best)]
