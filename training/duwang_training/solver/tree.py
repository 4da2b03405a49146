"""A game's tree in sequence form: flat arrays for each seat, and one sparse matrix of payoffs.

A *sequence* is a seat's latest action together with the information set that it was taken in.
Sequence 0 stands for no action yet. With perfect recall a sequence settles all the seat's earlier
moves, so the payoffs need only be known for each pair of sequences, and not for each node.
"""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from duwang_env import InputError
from duwang_env.core.nodes import Nodes
from duwang_env.core.spec import NO_MOVER, GameSpec
from duwang_training.jobs import progress as progress_bar
from duwang_training.solver.size import checked_root, too_large

_BATCH = 8192  # nodes made at once
_ROOT = -1  # as a node's number


@dataclass(frozen=True)
class InformationSets:
    """A seat's information sets, each after those that lead to it. Those with one legal action
    are here too, since an agent is asked at them."""

    starts: np.ndarray  # each set's first sequence, and then the number of sequences
    parents: np.ndarray  # the sequence that leads to each
    keys: np.ndarray
    examples: np.ndarray  # the number of a node in each
    views: np.ndarray  # each one's row in the next two, which hold no row twice
    observations: np.ndarray
    masks: np.ndarray

    @property
    def sizes(self) -> np.ndarray:
        return np.diff(self.starts)

    def sequences(self) -> tuple[np.ndarray, ...]:
        """The information set and the action of each sequence but the first."""
        return np.nonzero(self.masks[self.views])

    def spread(self, by_view: np.ndarray) -> np.ndarray:
        """A value for each view and action, as one for each sequence."""
        sets, actions = self.sequences()
        return np.append(1.0, by_view[self.views[sets], actions])


class ReplayStep(NamedTuple):
    """How far a replay has got."""

    nodes: Nodes
    rows: np.ndarray
    places: np.ndarray  # which of the wanted nodes each row leads to
    arrived: np.ndarray


@dataclass(frozen=True)
class Tree:
    game: GameSpec
    root: Nodes
    seats: tuple[InformationSets, InformationSets]
    payoffs: sparse.csr_array  # the first seat's reward times its chance, by both sequences
    nodes: int  # but for those with one branch
    links: np.ndarray  # each numbered node's parent, and the branch that it took
    stakes: frozenset[float]  # the sizes of the rewards that are not 0
    chances: sparse.csr_array | None = None  # as `payoffs` with every reward 1, if asked for

    @property
    def information_sets(self) -> int:
        """Those with a choice."""
        return sum(int((seat.sizes > 1).sum()) for seat in self.seats)

    @property
    def depth(self) -> int:
        """The most moves and draws in a game."""
        depth, above = 1, np.arange(len(self.links))
        while len(above := np.unique(above[above != _ROOT])):
            depth, above = depth + 1, self.links[above, 0]
        return depth

    def replay(self, numbers: np.ndarray) -> Iterator[ReplayStep]:
        """Go from the root to some nodes, all together."""
        upwards, above = [], numbers
        while (above != _ROOT).any():
            upwards.append(np.where(above == _ROOT, -1, self.links[above, 1]))
            above = np.where(above == _ROOT, _ROOT, self.links[above, 0])
        paths = np.array(upwards, np.int64).reshape(-1, len(numbers))
        left, places = (paths >= 0).sum(axis=0), np.arange(len(numbers))
        nodes, rows = self.root, np.zeros(len(numbers), np.int64)
        while True:
            yield ReplayStep(nodes, rows, places, left == 0)
            if not (going := left > 0).any():
                return
            places, left = places[going], left[going] - 1
            nodes, rows = nodes.children(rows[going], paths[left, places])[0], np.arange(len(left))


class _Paths(NamedTuple):
    """How play came to some nodes."""

    numbers: np.ndarray
    chances: np.ndarray
    sequences: np.ndarray  # by seat


