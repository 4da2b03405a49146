"""The agents that a learner trains against."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence

import numpy as np

from duwang_env import InputError
from duwang_env.core.driver import Agent, AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameBatch, GameSpec
from duwang_training.arena.guarded import FaultCounts
from duwang_training.ppo.settings import Settings


def check_plays(name: str, faults: FaultCounts) -> None:
    """A fault is a weakness for a responder to find, but an agent with nothing else is broken."""
    if faults.forfeits and faults.forfeits >= faults.moves:
        raise InputError(f"{name} failed at every move, first because it {faults.first_cause}")


class OpponentPool:
    """Who has the seats that the learner does not.

    Given `opponents`, they have all seats but one, and share the games evenly. Otherwise
    `frozen_seats` go to an earlier copy of the learner, which is drawn anew for each rollout.
    """

    def __init__(
        self, game: GameSpec, settings: Settings, opponents: Sequence[AgentDriver], seed: int
    ) -> None:
        self.seats = game.seats - 1 if opponents else min(settings.frozen_seats, game.seats - 1)
        self.wants_events = any(each.wants_events for each in opponents)
        self._game, self._playing, self._uses_copies = game, opponents, self.seats and not opponents
        self._copies: deque[AgentDriver] = deque(maxlen=settings.frozen_copies)
        self._copy_due = itertools.cycle(range(settings.rollouts_a_copy))
        self._random = np.random.default_rng(derive(seed, "copies"))
        for number, each in enumerate(opponents):
            each.reset(derive(seed, "opponent", number))

    def next_rollout(self, latest: Callable[[], Agent]) -> None:
        """`latest` makes a copy of the learner."""
        if self._uses_copies:
            if next(self._copy_due) == 0:
                self._copies.append(AgentDriver(latest(), self._game))
            self._playing = [self._copies[self._random.integers(len(self._copies))]]
            self._playing[0].reset(int(self._random.integers(2**62)))

    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray:
        actions = np.empty(len(rows), np.int64)
        chosen = game_ids // self._game.seats % len(self._playing)
        for number, member in enumerate(self._playing):
            if (own := chosen == number).any():
                actions[own] = member.act(batch, rows[own], game_ids[own])
        return actions
