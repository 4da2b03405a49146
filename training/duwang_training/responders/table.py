"""A best response in a table, learned from sampled games. It needs nothing of a game but play.

Against a fixed target, what a seat has seen and done forms a tree, and the odds of each branch do
not depend on how the seat explores. So counts estimate the tree, and backward induction solves it.
A *node* is one such history, and an *edge* is a legal move in it.
"""

import itertools

import numpy as np

from duwang_agents.network import NetworkAgent
from duwang_env.core.driver import Traits
from duwang_env.core.jit import kernel
from duwang_env.core.streams import streams
from duwang_training.responders.budget import Budget
from duwang_training.responders.practice import Practice

Array = np.ndarray
_NODE = np.dtype(
    [("key", "u8"), ("parent", "i4"), ("first", "i4"), ("end", "i4"), ("best", "i4")], align=True
)
_EDGE = np.dtype(
    [
        ("visits", "f8"),
        ("rewards", "f8"),  # the total of the games that met no further node
        ("value", "f8"),
        ("action", "i4"),
        ("is_fallback", "?"),
    ],
    align=True,
)
_MOST_NODES, _MOST_EDGES = 2**22, 2**24  # 650 MB, if all are used
_START, _OUTSIDE = 0, -1  # as the edge that a game last took
# A move's value is drawn towards its node's mean as if by so many games, and unless it is the
# fallback's, towards so many standard deviations of the reward below that.
_PRIOR_GAMES, _PRIOR_LOSS = 10, 0.2
# The scale of the noise on each value, in standard errors. It is Cauchy's, whose long tail brings
# play back to a move that looked bad only because what follows it had not been learned.
_EXPLORATION = 1.5
_GROWTH = 1.02  # of the number of games, between two passes over the table


def history_keys(previous: Array, observations: Array, masks: Array) -> Array:
    """A hash of a number that stands for each game's past, and of what it shows now."""
    words = observations.reshape(len(masks), -1).view(np.uint32)
    factors = streams(1, np.arange(words.shape[1] + masks.shape[1])) | np.uint64(1)
    keys = streams(2, previous)
    _add_products(words, factors[: words.shape[1]], keys)
    _add_products(masks.view(np.uint8), factors[words.shape[1] :], keys)
    return streams(3, keys)


@kernel
def _add_products(words: Array, factors: Array, totals: Array) -> None:
    for row in range(len(totals)):
        total = totals[row]
        for column in range(len(factors)):
            total += np.uint64(words[row, column]) * factors[column]
        totals[row] = total


@kernel
def _find(slots: Array, nodes: Array, keys: Array, out: Array, first_new: int) -> None:
    """Each key's node, or 0, by open addressing. With `first_new`, the keys become new nodes."""
    for row, key in enumerate(keys):
        slot = np.int64(key % np.uint64(len(slots)))
        while slots[slot] and nodes[slots[slot]].key != key:
            slot = (slot + 1) % len(slots)
        if first_new:
            slots[slot] = first_new + row
        out[row] = slots[slot]


@kernel
def _sample_edges(nodes: Array, edges: Array, at: Array, noise: Array, chosen: Array) -> None:
    """Thompson sampling at each row's node, if it has one. `noise` is read in turn."""
    used = 0
    for row, node in enumerate(at):
        most = -np.inf
        for edge in range(nodes[node].first, nodes[node].end):
            drawn = edges[edge].value + noise[used] / np.sqrt(edges[edge].visits + _PRIOR_GAMES)
            used += 1
            if drawn > most:
                most, chosen[row] = drawn, edge
        if node:
            edges[chosen[row]].visits += 1


@kernel
def _back_up(nodes: Array, edges: Array, totals: Array, loss: float) -> None:
    """Backward induction, from each edge's `totals` of reward. A node comes after its parent."""
    for node in nodes[:0:-1]:
        visits = total = 0.0
        for edge in range(node.first, node.end):
            visits, total = visits + edges[edge].visits, total + totals[edge]
        most = -np.inf
        for edge in range(node.first, node.end):
            prior = total / visits - (0.0 if edges[edge].is_fallback else loss)
            value = (totals[edge] + _PRIOR_GAMES * prior) / (edges[edge].visits + _PRIOR_GAMES)
            edges[edge].value = value
            if value > most:
                most, node.best = value, edge
        totals[node.parent] += visits * most


