"""All that may follow a position, found by replay. The solver and resampling both walk it."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.core.nodes import CHANCE, Nodes, hashed
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.turn_based.referee import Referee, UndrawnError

if TYPE_CHECKING:
    from duwang_env.core.turn_based.spec import TurnBasedSpec

_DEEPEST = 500  # moves and draws


class Line(NamedTuple):
    """A line of play. Replay is the one way to copy a game that is right whatever it holds."""

    moves: tuple[str, ...] = ()
    draws: tuple[int, ...] = ()

    def then(self, move: str) -> Line:
        return Line((*self.moves, move), self.draws)

    def reach(self, spec: TurnBasedSpec) -> Referee | list[tuple[Line, float]]:
        """The game at its end or, if chance comes first, each next line with its probability."""
        try:
            return Referee(spec).follow(self.moves, self.draws)
        except UndrawnError as undrawn:
            odds = undrawn.odds.items()
            return [(Line(self.moves, (*self.draws, place)), each) for place, each in odds]


class _Node:
    def __init__(self, spec: TurnBasedSpec, line: Line, memories: tuple[int, ...]) -> None:
        if len(line.moves) + len(line.draws) > _DEEPEST:
            raise InputError(
                f"{spec.name} cannot be solved: a game may last over {_DEEPEST} moves and draws"
            )
        reached = line.reach(spec)
        self.line, self.memories, self.mover = line, memories, CHANCE
        self.branches: list[tuple[Line, float]] = []
        if isinstance(reached, list):
            self.branches = reached
        elif reached.mover == NO_MOVER:
            self.mover, self.payoff = NO_MOVER, reached.returns[0]
            if abs(sum(reached.returns)) > 1e-9:
                raise InputError(
                    f"{spec.name} cannot be solved: it is not zero-sum, as a game may end with "
                    f"rewards of {reached.returns}"
                )
        else:
            self.mover, self.shown = reached.mover, reached.decision()
            self.key = hashed(memories[self.mover].to_bytes(8) + self.shown)
            self.branches = [(line.then(move), 1.0) for move in reached.legal()]

    def child(self, spec: TurnBasedSpec, branch: int) -> _Node:
        memories = list(self.memories)  # for each seat, a hash of what it has seen and done
        if self.mover != CHANCE:
            memories[self.mover] = hashed(self.key.to_bytes(8) + branch.to_bytes(4))
        return _Node(spec, self.branches[branch][0], tuple(memories))


class TurnBasedNodes(Nodes):
    limit = 1_000_000

    def __init__(self, spec: TurnBasedSpec, nodes: list[_Node] | None = None) -> None:
        """Without `nodes`, it is the root."""
        self._spec = spec
        self._nodes = [_Node(spec, Line(), (0, 0))] if nodes is None else nodes
        self.movers = np.array([node.mover for node in self._nodes], np.int64)
        self.branches = np.array([len(node.branches) for node in self._nodes], np.int64)
        self.how_to_shrink = f"Its rules, for --set, are {', '.join(spec.defaults) or 'none'}"

    def children(self, rows: np.ndarray, branches: np.ndarray) -> tuple[Self, np.ndarray]:
        pairs = list(zip(map(self._nodes.__getitem__, rows), branches.tolist(), strict=True))
        children = [node.child(self._spec, branch) for node, branch in pairs]
        odds = np.array([node.branches[branch][1] for node, branch in pairs])
        return type(self)(self._spec, children), odds

    def payoffs(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self._nodes[row].payoff for row in rows], float)

    def keys(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self._nodes[row].key for row in rows], np.uint64)

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self._spec.arrays([self._nodes[row].shown for row in rows])

    def describe(self, row: int) -> str:
        view = Referee(self._spec).follow(*self._nodes[row].line).view()
        return ", ".join(f"{key}: {value}" for key, value in view.items()) or "An empty view"

    def action_name(self, row: int, action: int) -> str:
        return self._spec.action_names[action]