class _SetsBuilder:
    def __init__(self, game: GameSpec) -> None:
        self._game, self._sequences = game, 1
        self._known: dict[int, int] = {}  # by key: the first sequence, and the parent above that
        self._views: dict[bytes, int] = {}
        self._parts: list[tuple[np.ndarray, ...]] = []

    def starts(
        self, nodes: Nodes, rows: np.ndarray, parents: np.ndarray, numbers: np.ndarray
    ) -> np.ndarray:
        """The first sequence of each row's information set, which is added if it is new."""
        keys, firsts, inverse = np.unique(nodes.keys(rows), return_index=True, return_inverse=True)
        found = np.fromiter(map(self._known.get, keys.tolist(), itertools.repeat(0)), np.int64)
        if len(new := np.flatnonzero(found == 0)):
            at = firsts[new]
            sizes = nodes.branches[rows[at]]
            starts = self._sequences + np.cumsum(sizes) - sizes
            self._sequences += int(sizes.sum())
            found[new] = starts | parents[at].astype(np.int64) << 32
            self._known.update(zip(keys[new].tolist(), found[new].tolist(), strict=True))
            views = self._views_of(*nodes.observe(rows[at]))
            self._parts.append((starts, parents[at], keys[new], numbers[at], views))
        if ((found >> 32)[inverse] != parents).any():
            raise InputError(f"{self._game.name} cannot be solved: its players forget their moves")
        return (found & 0xFFFFFFFF)[inverse]

    def _views_of(self, observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
        both = np.hstack([observations.reshape(len(masks), -1).view(np.int8), masks])
        views = self._views
        return np.array([views.setdefault(row.tobytes(), len(views)) for row in both], np.int32)

    def seat(self) -> InformationSets:
        shape, actions = self._game.observation_space.shape, len(self._game.action_names)
        both = np.frombuffer(b"".join(self._views), np.int8)
        both = both.reshape(-1, 4 * int(np.prod(shape)) + actions)
        observations = both[:, :-actions].copy().view(np.float32).reshape(-1, *shape)
        kinds = np.int32, np.int32, np.uint64, np.int32, np.int32
        starts, parents, keys, examples, views = (
            np.concatenate([np.zeros(0, kind), *(part[index] for part in self._parts)], dtype=kind)
            for index, kind in enumerate(kinds)
        )
        starts, masks = np.append(starts, np.int32(self._sequences)), both[:, -actions:] != 0
        return InformationSets(starts, parents, keys, examples, views, observations, masks)


class _Builder:
    """It goes depth first, a batch at a time, so that few game states are alive at once."""

    def __init__(self, game: GameSpec, with_chances: bool) -> None:
        self.seats, self.nodes = [_SetsBuilder(game), _SetsBuilder(game)], 0
        self.links, self._numbered = [np.zeros((0, 2), np.int32)], 0
        self.endings: list[tuple[np.ndarray, np.ndarray]] = []
        self.chances: list[tuple[np.ndarray, np.ndarray]] | None = [] if with_chances else None
        self.stakes: set[float] = set()

    def visit(self, nodes: Nodes, paths: _Paths) -> Iterator[tuple[Nodes, _Paths]]:
        """Take in some nodes, and give their children."""
        self.nodes += int((nodes.branches != 1).sum())
        over = np.flatnonzero(nodes.movers == NO_MOVER)
        payoffs = nodes.payoffs(over)
        self.stakes.update(np.unique(np.abs(payoffs)).tolist())
        worth = payoffs * paths.chances[over]
        self.endings.append((worth[worth != 0], paths.sequences[over[worth != 0]]))
        if self.chances is not None:
            self.chances.append((paths.chances[over], paths.sequences[over]))
        for seat, builder in enumerate(self.seats):
            if len(rows := np.flatnonzero(nodes.movers == seat)):
                came_by = paths.sequences[rows, seat], paths.numbers[rows]
                paths.sequences[rows, seat] = builder.starts(nodes, rows, *came_by)
        ends = np.cumsum(nodes.branches)
        batches = -(-int(ends[-1]) // _BATCH)
        for batch in range(batches):
            picks = np.arange(ends[-1] * batch // batches, ends[-1] * (batch + 1) // batches)
            rows = np.searchsorted(ends, picks, "right")
            branches = picks - ends[rows] + nodes.branches[rows]
            children, odds = nodes.children(rows, branches)
            moved = nodes.movers[rows, None] == np.arange(2)
            sequences = (paths.sequences[rows] + moved * branches[:, None]).astype(np.int32)
            numbers = self._number(children.movers != NO_MOVER, paths.numbers[rows], branches)
            yield children, _Paths(numbers, paths.chances[rows] * odds, sequences)

    def _number(
        self, going_on: np.ndarray, parents: np.ndarray, branches: np.ndarray
    ) -> np.ndarray:
        """Nodes that end the game need no number."""
        numbers = self._numbered + np.cumsum(going_on) - 1
        self.links.append(np.stack([parents, branches], axis=1)[going_on].astype(np.int32))
        self._numbered += len(self.links[-1])
        return numbers


def build(
    game: GameSpec, max_nodes: int | None = None, progress: bool = False, with_chances: bool = False
) -> Tree:
    """The tree of a game, or an `InputError` that says why it cannot be solved."""
    root, limit, expected = checked_root(game, max_nodes)
    builder = _Builder(game, with_chances)
    start = _Paths(np.full(1, _ROOT), np.ones(1), np.zeros((1, 2), np.int32))
    waiting = [builder.visit(root, start)]
    with progress_bar.bar("building the tree", 1, shown=progress) as bar:
        while waiting:
            if children := next(waiting[-1], None):
                waiting.append(builder.visit(*children))
            else:
                waiting.pop()
            if builder.nodes > limit:  # the estimate fell short
                raise too_large(game, root, limit, f"more than {limit:,}")
            done = min(builder.nodes / expected, 0.99) if waiting else 1
            bar.move_to(done, f"{builder.nodes:,} nodes")
    first, second = (builder.seats.pop(0).seat() for _ in range(2))

    def by_sequences(endings: list[tuple[np.ndarray, np.ndarray]]) -> sparse.csr_array:
        amounts, pairs = map(np.concatenate, zip(*endings, strict=True))
        endings.clear()
        return sparse.csr_array((amounts, tuple(pairs.T)), (first.starts[-1], second.starts[-1]))

    payoffs = by_sequences(builder.endings)
    chances = by_sequences(builder.chances) if builder.chances else None
    links, stakes = np.concatenate(builder.links), frozenset(builder.stakes - {0})
    return Tree(game, root, (first, second), payoffs, builder.nodes, links, stakes, chances)
