"""Solving a game: its value, an equilibrium, and the exact cost of losing a mechanic."""

import itertools
import math
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_agents import strategy
from duwang_agents.file_kinds import BY_SUFFIX
from duwang_agents.players import players_of
from duwang_env import InputError, load_game
from duwang_env.core.arrays import narrowed
from duwang_env.core.errors import one_of, real_number, unknown, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.plugin import needed
from duwang_env.core.spec import GameSpec
from duwang_env.registry import DEFAULT, GameLike
from duwang_training.jobs import progress as progress_bar
from duwang_training.reports.folders import new_file, write_new
from duwang_training.reports.results import Result
from duwang_training.solver import cfr
from duwang_training.solver.cfr import Solver
from duwang_training.solver.policies import as_played, strategy_of
from duwang_training.solver.tree import Tree, build

if TYPE_CHECKING:
    from duwang_training.lab.mechanics import MaskFilter

DEFAULT_TARGET, DEFAULT_ITERATIONS = 1e-4, 10_000
_MEASURED_EVERY = 10  # iterations
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Restricted:
    mechanic: str
    seat: int
    unrestricted_value: float
    cost: float  # in reward a game, to that seat


@dataclass(frozen=True, kw_only=True)
class SolveResult(Result):
    """The result of `solve`.

    Attributes:
        value: The first seat's expected reward under the strategy that was found. The true value
            lies between `-best_responses[1]` and `best_responses[0]`.
        exploitability: The mean of `best_responses`. It is 0 for an exact equilibrium.
        best_responses: The most that each seat can earn against the strategy.
        information_sets: The situations that a player can tell apart, and has a choice in.
        observations: How many different observations those have.
        nodes: Those of the tree, but for moves and draws that can go only one way.
        without: For a restricted game, the `mechanic`, the `seat`, the `unrestricted_value`, and
            the `cost` to that seat in reward a game.
        strategy: The strategy's file, which any tool takes as an agent.
    """

    FORMAT = "duwang-solution/1"

    value: float
    exploitability: float
    best_responses: tuple[float, float]
    target: float
    iterations: int
    information_sets: int
    observations: int
    nodes: int
    without: Restricted | None
    seconds: float
    strategy: Path | None

    def __str__(self) -> str:
        high, low = self.best_responses[0], -self.best_responses[1]
        lines = [
            f"{self.nodes:,} nodes and {self.information_sets:,} information sets",
            f"Value for the first player: {self.value:z.4f} (surely {low:z.4f} to {high:z.4f})",
            f"Exploitability: {self.exploitability:.2g}, after {self.iterations:,} iterations and "
            f"{self.seconds:.1f} s",
        ]
        if self.exploitability > self.target:
            lines.append(f"That is short of the target, {self.target:g}; allow more --iterations.")
        if lost := self.without:
            low, high = self.game.reward_range
            lines.append(
                f"That is with seat {lost.seat} denied {lost.mechanic}, which costs it "
                f"{lost.cost:z.4f} a game, or {100 * lost.cost / (high - low):z.1f} points of win "
                f"rate. Unrestricted, the value is {lost.unrestricted_value:z.4f}."
            )
        return "\n".join([*lines, f"Strategy: {self.strategy}"] if self.strategy else lines)


