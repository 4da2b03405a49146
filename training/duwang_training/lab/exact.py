"""Exact figures, for a game that is small enough to solve.

All equilibria of a zero-sum game give the first seat the same reward, and so each mechanic the same
cost. Any other figure, such as a game's length, comes from playing the one that was found.
"""

from collections.abc import Mapping

from duwang_env import InputError
from duwang_env.core.spec import GameSpec
from duwang_training.lab.exact_player import Solution, solution_of
from duwang_training.lab.figures import COST, RATING, SHARE, Figure
from duwang_training.lab.game import restriction
from duwang_training.lab.measured import Reading
from duwang_training.lab.mechanics import MaskFilter
from duwang_training.solver.cfr import Solver
from duwang_training.solver.size import fits, root_of
from duwang_training.solver.solve import DEFAULT_ITERATIONS, allowed_by, converge
from duwang_training.solver.tree import Tree, build
from duwang_training.stats.intervals import Estimate

_MOST_NODES = 15_000_000  # about a gigabyte, and a minute for a report
_MOST_VISITS = 5 * 10**9  # nodes times iterations, in one solve
_TARGET = 2e-4  # exploitability, as a share of the largest reward: 0.01 points of win rate
_ROUNDING = 1e-9


def is_small(game: GameSpec) -> bool:
    return fits(game, most=_MOST_NODES)


def _value(solver: Solver) -> Estimate:
    """The first seat's reward, between bounds that surely hold the true one."""
    tree = solver.tree
    iterations = min(DEFAULT_ITERATIONS, _MOST_VISITS // max(tree.nodes, 1))
    value, (most, against) = converge(solver, _TARGET * max(tree.stakes, default=1), iterations)
    return Estimate(value, min(value, -against) - _ROUNDING, max(value, most) + _ROUNDING)


def _loss(tree: Tree, free: Estimate, mechanic: MaskFilter) -> Estimate:
    """The mean of what the two seats lose in reward. One that may do less cannot gain by it."""
    allowed = [allowed_by(tree, mechanic, seat) for seat in (0, 1)]
    first, second = (
        free if each[seat].all() else _value(Solver(tree, each))
        for seat, each in enumerate(allowed)
    )
    if first is second:
        return Estimate(0.0, 0.0, 0.0)
    gaps = second.value - first.value, second.low - first.high, second.high - first.low
    return Estimate(*(max(gap / 2, 0.0) for gap in gaps))


def _scaled(found: Estimate, span: float, centre: float = 0.0) -> Estimate:
    return Estimate(*(centre + each / span for each in (found.value, found.low, found.high)))


def solved(
    game: GameSpec, seed: int, mechanics: Mapping[str, list[int] | None]
) -> tuple[Solution, Reading] | None:
    """A perfect player and the exact figures. None if the whole tree shows that it cannot be
    solved after all: it is larger than it seemed, or some rare ending is not zero-sum."""
    try:
        tree = build(game, min(root_of(game).limit, _MOST_NODES))
    except InputError:
        return None
    free = _value(solver := Solver(tree))
    figures = {"first_player_mean_reward": Figure(RATING, free)}
    span, by_wins = 2 * max(tree.stakes, default=1), len(tree.stakes) <= 1
    if by_wins:  # otherwise perfect players may win often, or seldom and much
        figures["first_player_win_rate"] = Figure(SHARE, _scaled(free, span, 0.5))
    else:
        span = max(span, game.reward_range[1] - game.reward_range[0])
    for name, moves in mechanics.items():
        loss = _loss(tree, free, restriction(game, name, moves))
        figures[f"cost.{name}.after"] = Figure(COST, _scaled(loss, span))
        if not by_wins:
            figures[f"reward_cost.{name}.after"] = Figure(RATING, loss)
    return solution_of(tree, solver.average()), Reading(figures)
