"""Comparing the plans for one decision, in as few worlds as tell them apart."""

import functools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from duwang_agents.kingdom_war.search.lines import Line, Plan, Policy, play_on
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.game import Game

Critic = Callable[[Sequence[Game]], np.ndarray]  # by game and seat, the chance of winning
AS_USUAL: Plan = ()  # in a Play phase: whatever else the policy would do
_MOST_PLANS, _PLANS_A_MOVE = 48, 2
_FIRST_PLAYOUTS = 8  # before any plan is dropped; each has at least two
_DOUBT = 1.5  # the standard errors by which a plan may be better than it has seemed
_NEGLIGIBLE, _TIE = 0.002, 1e-5  # gains in the chance of winning: not worth more worlds, and none


@dataclass
class Lookahead:
    """`draw` gives the world of each number. The other arguments are as for a `Line`."""

    draw: Callable[[int], Game]
    policy: Policy
    critic: Critic
    is_step: Callable[[Question], bool]
    barred: np.ndarray | None = None
    _ends: dict[tuple[Plan, int, int], tuple[Game, float]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.world = functools.cache(self.draw)
        mover = self.world(0).player
        assert mover is not None
        self.seat, self.turn = mover, self.world(0)._table.turn

    def _play(self, wanted: list[tuple[Plan, int, int]]) -> list[Line]:
        """Each is a plan, a world's number and a last turn."""
        lines = {
            key: Line(self.world(key[1]), key[0], key[2], self.is_step, self.barred)
            for key in wanted
            if key[0] != AS_USUAL or key[2] > self.turn  # or else it has stopped already
        }
        play_on(list(lines.values()), self.policy)
        games = [lines[key].game if key in lines else self.world(key[1]) for key in wanted]
        values = self.critic(games)[:, self.seat].tolist() if games else []
        self._ends.update(zip(wanted, zip(games, values, strict=True), strict=True))
        return list(lines.values())

    def explore(self, starts: Iterable[Plan], last_turn: int) -> dict[Plan, float]:
        """The whole plans that begin so, with their values in one world. Of too many, those that
        part from the best are tried."""
        found, waiting = dict[Plan, float](), [(0.0, each) for each in starts]
        while wave := [plan for _, plan in waiting[: _MOST_PLANS - len(found)]]:
            waiting = []
            lines = self._play([(plan, 0, last_turn) for plan in wave])
            for plan, line in zip(wave, lines, strict=True):
                self._ends[line.made, 0, last_turn] = _, value = self._ends[plan, 0, last_turn]
                found[line.made] = value
                waiting += [(value, each) for each in line.forks]
            waiting.sort(key=lambda pair: -pair[0])
        return found

    def openings(self, moves: Iterable[str], last_turn: int) -> list[Plan]:
        """The best few plans for each first move, since the later ones are chosen afresh."""
        found = self.explore([(each,) for each in moves], last_turn)
        best = sorted(found, key=lambda plan: -found[plan])
        return [p for p in found if p in [e for e in best if e[0] == p[0]][:_PLANS_A_MOVE]]

    def ends(self, plans: Sequence[Plan], worlds: int, last_turn: int) -> list[list[Game]]:
        """By plan and world, the game in which it stops."""
        keys = [[(plan, world, last_turn) for world in range(worlds)] for plan in plans]
        self._play([key for row in keys for key in row if key not in self._ends])
        return [[self._ends[key][0] for key in row] for row in keys]

    def values(self, plans: Sequence[Plan], worlds: int, last_turn: int) -> np.ndarray:
        """By plan and world, the seat's chance of winning."""
        self.ends(plans, worlds, last_turn)
        return np.array([[self._ends[p, w, last_turn][1] for w in range(worlds)] for p in plans])

    def race(
        self,
        plans: Sequence[Plan],
        last_turn: int,
        budget: int,
        *,
        margin: float = 0,
        lead: float = _TIE,
        worlds: int = 2,
        steps: int = 1,
    ) -> Plan:
        """The best plan. It is the first, unless another is ahead of that by `lead` and by
        `margin` standard errors more.

        Each round doubles the `worlds` for the plans that may yet be best, until those agree on
        their first `steps`, or `budget` playouts are spent."""
        worlds = first_worlds(len(plans), worlds)
        budget -= worlds * len(plans)
        while True:
            values = self.values(plans, worlds, last_turn)
            leads = values - values[0]
            scores = leads.mean(axis=1) - margin * _errors(leads) - lead
            scores[0] = 0
            best, *others = np.argsort(-scores, kind="stable").tolist()
            hopes = scores - scores[best] + _DOUBT * _errors(values - values[best])
            racing = [best, *(at for at in others if hopes[at] > _NEGLIGIBLE)]
            racing = racing[: max(budget // worlds, 1)]
            if len({plans[at][:steps] for at in racing}) == 1:
                return plans[best]
            plans = [plans[at] for at in dict.fromkeys([0, *racing])]
            budget, worlds = budget - worlds * len(plans), 2 * worlds


def first_worlds(plans: int, least: int = 2) -> int:
    return max(_FIRST_PLAYOUTS // plans, least)


def _errors(gaps: np.ndarray) -> np.ndarray:
    """By plan. A few worlds may agree by luck, so the other plans' spread counts as one more."""
    worlds, spreads = gaps.shape[1], gaps.var(axis=1, ddof=1)
    usual = spreads.sum() / max(len(spreads) - 1, 1)  # one plan's gaps are from itself
    return np.sqrt(((worlds - 1) * spreads + usual) / worlds**2) * gaps.any(axis=1)