def solve(
    out: PathLike | None = None,
    *,
    game: GameLike = DEFAULT,
    rules: Any = None,
    without: str | None = None,
    seat: int | None = None,
    target: float = DEFAULT_TARGET,
    iterations: int = DEFAULT_ITERATIONS,
    max_nodes: int | None = None,
    progress: bool = False,
) -> SolveResult:
    """Find the value and an equilibrium of a small zero-sum game of two seats.

    Args:
        out: A new file to save the strategy in.
        game: Duwang, a `TurnBasedGame` or an OpenSpiel game, as `duwang_env.load_game` takes it.
        rules: The game's rules, or a dict of changes from its defaults.
        without: A mechanic, such as "links", that one seat may not use. Both seats know it.
        seat: That seat: 0 or 1.
        target: Stop at this exploitability.
        iterations: Stop after this many in any case.
        max_nodes: Refuse a larger tree: by default 100 million, 2 million for OpenSpiel, or 1
            million for a `TurnBasedGame`.
        progress: Show progress bars.

    Returns:
        The value, the exploitability reached and the size of the game.

    Raises:
        InputError: If the game is too large or of another kind, with the reason.

    Example:
        >>> tiny = dict(deck="S3 S4 H3 SJ", start_hp=2, max_turns=2, first_hand=2, second_hand=2)
        >>> solve(rules=tiny | dict(refill_to=2, trim_to=2, hand_limit=2)).exploitability < 0.001
        True
    """
    clock, spec = time.monotonic(), load_game(game, rules=rules)
    target, iterations = real_number("target", target), whole_number("iterations", iterations, 1)
    restriction = _restriction(spec, without, seat)
    spec.notice_unused_rules()
    file = None if out is None else _strategy_file(out)
    tree = build(spec, max_nodes, progress)
    solver, restricted = Solver(tree), None
    value, responses = converge(solver, target, iterations, progress)
    if restriction and without is not None and seat is not None:
        solver, unrestricted = Solver(tree, allowed_by(tree, restriction, seat)), value
        value, responses = converge(solver, target, iterations, progress)
        restricted = Restricted(without, seat, unrestricted, (unrestricted - value) * (-1) ** seat)
    if file and players_of(spec).strategy_agent():
        table = strategy_of(tree, solver.average())
    elif file:
        table, value, responses = _playable(solver, target)
    exploitability = max(sum(responses) / 2, 0.0)
    if file:
        facts = {"value": value, "exploitability": exploitability, "without": without, "seat": seat}
        file = write_new(file, strategy.encoded(table, spec, facts))
    return SolveResult(
        game=spec,
        seed=0,
        value=value,
        exploitability=exploitability,
        best_responses=responses,
        target=target,
        iterations=solver.iterations,
        information_sets=tree.information_sets,
        observations=sum(int((each.masks.sum(axis=1) > 1).sum()) for each in tree.seats),
        nodes=tree.nodes,
        without=restricted,
        seconds=time.monotonic() - clock,
        strategy=file,
    )


def _strategy_file(out: PathLike) -> Path:
    if (suffix := Path(out).suffix.lower()) in BY_SUFFIX:
        raise InputError(
            f"a strategy is a table, but {out} would be opened as a network, by its ending "
            f"{suffix}; end its name in .safetensors"
        )
    return new_file(out)


def _playable(
    solver: Solver, target: float
) -> tuple[strategy.Strategy, float, tuple[float, float]]:
    """A strategy, with its value and best responses, for an agent that goes by its observation
    or, if that will not do, by its memory.

    An equilibrium may play badly after moves that it never makes, so perfect play is tried first.
    """
    tree, (value, responses) = solver.tree, solver.measure()
    allowed = max(target, sum(responses) / 2) + _ROUNDING
    candidates = cfr.backward_induction(tree), solver.average()
    for by_memory, policies in itertools.product((False, True), candidates):
        table = strategy_of(tree, policies, by_memory)
        measured = as_played(tree, table)
        if sum(measured[1]) / 2 <= allowed:
            return table, *measured
    raise InputError(
        f"the value of {tree.game.name} for the first player is {value:z.4f}, but its strategy "
        "cannot be saved: a player must know things that are in none of its observations"
    )


def _restriction(game: GameSpec, without: str | None, seat: int | None) -> "MaskFilter | None":
    if (without is None) != (seat is None):
        raise InputError("without and seat go together: the mechanic, and who may not use it")
    if without is None:
        return None
    one_of("seat", seat, (0, 1))
    known = needed(game, "without", lambda plugin: plugin.lab()).mechanics
    if not isinstance(without, str) or without not in known:
        raise unknown("mechanic", without, known)
    return known[without]


def allowed_by(tree: Tree, restriction: "MaskFilter", seat: int) -> list[np.ndarray]:
    """The sequences that each seat may use when one of them is restricted."""
    allowed, own = [np.ones(each.starts[-1], np.bool_) for each in tree.seats], tree.seats[seat]
    removed = restriction.removed(own.observations, own.masks)
    allowed[seat] = own.spread(narrowed(own.masks, removed).masks) != 0
    return allowed


def converge(
    solver: Solver, target: float, iterations: int, progress: bool = False
) -> tuple[float, tuple[float, float]]:
    """Iterate to the target, and give the value and each seat's best response."""
    with progress_bar.bar("solving", 1, shown=progress) as bar:
        while True:
            for _ in range(min(_MEASURED_EVERY, iterations - solver.iterations)):
                solver.iterate()
            value, responses = solver.measure()
            reached = sum(responses) / 2
            done = reached <= target or solver.iterations == iterations
            # Exploitability falls roughly with the square of the iterations.
            share = 1 if done else max(solver.iterations / iterations, math.sqrt(target / reached))
            bar.move_to(share, f"exploitability {reached:.2g}")
            if done:
                return value, responses
