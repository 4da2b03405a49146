"""The tree of an OpenSpiel game."""

from typing import TYPE_CHECKING, Self

import numpy as np
import pyspiel

from duwang_env.core.errors import InputError
from duwang_env.core.nodes import CHANCE, Nodes, hashed
from duwang_env.core.spec import NO_MOVER

if TYPE_CHECKING:
    from duwang_env.core.openspiel_game import OpenSpielSpec


def _mover(state: pyspiel.State) -> int:
    if state.is_chance_node():
        return CHANCE
    return NO_MOVER if state.is_terminal() else state.current_player()


class OpenSpielNodes(Nodes):
    limit = 2_000_000

    def __init__(self, spec: "OpenSpielSpec", states: list[pyspiel.State]) -> None:
        self._spec, self._states = spec, states
        movers = [_mover(state) for state in states]
        self._outcomes = [
            state.chance_outcomes() if mover == CHANCE else [(a, 1) for a in state.legal_actions()]
            for state, mover in zip(states, movers, strict=True)
        ]
        self.movers = np.array(movers, np.int64)
        self.branches = np.array([len(each) for each in self._outcomes], np.int64)
        if (self.branches[self.movers != NO_MOVER] == 0).any():
            raise InputError(f"the game {spec.name} asks a player to move, but allows no action")

    @property
    def how_to_shrink(self) -> str:  # type: ignore[override]
        fields = ", ".join(self._spec.loaded.get_type().parameter_specification)
        return f"Its parameters, for --set, are {fields}" if fields else "It has no parameters"

    def children(self, rows: np.ndarray, branches: np.ndarray) -> tuple[Self, np.ndarray]:
        states, odds = [], np.empty(len(rows))
        for index, (row, branch) in enumerate(zip(rows.tolist(), branches.tolist(), strict=True)):
            action, odds[index] = self._outcomes[row][branch]
            states.append(self._states[row].child(action))
        return type(self)(self._spec, states), odds

    def payoffs(self, rows: np.ndarray) -> np.ndarray:
        return np.array([self._states[row].returns()[0] for row in rows], float)

    def keys(self, rows: np.ndarray) -> np.ndarray:
        seen = (self._states[row].information_state_string() for row in rows)
        return np.array([hashed(text.encode()) for text in seen], np.uint64)

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        states, movers = [self._states[row] for row in rows.tolist()], self.movers[rows].tolist()
        return self._spec.tensors.observations(states, movers), self._spec.tensors.masks(states)

    def describe(self, row: int) -> str:
        return " ".join(self._states[row].information_state_string().split()) or "The first move"

    def action_name(self, row: int, action: int) -> str:
        return self._states[row].action_to_string(action)
