"""Exact figures, for a game that is small enough to solve.

All equilibria of a zero-sum game give the first seat the same reward, and so each mechanic the same
cost. Any other figure, such as a game's length, comes from playing the one that was found.
"""

from collections.abc import Sequence

from duwang_env import InputError
from duwang_env.core.spec import GameSpec
from duwang_training.lab.exact_player import Solution, solution_of
from duwang_training.lab.figures import COST, RATING, SHARE, Figure
from duwang_training.lab.game import lab_of
from duwang_training.lab.measured import Reading
from duwang_training.solver.cfr import Solver
from duwang_training.solver.size import estimate, root_of
from duwang_training.solver.solve import DEFAULT_ITERATIONS, allowed_by, converge
from duwang_training.solver.tree import Tree, build
from duwang_training.stats.intervals import Estimate

_MOST_NODES = 15_000_000  # about a gigabyte, and a minute for a report
_MOST_VISITS = 5 * 10**9  # nodes times iterations, in one solve
_TARGET = 2e-4  # exploitability, as a share of the largest reward: 0.01 points of win rate
_ROUNDING = 1e-9


def _limit(game: GameSpec) -> int:
    return min(root_of(game).limit, _MOST_NODES)


def is_small(game: GameSpec) -> bool:
    """Whether it seems that it can be solved. It stops looking as soon as it has seen too much."""
    try:
        limit = _limit(game)
        return estimate(root_of(game), limit, deepest=0)[0] <= limit
    except InputError:  # it has no tree, or is not zero-sum
        return False


def _value(solver: Solver) -> Estimate:
    """The first seat's reward, between bounds that surely hold the true one."""
    tree = solver.tree
    iterations = min(DEFAULT_ITERATIONS, _MOST_VISITS // max(tree.nodes, 1))
    value, (most, against) = converge(solver, _TARGET * max(tree.stakes, default=1), iterations)
    return Estimate(value, min(value, -against) - _ROUNDING, max(value, most) + _ROUNDING)


def _cost(tree: Tree, free: Estimate, mechanic: str) -> tuple[Estimate, int]:
    """The mean of the two seats' losses, and the choices that the restriction takes away."""
    restriction, values, removed = lab_of(tree.game).mechanics[mechanic], [], 0
    for seat in (0, 1):
        allowed = allowed_by(tree, restriction, seat)
        values.append(free if allowed[seat].all() else _value(Solver(tree, allowed)))
        removed += int((~allowed[seat]).sum())
    low, high = tree.game.reward_range
    (first, second), scale = values, 2 * max(high - low, 2 * max(tree.stakes, default=1e-9))
    gaps = second.value - first.value, second.low - first.high, second.high - first.low
    # A player who may do less cannot gain by it.
    return Estimate(*(max(gap, 0) / scale if removed else 0.0 for gap in gaps)), removed


def solved(game: GameSpec, seed: int, mechanics: Sequence[str]) -> tuple[Solution, Reading] | None:
    """A perfect player and the exact figures. None if the whole tree shows that it cannot be
    solved after all: it is larger than it seemed, or some rare ending is not zero-sum."""
    try:
        tree = build(game, _limit(game))
    except InputError:
        return None
    free = _value(solver := Solver(tree))
    figures, counts = {"first_player_mean_reward": Figure(RATING, free)}, {}
    if len(tree.stakes) <= 1:  # otherwise perfect players may win often, or seldom and much
        stake = max(tree.stakes, default=1)
        rate = Estimate(*((1 + each / stake) / 2 for each in (free.value, free.low, free.high)))
        figures["first_player_win_rate"] = Figure(SHARE, rate)
    for mechanic in mechanics:
        cost, counts[f"{mechanic}.after.narrowed"] = _cost(tree, free, mechanic)
        figures[f"cost.{mechanic}.after"] = Figure(COST, cost)
    return solution_of(tree, solver.average()), Reading(figures, counts)
