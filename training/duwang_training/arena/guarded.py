"""Anyone's agent in the arena. A fault costs it the game in which it happened, and no more."""

import copy
import functools
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from duwang_agents import Agent, load
from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.duwang.network.agent import GreedyAgent, NetworkAgent
from duwang_agents.loading import OneAtATime, PackedAgent, parcel_of
from duwang_agents.sampling import RandomAgent
from duwang_env import InputError
from duwang_env.core.errors import real_number
from duwang_env.core.files import PathLike
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Seated
from duwang_training.arena.answers import Answer, Question, answer, describe, questions, warm_up
from duwang_training.arena.isolation import Isolated


@dataclass(frozen=True)
class FaultCounts:
    forfeits: int = 0
    first_cause: str | None = None
    moves: int = 0
    seconds: float = 0.0

    def __add__(self, later: Self) -> "FaultCounts":
        return FaultCounts(
            self.forfeits + later.forfeits,
            self.first_cause or later.first_cause,
            self.moves + later.moves,
            self.seconds + later.seconds,
        )

    def _time_per_move(self) -> str:
        each = self.seconds / max(self.moves, 1)
        return f"{each * 1e3:.1f} ms" if each >= 1e-3 else f"{each * 1e6:.1f} µs"

    def complaint(self, name: str) -> list[str]:
        games = f"{self.forfeits:,} game{'s' * (self.forfeits > 1)}"
        return [f"{name} forfeited {games}, first because it {self.first_cause}"] * bool(
            self.forfeits
        )


class GuardedAgent(Seated):
    """With `move_timeout` the agent runs in its own process, so use this as a context manager."""

    forfeits = True

    def __init__(self, agent: Agent | PathLike, move_timeout: float | None = None) -> None:
        if move_timeout is not None and not real_number("move_timeout", move_timeout, 86_400):
            raise InputError("move_timeout must be more than 0")
        self.spec = os.fspath(agent) if isinstance(agent, str | os.PathLike) else None
        self.name = self.spec or type(agent).__name__
        player: Any = load(agent) if isinstance(agent, str | os.PathLike) else agent
        if player is None:
            raise InputError("an agent is a name or an object with act, not None")
        super().__init__(player)
        warm_up(player)
        self._isolated = Isolated(self.spec or player, move_timeout) if move_timeout else None
        self._move_timeout, self.conduct = move_timeout, FaultCounts()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._isolated:
            self._isolated.stop()

    @property
    def shareable(self) -> bool:
        """Whether copies of it can play in threads, to the same result."""
        return not self._isolated and type(self.agent) in (
            GreedyAgent,
            HeuristicAgent,
            NetworkAgent,
            RandomAgent,
        )

    @functools.cached_property
    def parcel(self) -> PackedAgent | None:
        """None for an agent that only this process can be trusted to play."""
        return parcel_of(self.spec) if self.spec else None

    @property
    def timed(self) -> bool:
        return self._isolated is not None

    def fingerprint(self) -> str | None:
        """Of the agent's file, if it has one: training it further makes it another agent."""
        content = self.parcel and self.parcel.content
        return hashlib.sha256(content).hexdigest() if content else None

    def twin(self) -> "GuardedAgent":
        """A second copy, for games that must not disturb those in which this one sits."""
        twin = GuardedAgent(self.spec or self.agent, self._move_timeout)
        if twin.agent is self.agent and not twin._isolated:
            try:
                twin.agent = copy.deepcopy(self.agent)
            except Exception as error:
                raise InputError(
                    f"{self.name} cannot be copied; name its class: {error}"
                ) from error
        return twin

    def take_conduct(self) -> FaultCounts:
        """How it has behaved since this was last called."""
        conduct, self.conduct = self.conduct, FaultCounts()
        return conduct

    def reset(self, rules: Rules, seed: int) -> None:
        if self._isolated:
            self._unheard.clear()
            self._isolated.reset(rules, seed)
            return
        try:
            super().reset(rules, seed)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.name} cannot start: it {describe(error)}") from error

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        actions, faults, seconds = np.zeros(len(masks), np.int64), {}, 0.0
        for rows, reply in self._answers(Question(observations, masks.copy(), extras)):
            seconds += reply.seconds
            if reply.actions is None:
                faults[rows.start] = reply.fault
            else:
                actions[rows] = reply.actions
        inside = actions.clip(0, ACTIONS - 1)
        illegal = (inside != actions) | (masks[np.arange(len(masks)), inside] == 0)
        for row in np.flatnonzero(illegal).tolist():
            faults.setdefault(row, _illegal(int(actions[row]), masks[row]))
        for row in faults:
            actions[row] = masks[row].argmin()  # an illegal action, which the referee makes a loss
        first_cause = faults[min(faults)] if faults else None
        self.conduct += FaultCounts(len(faults), first_cause, len(masks), seconds)
        return actions

    def _answers(self, question: Question) -> Iterator[tuple[slice, Answer]]:
        """One answer for all the games if that works, or else one for each, to place the fault."""
        games = len(question.masks)
        if not (self._isolated or isinstance(self.agent, OneAtATime) or games == 1):
            together = answer(self.agent, question)
            if together.actions is not None:
                yield slice(0, games), together
                return
        for row, single in enumerate(questions(question)):
            reply = self._isolated.answer(single) if self._isolated else answer(self.agent, single)
            yield slice(row, row + 1), reply


def _illegal(action: int, mask: np.ndarray) -> str:
    played = ACTION_NAMES[action] if 0 <= action < ACTIONS else f"action {action}"
    legal = ", ".join(ACTION_NAMES[each] for each in np.flatnonzero(mask))
    return f"played {played}, when the legal moves were {legal}"