class TableResponder:
    """It plays as `fallback` outside its table, and wherever the evidence is thin."""

    traits = Traits(trusted=True)

    def __init__(self, fallback: NetworkAgent) -> None:
        self._fallback, self._last_edges = fallback, dict[int, int]()
        # Memory is taken only as they fill. Node 0 and edge 0 stand for none.
        self._nodes, self._edges = np.zeros(_MOST_NODES, _NODE), np.zeros(_MOST_EDGES, _EDGE)
        self._slots, self._node_count, self._edge_count = np.zeros(2 * _MOST_NODES, np.int32), 1, 1

    def reset(self, rules: object, seed: int) -> None:
        self._last_edges.clear()
        self._fallback.reset(rules, seed)

    def act(self, observations: Array, action_masks: Array, game_ids: Array) -> Array:
        ids = game_ids.tolist()
        last = np.fromiter(map(self._last_edges.get, ids, itertools.repeat(_START)), np.int64)
        at = self._nodes_of(history_keys(last, observations, action_masks))
        edges = np.where(at, self._nodes["best"][at], _OUTSIDE)
        self._last_edges.update(zip(ids, edges.tolist(), strict=True))
        return self._actions(edges, observations, action_masks)

    def learn(self, practice: Practice, budget: Budget, seed: int) -> None:
        random, due = np.random.default_rng(seed), 0.0
        spread, batches = 0.0, 0  # the rewards' standard deviation, averaged over the batches
        while budget.spent(practice.turns_taken * practice.game.seats) < 1:
            rewards = self._explore(practice, _EXPLORATION * spread, random)
            batches += 1
            spread += (rewards.std() - spread) / batches
            if practice.games >= due:
                self._solve(spread)
                due = _GROWTH * practice.games
        self._solve(spread)

    def _solve(self, spread: float) -> None:
        nodes, edges = self._nodes[: self._node_count], self._edges[: self._edge_count]
        _back_up(nodes, edges, edges["rewards"].copy(), _PRIOR_LOSS * spread)

    def _explore(self, practice: Practice, noise: float, random: np.random.Generator) -> Array:
        """Play a batch. A game adds the first node that is new, and then leaves the table."""
        last = np.full(len(practice.rows), _START)
        inside = np.ones(len(last), np.bool_)
        for rows in practice.turns():
            seen, masks = practice.batch.observe(rows)
            keys = history_keys(last[rows], seen, masks)
            at = self._nodes_of(keys) * inside[rows]
            if len(new := np.flatnonzero(inside[rows] & (at == 0))):
                at[new] = self._add(keys[new], last[rows[new]], seen[new], masks[new])
                inside[rows[new]] = False
            edges, known = np.full(len(rows), _OUTSIDE), at != 0
            luck = noise * random.standard_cauchy(np.count_nonzero(masks))
            _sample_edges(self._nodes, self._edges, at, luck, edges)
            last[rows[known]] = edges[known]
            practice.batch.play(rows, self._actions(edges, seen, masks))
        np.add.at(self._edges["rewards"], last, rewards := practice.rewards())
        return rewards

    def _nodes_of(self, keys: Array, first_new: int = 0) -> Array:
        _find(self._slots, self._nodes, keys, found := np.empty(len(keys), np.int64), first_new)
        return found

    def _add(self, keys: Array, parents: Array, seen: Array, masks: Array) -> Array:
        """The new node of each key, or 0 if the table is full."""
        keys, firsts, inverse = np.unique(keys, return_index=True, return_inverse=True)
        seen, masks, first_new = seen[firsts], masks[firsts], self._node_count
        owners, actions = np.nonzero(masks)
        nodes = self._nodes[first_new : first_new + len(keys)]
        edges = self._edges[self._edge_count : self._edge_count + len(actions)]
        if len(nodes) < len(keys) or len(edges) < len(actions):
            return np.zeros(len(inverse), np.int64)
        sizes = np.count_nonzero(masks, axis=1)
        nodes["key"], nodes["parent"] = keys, parents[firsts]
        nodes["end"] = self._edge_count + np.cumsum(sizes)
        nodes["first"] = nodes["end"] - sizes
        edges["action"] = actions
        edges["is_fallback"] = actions == self._fallback.act(seen, masks)[owners]
        edges["value"] = np.where(edges["is_fallback"], 0, -np.inf)  # until it is first solved
        self._node_count, self._edge_count = first_new + len(keys), self._edge_count + len(actions)
        return self._nodes_of(keys, first_new)[inverse]

    def _actions(self, edges: Array, seen: Array, masks: Array) -> Array:
        actions = self._edges["action"][edges].astype(np.int64)
        if (outside := edges == _OUTSIDE).any():
            actions[outside] = self._fallback.act(seen[outside], masks[outside])
        return actions
