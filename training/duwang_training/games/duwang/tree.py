"""Duwang's game tree, played out by the engine itself.

The engine makes a move and all its draws at once. So a chance node is a move that has been tried
and needs more cards than its script holds, and each of its children tries the move again with a
longer script. Cards drawn together are one branch, whatever their order, and
those drawn as the game ends have none.
"""

import functools
import math
from typing import Any, Self

import numpy as np

from duwang_agents.duwang import recall
from duwang_env.core.nodes import CHANCE, Nodes
from duwang_env.core.spec import NO_MOVER
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.bits import count, lowest, nth
from duwang_env.duwang.engine.cards import CARDS, NO_CARD
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.log import CARD, KIND, LOG, MAX_SCRIPT, PLAYER, Consequence
from duwang_env.duwang.engine.state import NOBODY, OVER, STATE, Decision
from duwang_env.duwang.game_batch import observe
from duwang_env.duwang.notation import ACTION_NAMES, names
from duwang_env.duwang.rules import Rules, packed
from duwang_env.duwang.spec import DuwangSpec
from duwang_env.duwang.views import Event, readable_events

_DEAL = -1  # in place of an action
_CHOOSE = np.array([[math.comb(n, k) for k in range(CARDS + 1)] for n in range(CARDS + 1)])
_NODE = np.dtype(
    [
        ("keys", np.uint64, 2),  # what each seat has seen, up to the latest decision
        ("pile", np.int64),  # at a chance node, the cards that may be drawn
        ("drawing", np.int8),  # and how many are
        ("action", np.int8),
        ("scripted", np.int8),
        ("script", np.int8, MAX_SCRIPT),
    ],
    align=True,
)
_QUESTIONS = {
    Decision.TRIM: "must discard",
    Decision.MAIN: "is to act",
    Decision.POTION: "must complete a potion",
    Decision.STANCE_COST: "must pay for the stance",
    Decision.MULLIGAN: "is discarding for a mulligan",
    Decision.DEFEND: "may defend against a face-down strike",
    Decision.CLASH: "may clash against {strike}",
    Decision.CLASH_REPLY: "may answer a clash",
    Decision.COUNTER: "may counterattack",
    Decision.HEAVY: "may add a heavy to {strike}",
    Decision.BREAK: "may break",
    Decision.CHAIN: "may go on after hitting with {strike}",
    Decision.AFTER_COMBO: "may go on after a combo",
}


def root(game: DuwangSpec) -> "DuwangNodes":
    nodes = np.zeros(1, _NODE)
    nodes["action"] = _DEAL
    return DuwangNodes(game.rules, nodes, np.zeros(1, STATE))


@kernel
def _take_branches(nodes: np.ndarray, states: np.ndarray, branches: np.ndarray) -> None:
    """Choose the action, or add to the script the set of cards that has the branch's number."""
    for row in range(len(nodes)):
        node, branch = nodes[row], branches[row]
        wanted, pile = np.int64(node.drawing), node.pile
        if not wanted:
            node.action, node.scripted = nth(states[row].legal, branch), 0
        while wanted:
            card, sets_with_it = lowest(pile), _CHOOSE[count(pile) - 1, wanted - 1]
            pile &= pile - 1
            if branch < sets_with_it:
                node.script[node.scripted] = card
                node.scripted += 1
                wanted -= 1
            else:
                branch -= sets_with_it


@kernel
def _find_draws(nodes: np.ndarray, events: np.ndarray, sizes: np.ndarray, after: Any) -> None:
    """Find the first cards drawn together beyond each script, and the pile that they came from."""
    for row in range(len(nodes)):
        node, drawn, first = nodes[row], 0, -1
        node.drawing, node.pile, left = 0, 0, after[row].pile
        end = sizes[row]
        if after[row].decision == OVER:  # cards drawn after the last move or pass change nothing
            while end and events[row, end - 1, KIND] >= Consequence.TURN.value:
                end -= 1
        for index in range(sizes[row]):
            kind = events[row, index, KIND]
            if index >= end and first < 0:
                break
            if kind == Consequence.RESHUFFLE.value and first >= 0:
                left = 0
                break
            drawn += kind == Consequence.DRAW.value
            if kind == Consequence.DRAW.value and drawn > node.scripted:
                first = index if first < 0 else first
                node.pile |= 1 << events[row, index, CARD]
                same_player = events[row, index, PLAYER] == events[row, first, PLAYER]
                node.drawing += same_player and index == first + node.drawing
        node.pile |= left


