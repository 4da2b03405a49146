"""The trees of a search, as arrays. A node is a position, and an edge is one of its legal moves.

After chance an edge leads to several nodes, which are told apart by a key of what their movers see.
Each root hangs from an edge of its own, and these are the first edges.
"""

import numpy as np

from duwang_env.core.jit import compiled, kernel

NONE = -1
_EVEN_SHARE = 0.2  # of the priors, so that a guide's blind spot is still looked at
NODE = np.dtype(
    [("key", "i8"), *((name, "i4") for name in ("parent", "sibling", "first", "end", "mover"))],
    align=True,
)
EDGE = np.dtype(
    [
        ("total", "f8"),  # of the rewards of its node's mover
        ("prior", "f4"),
        ("visits", "i4"),
        ("pending", "i4"),  # the simulations that have taken it and have no result yet
        ("action", "i4"),
        ("node", "i4"),
        ("child", "i4"),
        ("proof", "i4"),  # a simulation whose rewards are this move's exact value
    ],
    align=True,
)


@compiled
def _child(nodes: np.ndarray, edge: np.void, key: int) -> int:
    child = edge["child"]
    while child != NONE and nodes[child]["key"] != key:
        child = nodes[child]["sibling"]
    return child


@compiled
def _select(
    node: np.void, edges: np.ndarray, rewards: np.ndarray, exploration: float, lowest: float
) -> int:
    """By PUCT. A pending simulation counts as a loss, so that those of one wave spread out."""
    visits, taken, total = 0, 1, 0.0
    for edge in edges[node["first"] : node["end"]]:
        visits += edge["visits"]
        taken += edge["visits"] + edge["pending"]
        total += edge["total"]
    untried = total / visits if visits else 0.0
    best, best_score, bonus = node["first"], -np.inf, exploration * np.sqrt(taken)
    for index in range(node["first"], node["end"]):
        edge = edges[index]
        tries = edge["visits"] + edge["pending"]
        if edge["proof"] != NONE:
            score = rewards[edge["proof"], node["mover"]]
        else:
            score = (edge["total"] + lowest * edge["pending"]) / tries if tries else untried
            score += bonus * edge["prior"] / (1 + tries)
        if score > best_score:
            best, best_score = index, score
    return best


@kernel
def descend(
    nodes: np.ndarray,
    edges: np.ndarray,
    rewards: np.ndarray,
    exploration: float,
    lowest: float,
    at: np.ndarray,
    keys: np.ndarray,
    rows: np.ndarray,
    actions: np.ndarray,
) -> int:
    """Take the simulations `rows` one edge on from the edges that they are `at`, unless they have
    left the tree. Those that go on are put first in `rows`, with their actions, and counted."""
    going = 0
    for row in rows:
        child = _child(nodes, edges[at[row]], keys[row])
        if child != NONE and edges[at[row]]["proof"] == NONE:
            at[row] = _select(nodes[child], edges, rewards, exploration, lowest)
            edges[at[row]]["pending"] += 1
            rows[going], actions[going] = row, edges[at[row]]["action"]
            going += 1
    return going


@kernel
def expand(
    nodes: np.ndarray,
    edges: np.ndarray,
    used: np.ndarray,
    parents: np.ndarray,
    keys: np.ndarray,
    movers: np.ndarray,
    masks: np.ndarray,
    policies: np.ndarray,
) -> None:
    """Add a node for each row, with an edge for each legal action, while there is room.
    `used` counts the nodes and the edges."""
    for row, parent in enumerate(parents):
        is_full = used[1] + masks.shape[1] > len(edges)
        if is_full or _child(nodes, edges[parent], keys[row]) != NONE:
            continue
        node = nodes[used[0]]
        node["key"], node["mover"], node["first"] = keys[row], movers[row], used[1]
        node["parent"], node["sibling"] = parent, edges[parent]["child"]
        even = _EVEN_SHARE / masks[row].sum()
        for action, policy in enumerate(policies[row]):
            if masks[row, action]:
                edge = edges[used[1]]
                edge["action"], edge["node"] = action, used[0]
                edge["prior"] = even + (1 - _EVEN_SHARE) * policy
                edge["total"] = edge["visits"] = edge["pending"] = 0
                edge["child"] = edge["proof"] = NONE
                used[1] += 1
        node["end"], edges[parent]["child"] = used[1], used[0]
        used[0] += 1


@compiled
def _proof(node: np.void, edges: np.ndarray, rewards: np.ndarray, highest: float) -> int:
    """That of the node's best move, if all are proven or that one cannot be bettered."""
    best, best_reward, is_open = NONE, -np.inf, False
    for edge in edges[node["first"] : node["end"]]:
        if edge["proof"] == NONE:
            is_open = True
        elif rewards[edge["proof"], node["mover"]] > best_reward:
            best, best_reward = edge["proof"], rewards[edge["proof"], node["mover"]]
    return NONE if is_open and best_reward < highest else best


@kernel
def back_up(
    nodes: np.ndarray,
    edges: np.ndarray,
    rewards: np.ndarray,
    highest: float,
    at: np.ndarray,
    first: int,
    exact: np.ndarray,
) -> None:
    """Add the simulations from number `first` on to every edge that they took."""
    for row, last in enumerate(at):
        edge = edges[last]
        if exact[row]:
            edge["proof"] = first + row
        result = first + row if edge["proof"] == NONE else edge["proof"]
        while edge["node"] != NONE:
            node = nodes[edge["node"]]
            edge["total"] += rewards[result, node["mover"]]
            edge["visits"] += 1
            edge["pending"] -= 1
            above = edges[node["parent"]]
            if edge["proof"] != NONE:
                above["proof"] = _proof(node, edges, rewards, highest)
            edge = above


@kernel
def best_actions(
    nodes: np.ndarray, edges: np.ndarray, rewards: np.ndarray, out: np.ndarray
) -> None:
    """At each root, the most visited move that is not proven, or a proven one that is as good."""
    for root in range(len(out)):
        node, best = nodes[root], (-np.inf, -np.inf)
        most = (0.0, -np.inf)
        out[root] = edges[node["first"]]["action"]
        for edge in edges[node["first"] : node["end"]]:
            visits = float(edge["visits"])
            if edge["proof"] == NONE and visits and (visits, edge["total"]) > most:
                most, best = (visits, edge["total"]), (edge["total"] / visits, 0.0)
                out[root] = edge["action"]
        for edge in edges[node["first"] : node["end"]]:
            if edge["proof"] != NONE:
                # Of two lost moves, the one that took longer to refute may not be refuted.
                rank = rewards[edge["proof"], node["mover"]], float(edge["visits"])
                if rank > best:
                    best, out[root] = rank, edge["action"]
