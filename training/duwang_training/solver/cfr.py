"""Best responses and discounted CFR (Brown and Sandholm, 2019), on a tree in sequence form.

A *policy* gives each sequence its probability within its information set. A *plan* gives it the
product of those along the way, which makes a seat's reward linear in it.
"""

from collections.abc import Sequence

import numpy as np

from duwang_env.core.jit import kernel
from duwang_training.solver.tree import InformationSets, Tree

Array = np.ndarray
# The paper's advice. After iteration t, gains are scaled by t^1.5 / (t^1.5 + 1) and losses by a
# half, and the iteration weighs t^2 in the average.
_GAIN_POWER, _LOSS_KEPT, _AVERAGE_POWER = 1.5, 0.5, 2
# A responder expects this share of stray moves, so that it answers even those sensibly.
_TREMBLE = 1e-7


@kernel
def _multiply_down(starts: Array, parents: Array, policy: Array, plan: Array) -> None:
    plan[0] = 1
    for at in range(len(parents)):
        above = plan[parents[at]]
        for each in range(starts[at], starts[at + 1]):
            plan[each] = above * policy[each]


@kernel
def _add_up(starts: Array, parents: Array, policy: Array, values: Array) -> None:
    for at in range(len(parents) - 1, -1, -1):
        for each in range(starts[at], starts[at + 1]):
            values[parents[at]] += policy[each] * values[each]


@kernel
def _maximise(starts: Array, parents: Array, allowed: Array, values: Array, policy: Array) -> None:
    for at in range(len(parents) - 1, -1, -1):
        best = -1
        for each in range(starts[at], starts[at + 1]):
            if allowed[each] and (best < 0 or values[each] > values[best]):
                best = each
        policy[best] = 1
        values[parents[at]] += values[best]


@kernel
def _match_regrets(
    starts: Array,
    parents: Array,
    allowed: Array,
    values: Array,
    policy: Array,
    regrets: Array,
    gain_kept: float,
) -> None:
    for at in range(len(parents) - 1, -1, -1):
        first, end, value, gains = starts[at], starts[at + 1], 0.0, 0.0
        for each in range(first, end):
            value += policy[each] * values[each]
        values[parents[at]] += value
        for each in range(first, end):
            regret = (regrets[each] + values[each] - value) * allowed[each]
            # Halving forever would end in subnormal numbers, which are very slow.
            regrets[each] = regret * (gain_kept if regret > 0 else _LOSS_KEPT * (regret < -1e-99))
            gains += max(regrets[each], 0.0)
        if gains > 0:  # if not, no action would have done better, so the policy stays
            for each in range(first, end):
                policy[each] = max(regrets[each], 0.0) / gains


def plan_of(seat: InformationSets, policy: Array) -> Array:
    _multiply_down(seat.starts, seat.parents, policy, plan := np.empty(len(policy)))
    return plan


def normalised(seat: InformationSets, weights: Array, allowed: Array | None = None) -> Array:
    """The policy in proportion to `weights`, or where they are all 0, uniform over `allowed`."""

    sizes = np.append(1, seat.sizes)

    def totals(values: Array) -> Array:
        return np.repeat(np.add.reduceat(values, np.append(0, seat.starts[:-1])), sizes)

    weights = np.where(totals(weights) > 0, weights, 1.0 if allowed is None else allowed)
    return weights / totals(weights)


def rewards(tree: Tree, seat: int, other_plan: Array) -> Array:
    """What each of a seat's sequences earns from the games that end before it moves again."""
    return -(tree.payoffs.T @ other_plan) if seat else tree.payoffs @ other_plan


def action_values(tree: Tree, seat: int, policy: Array, other_plan: Array) -> Array:
    """What each sequence earns if the seat goes on by `policy`: its counterfactual value."""
    own, values = tree.seats[seat], rewards(tree, seat, other_plan)
    _add_up(own.starts, own.parents, policy, values)
    return values


def best_response(
    tree: Tree, seat: int, other_plan: Array, allowed: Array | None = None
) -> tuple[float, Array]:
    """The most that a seat can earn against the other's plan, and the policy that earns it."""
    own, values = tree.seats[seat], rewards(tree, seat, other_plan)
    allowed = np.ones(len(values), np.bool_) if allowed is None else allowed
    _maximise(own.starts, own.parents, allowed, values, policy := np.zeros(len(values)))
    return float(values[0]), policy


def careful_response(tree: Tree, seat: int, other_policy: Array) -> Array:
    """A best response that is also best after moves that the other seat never makes."""
    other = tree.seats[1 - seat]
    return best_response(tree, seat, plan_of(other, normalised(other, other_policy + _TREMBLE)))[1]


def backward_induction(tree: Tree) -> list[Array]:
    """If nothing is hidden, policies that are perfect from every position.

    Each round of responses settles the moves that are one level further from the end.
    """
    policies = [np.zeros(seat.starts[-1]) for seat in tree.seats]
    for _ in range(tree.depth):
        for seat in (0, 1):
            policies[seat] = careful_response(tree, seat, policies[1 - seat])
    return policies


def measure(
    tree: Tree, plans: list[Array], allowed: Sequence[Array | None] = (None, None)
) -> tuple[float, tuple[float, float]]:
    """The first seat's reward under two plans, and each seat's best response."""
    first, second = plans
    return float(first @ rewards(tree, 0, second)), (
        best_response(tree, 0, second, allowed[0])[0],
        best_response(tree, 1, first, allowed[1])[0],
    )


class Solver:
    """The seats take turns to update. `allowed` holds the sequences that each may use."""

    def __init__(self, tree: Tree, allowed: list[Array] | None = None) -> None:
        self.tree, self.iterations = tree, 0
        self.allowed = allowed or [np.ones(seat.starts[-1], np.bool_) for seat in tree.seats]
        self._matrices = tree.payoffs, -tree.payoffs.T
        self._regrets = [np.zeros(len(each)) for each in self.allowed]
        self._totals = [np.zeros(len(each)) for each in self.allowed]
        self._policies = self.average()
        self._plans = list(map(plan_of, tree.seats, self._policies))

    def iterate(self) -> None:
        self.iterations += 1
        gain_kept = 1 - 1 / (self.iterations**_GAIN_POWER + 1)
        for index, seat in enumerate(self.tree.seats):
            values = self._matrices[index] @ self._plans[1 - index]
            policy, regrets, shape = self._policies[index], self._regrets[index], seat.starts
            allowed = self.allowed[index]
            _match_regrets(shape, seat.parents, allowed, values, policy, regrets, gain_kept)
            _multiply_down(shape, seat.parents, policy, self._plans[index])
            self._totals[index] += float(self.iterations**_AVERAGE_POWER) * self._plans[index]

    def average(self) -> list[Array]:
        """Each seat's average policy, which is what approaches an equilibrium."""
        return list(map(normalised, self.tree.seats, self._totals, self.allowed))

    def measure(self) -> tuple[float, tuple[float, float]]:
        """The first seat's reward under the average policies, and each seat's best response."""
        return measure(self.tree, [each / each[0] for each in self._totals], self.allowed)