@functools.lru_cache(maxsize=2**16)
def _readable(seat: int, events: bytes) -> list[Event]:
    return readable_events(seat, np.frombuffer(events, np.int16).reshape(-1, 4))


class DuwangNodes(Nodes):
    """At a chance node, the state is the one before the move."""

    limit = 100_000_000
    how_to_shrink = (
        "Fewer cards in deck and a lower max_turns shrink it most, then lower hand_limit, trim_to, "
        "refill_to, first_hand, second_hand and start_hp; examples/miniature.toml sets them all"
    )

    def __init__(self, rules: Rules, nodes: np.ndarray, before: np.ndarray) -> None:
        """Play each node's action with its script, from the state before."""
        after, logs = _copy(before, slice(None)), np.zeros(len(nodes), LOG)
        logs["on"], logs["script"], logs["script_size"] = True, nodes["script"], nodes["scripted"]
        actions = nodes["action"].astype(np.int64)
        dealt, played = np.flatnonzero(actions == _DEAL), np.flatnonzero(actions != _DEAL)
        kernels.start_games(after, packed(rules), logs, dealt)
        kernels.play_games(after, packed(rules), logs, played, actions[played])
        sizes = logs["size"].astype(np.int64)
        self._events = logs["events"][:, : sizes.max()].copy()
        _find_draws(nodes, self._events, sizes, after)
        chance = nodes["drawing"] > 0
        self._sizes = np.where(chance, 0, sizes)
        for seat in (0, 1):
            keys = nodes["keys"][:, seat].copy()
            recall.extend(keys, np.full(len(keys), seat), self._events, self._sizes)
            nodes["keys"][:, seat] = keys
        _raw(after)[chance] = _raw(before)[chance]
        self._rules, self._nodes, self._states = rules, nodes, after
        seats = np.where(after["decision"] == OVER, np.int64(NO_MOVER), after["mover"])
        self.movers = np.where(chance, CHANCE, seats)
        draws = _CHOOSE[np.bitwise_count(nodes["pile"]), nodes["drawing"]]
        self.branches = np.where(chance, draws, np.bitwise_count(after["legal"]))

    def children(self, rows: np.ndarray, branches: np.ndarray) -> tuple[Self, np.ndarray]:
        nodes, states = _copy(self._nodes, rows), _copy(self._states, rows)
        _take_branches(nodes, states, branches.astype(np.int64))
        odds = np.where(self.movers[rows] == CHANCE, 1 / self.branches[rows], 1.0)
        return type(self)(self._rules, nodes, states), odds

    def payoffs(self, rows: np.ndarray) -> np.ndarray:
        winners = self._states["winner"][rows]
        return np.where(winners == NOBODY, 0.0, 1.0 - 2 * winners)

    def keys(self, rows: np.ndarray) -> np.ndarray:
        return self._nodes["keys"][rows, self.movers[rows]]

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return observe(self._states, self._rules, rows)

    def events(self, row: int, seat: int) -> list[Event]:
        return _readable(seat, self._events[row, : self._sizes[row]].tobytes())

    def describe(self, row: int) -> str:
        state, me = self._states[row], self.movers[row]
        strike = ACTION_NAMES[state["strike"]] if state["strike"] != NO_CARD else ""
        facts = [
            f"Turn {state['turns_played'] + 1}: holding {_listed(state['hand'][me])} against a "
            f"hand of {int(state['hand'][1 - me]).bit_count()}",
            f"on {state['hp'][me]} HP against {state['hp'][1 - me]}",
        ]
        if state["stance"] != NOBODY:
            facts.append("in the stance" if state["stance"] == me else "facing the stance")
        if discards := state["face_up"] | state["buried"][me]:
            facts.append(f"with {_listed(discards)} discarded")
        question = _QUESTIONS[Decision(state["decision"])].format(strike=strike)
        return f"{', '.join(facts)}, it {question}"

    def action_name(self, row: int, action: int) -> str:
        return ACTION_NAMES[action]


def _listed(cards: int) -> str:
    return " ".join(names(cards)) or "nothing"


def _raw(records: np.ndarray) -> np.ndarray:
    """NumPy copies records field by field, and plain bytes many times faster."""
    return records.view(f"V{records.itemsize}")


def _copy(records: np.ndarray, rows: Any) -> np.ndarray:
    return np.array(_raw(records)[rows]).view(records.dtype)
