"""Answering a question that involves new content, by trying each answer."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from duwang_agents.kingdom_war.search.lines import Plan, Policy
from duwang_agents.kingdom_war.search.lookahead import AS_USUAL, Critic, Lookahead, first_worlds
from duwang_agents.kingdom_war.search.novelty import Novelty, passing
from duwang_env.kingdom_war.definitions import Card
from duwang_env.kingdom_war.engine.asking import PASS
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.game import Game

BUDGET = 32  # playouts for a move, though every plan gets two
_TURN_WORLDS = 4  # at first, if the rest of a turn adds its luck
# A round is long and its luck is large, so it is for few plans, and the policy's has a start.
_ROUND_PLANS, _ROUND_WORLDS, _ROUND_MARGIN = 6, 4, 1.0
_MAX_HP_ODDS = 0.08  # in the log odds of winning, which is about a third of a point of HP


def distinct(options: Iterable[object]) -> list[str]:
    """By name, with the last card of each kind and suit."""
    alike = {(e.kind.name, e.suit) if isinstance(e, Card) else e: str(e) for e in options}
    return list(alike.values())


def _minding_max_hp(critic: Critic, mover: Seat) -> Critic:
    """No shipped content changes a greatest HP, so the critic has learned no price."""
    seats = mover.table.seats
    sides = np.array([1 if mover.is_ally(each) else -1 / 2 for each in seats])
    before = [each.max_hp for each in seats]

    def chances(games: Sequence[Game]) -> np.ndarray:
        found = critic(games)
        gained = np.subtract([[s.max_hp for s in each._table.seats] for each in games], before)
        own = found[:, mover.index]
        own += _MAX_HP_ODDS * own * (1 - own) * (gained @ sides)
        return found

    return chances


@dataclass(frozen=True)
class Simulator:
    novelty: Novelty
    policy: Policy
    critic: Critic
    budget: int = BUDGET

    def move(self, draw: Callable[[int], Game], seen: np.ndarray, mask: np.ndarray) -> int:
        """The action to take, given the observation and a way to draw each numbered world."""
        look = Lookahead(draw, self.policy, self.critic, self.novelty.asks)
        world, is_new = look.world(0), self.novelty.actions
        look.critic = _minding_max_hp(self.critic, world._table.seats[look.seat])
        actions = {world._name(each): each for each in np.flatnonzero(mask).tolist()}
        question = world._question
        assert question
        masks = np.array([mask, mask * ~is_new] if question.kind == "play" else [mask])
        liked, *otherwise = map(world._name, self.policy(np.array([seen] * len(masks)), masks))
        options = [
            each
            for each in sorted(question.options, key=lambda each: str(each) == liked)
            if self.novelty.is_new(each) or self.novelty.asks(question)
        ]
        if otherwise:
            look.barred = is_new
            plan = self._in_play_phase(look, distinct(options), liked, otherwise == [PASS])
        else:
            starts = dict.fromkeys([liked, *distinct(options), *actions.keys() & {PASS}])
            plan = self._best(look, look.openings(starts, look.turn), look.turn, self.budget)
        return actions[(plan or otherwise)[0]]

    def _in_play_phase(self, look: Lookahead, moves: list[str], liked: str, is_last: bool) -> Plan:
        """A new move is made if it gains, since the seat can still make its others afterwards.
        If it `is_last` and cards would be discarded, the next turn must judge."""
        mover = look.world(0)._table.seats[look.seat]
        last_turn = look.turn + (is_last and len(mover.hand) > mover.hand_limit)
        plans = [AS_USUAL, *look.openings(moves, last_turn)]
        lasting = self._lasting(look, plans, last_turn)
        trusted = (e for e in lasting if e[0] == liked and not self._on_allies(look, e, last_turn))
        if first := next(trusted, None):
            plans = [first, *(each for each in plans if each != first)]
        elif not is_last:  # these can wait, and cost the most to judge
            plans = [each for each in plans if each not in lasting]
        # Half the budget will do, since it is asked again after each move, and aims afresh.
        return self._best(look, plans, last_turn, self.budget // 2) if plans[1:] else AS_USUAL

    def _on_allies(self, look: Lookahead, plan: Plan, last_turn: int) -> bool:
        """Whether it leaves something with allies alone. The policy cannot know if that harms."""
        seats = look.world(0)._table.seats
        allies = {each.index for each in seats if seats[look.seat].is_ally(each)} - {look.seat}
        usual, ends = look.ends([AS_USUAL, plan], first_worlds(2), last_turn)
        read = self.novelty.lasting
        left = (read(b._table) - read(a._table) for a, b in zip(usual, ends, strict=True))
        return {seat for each in left for seat, *_ in each} <= allies

    def _lasting(self, look: Lookahead, plans: list[Plan], last_turn: int) -> list[Plan]:
        return _unlike_the_first(look, plans, last_turn, self.novelty.lasting)

    def _best(self, look: Lookahead, plans: list[Plan], last_turn: int, budget: int) -> Plan:
        """An effect is not over while it has left something that the critic cannot read."""
        if self._lasting(look, plans, last_turn):
            means = look.values(plans, first_worlds(len(plans)), last_turn).mean(axis=1)
            kept = dict.fromkeys([0, *np.argsort(-means, kind="stable").tolist()])
            plans = [plans[at] for at in kept][:_ROUND_PLANS]
            last_turn = look.turn + len(look.world(0)._table.in_order) + 1
            return look.race(
                plans, last_turn, self.budget, margin=_ROUND_MARGIN, worlds=_ROUND_WORLDS
            )
        if last_turn == look.turn and _unlike_the_first(look, plans, last_turn, passing):
            last_turn = 1 + min(row[0]._table.turn for row in look.ends(plans, 1, last_turn))
            return look.race(plans, last_turn, 2 * budget, worlds=_TURN_WORLDS)
        return look.race(plans, last_turn, budget)


def _unlike_the_first(
    look: Lookahead, plans: list[Plan], last_turn: int, read: Callable[[Table], object]
) -> list[Plan]:
    ends = look.ends(plans, first_worlds(len(plans)), last_turn)
    found = [[read(game._table) for game in row] for row in ends]
    return [plan for plan, row in zip(plans, found, strict=True) if row != found[0]]
