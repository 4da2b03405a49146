"""The agents that a learner trains against."""

from collections.abc import Sequence

import numpy as np

from duwang_env import InputError
from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameBatch
from duwang_training.arena.guarded import FaultCounts, GuardedAgent


class StrictOpponent(GuardedAgent):
    """Its first fault stops the run, since a learner would take the forfeits for wins."""

    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray:
        actions = super().act(batch, rows, game_ids)
        if self.faults.forfeits:
            raise InputError(f"training stopped: {self.name} {self.faults.first_cause}")
        return actions


def check_plays(name: str, faults: FaultCounts) -> None:
    """A fault is a weakness for a responder to find, but an agent with nothing else is broken."""
    if faults.forfeits and faults.forfeits >= faults.moves:
        raise InputError(f"{name} failed at every move, first because it {faults.first_cause}")


class OpponentPool:
    """The games are shared evenly among its members, and each has one of them in all its seats."""

    def __init__(self, members: Sequence[AgentDriver]) -> None:
        self._members, self.wants_events = members, any(each.wants_events for each in members)

    def reset(self, seed: int) -> None:
        for number, member in enumerate(self._members):
            member.reset(derive(seed, number))

    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        chosen = game_ids // self._members[0].game.seats % len(self._members)
        for number, member in enumerate(self._members):
            if (own := chosen == number).any():
                actions[own] = member.act(batch, rows[own], game_ids[own])
        return actions
