"""Which games can be solved: those that have a tree, and a small enough one."""

import math

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.nodes import Nodes
from duwang_env.core.plugin import plugin_of
from duwang_env.core.spec import GameSpec

MOST_NODES = 10**9  # so that 32 bits can number them
_SAMPLE, _SMALL_SAMPLE = 500, 20  # nodes a level, before and after the limit is passed
_GLANCE, _FAR_WITHIN = 50, 30  # nodes a level, for a tree this many times under the limit
_DEEPEST = 200  # levels that are looked at once it is passed


def root_of(game: GameSpec) -> Nodes:
    if game.seats != 2:
        raise InputError(f"{game.name} cannot be solved: it has {game.seats} seats, not two")
    own = plugin_of(game).tree()
    return game.root() if own is None else own


def fits(game: GameSpec, max_nodes: int | None = None, most: float = math.inf) -> bool:
    """Whether it seems to have a tree within `max_nodes`, or its own limit, and within `most`.
    It stops counting there, so it is quick."""
    try:
        root = root_of(game)
        limit = min(max_nodes or root.limit, most)
        return estimate(root, limit, deepest=0)[0] <= limit
    except InputError:  # it has no tree, or is not zero-sum
        return False


def checked_root(game: GameSpec, max_nodes: int | None) -> tuple[Nodes, int, float]:
    """The root of a game that can be solved, the limit on its nodes, and about how many it has."""
    root = root_of(game)
    limit = root.limit if max_nodes is None else whole_number("max_nodes", max_nodes, 1, MOST_NODES)
    size, complete = estimate(root, limit)
    if size > limit:
        raise too_large(game, root, limit, f"{'about' if complete else 'more than'} {size:.0e}")
    return root, limit, size


def too_large(game: GameSpec, root: Nodes, limit: int, size: str) -> InputError:
    return InputError(
        f"{game.name} is too large to solve under these rules: its tree has {size} nodes, and "
        f"the limit (max_nodes) is {limit:,}. {root.how_to_shrink}"
    )


def estimate(nodes: Nodes, limit: float = math.inf, deepest: int = _DEEPEST) -> tuple[float, bool]:
    """The nodes that have other than one branch, and whether the deepest ones were reached.

    It goes down level by level with a uniform sample of each. The sample's mean number of
    branches says how much wider the next level is.
    """
    if math.isfinite(limit):  # a full sample of a small tree takes as long as building it
        size, complete = _sampled(nodes, limit / _FAR_WITHIN, 0, _GLANCE)
        if complete and size <= limit / _FAR_WITHIN:
            return size, True
    return _sampled(nodes, limit, deepest, _SAMPLE)


def _sampled(nodes: Nodes, limit: float, deepest: int, sample: int) -> tuple[float, bool]:
    random, total, width, depth = np.random.default_rng(0), 0.0, 1.0, 0
    while True:
        total += width * float(np.mean(nodes.branches != 1))
        ends = np.cumsum(nodes.branches)
        if not ends[-1] or total > 1e99 or (total > limit and depth > deepest):
            return total, not ends[-1]
        width, depth = width * float(nodes.branches.mean()), depth + 1
        size = min(ends[-1], _SMALL_SAMPLE if total > limit else sample)
        picks = random.choice(ends[-1], size, replace=False)
        rows = np.searchsorted(ends, picks, "right")
        nodes = nodes.children(rows, picks - (ends - nodes.branches)[rows])[0]
