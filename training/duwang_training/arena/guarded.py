"""Anyone's agent in the arena. A fault costs it the game in which it happened, and no more."""

import functools
import hashlib
import os
import time
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from duwang_agents import load
from duwang_agents.loading import PackedAgent, packed_agent
from duwang_agents.players import players_of
from duwang_agents.program_agent import Moves, ProgramAgent
from duwang_agents.text.agent import TextAgent
from duwang_agents.text.usage import Usage, calls_a_game
from duwang_agents.user_agents import FunctionAgent
from duwang_env import InputError
from duwang_env.core.arrays import describe_illegal, illegal_rows
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.errors import notice, real_number
from duwang_env.core.spec import FORFEIT, GameSpec
from duwang_env.core.user_code import describe
from duwang_training.arena.answers import Query, answer, answer_each, one_by_one, warm_up
from duwang_training.arena.isolation import AgentProcess

_SEARCH_SLOWDOWN = 300


@dataclass(frozen=True)
class FaultCounts:
    forfeits: int = 0
    first_cause: str | None = None
    moves: int = 0
    seconds: float = field(default=0.0, compare=False)  # so that a repeated match is equal
    cached_moves: int = field(default=0, compare=False)  # those of `moves` that `seconds` omits
    usage: Usage | None = None  # of a text agent

    def __post_init__(self) -> None:
        if isinstance(self.usage, dict):  # as a job's result holds it
            object.__setattr__(self, "usage", Usage(**self.usage))

    def __add__(self, later: Self) -> "FaultCounts":
        both = self.usage and later.usage and self.usage + later.usage
        return FaultCounts(
            self.forfeits + later.forfeits,
            self.first_cause or later.first_cause,
            self.moves + later.moves,
            self.seconds + later.seconds,
            self.cached_moves + later.cached_moves,
            both or self.usage or later.usage,
        )

    def time_per_move(self) -> str:
        if self.moves == self.cached_moves or (self.usage and self.usage.recalled):
            return "not timed"
        each = self.seconds / (self.moves - self.cached_moves)
        return f"{each * 1e3:.1f} ms" if each >= 1e-3 else f"{each * 1e6:.1f} us"

    def complaint(self, name: str) -> list[str]:
        if self.usage:
            return [self.usage.summary(name)]
        if not self.forfeits:
            return []
        games = "1 game" if self.forfeits == 1 else f"{self.forfeits:,} games"
        return [f"{name} forfeited {games}, first because it {self.first_cause}"]


def too_many_calls(name: object) -> InputError:
    return InputError(
        f"{name} is a text agent, and this would take too many calls; it plays in match, "
        "tournament, exam and play"
    )


def _identity(agent: object) -> int:
    """Each load wraps a function anew, and each look-up binds a method anew."""
    if isinstance(agent, FunctionAgent):
        return id(getattr(agent.choose, "__self__", agent.choose))
    return id(agent)


class GuardedAgent(AgentDriver):
    """Where the agent fails, its action is FORFEIT. A program, or any agent with `move_timeout`,
    runs in a process of its own, so use this as a context manager.

    A text agent never forfeits: if its model cannot be reached in time, the work stops. Its calls
    may cost money, so it is asked nothing until a tool has said how many, by `announce`."""

    def __init__(self, agent: AgentLike, game: GameSpec, move_timeout: float | None = None) -> None:
        if move_timeout is not None and not real_number("move_timeout", move_timeout, 86_400):
            raise InputError("move_timeout must be more than 0")
        if agent is None:
            raise InputError("an agent is a name or an object with act, not None")
        self.source = agent if isinstance(agent, str | os.PathLike) else None
        super().__init__(agent, game, os.fspath(self.source) if self.source else None)
        if self.traits.trusted:
            warm_up(AgentDriver(self.agent, game))
        if self.text and self.source in (None, self.text.name):  # and not a user's maker of one
            self.name = self.text.name
            self.traits = replace(self.traits, trusted=self.text.is_served)
        self._announced = False
        self.move_timeout, self.faults = move_timeout, FaultCounts()
        self._ask_singly = False
        self._start_process()

    def _start_process(self) -> None:
        agent, timeout = self.source or self.agent, self.move_timeout
        if isinstance(self.agent, ProgramAgent):  # it is apart already
            self.agent.timeout, timeout = timeout or self.agent.timeout, None
            fields = self.agent.start().fields
            self.wants_events, self.wants_views = "events" in fields, "view" in fields
        if self.text:
            self.text.timeout, timeout = self.text.settings.timeout or timeout, None
        self._process = AgentProcess(agent, self.game, timeout) if timeout else None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        if self.text and self._announced and not error:
            self.text.finish()
        for each in (*self._copies, self):
            if each._process:
                each._process.stop()
            if isinstance(each.agent, ProgramAgent):
                each.agent.close()

    @property
    def text(self) -> TextAgent | None:
        return self.agent if isinstance(self.agent, TextAgent) else None

    @functools.cached_property
    def calls_a_game(self) -> float:
        """Roughly, for one seat. It is 0 for all but text agents."""
        return calls_a_game(self.text.wording) if self.text else 0.0

    def announce(self, *, games: int = 0, moves: int = 0) -> None:
        """Say how many calls a text agent will make: for one seat in so many `games`, or for so
        many `moves`. With neither, it is a game against a person, and nothing is said."""
        if not self.text:
            return
        self._announced = True
        if not (games or moves):
            return
        self.text.begin()
        rough = float(f"{games * self.calls_a_game:.2g}")
        count = f"about {rough:,.0f}" if games else f"{moves:,}"
        kept = len(self.text.transcript.earlier)
        reused = f", which has {kept:,} replies that are used again where they fit" if kept else ""
        notice.__wrapped__(  # each time, unlike other notices
            f"{self.name} will get {count} calls, and one more for each reply that names no legal "
            f"move. They are kept in {self.text.transcript.path}{reused}"
        )

    @functools.cached_property
    def packed(self) -> PackedAgent | None:
        """The agent as bytes for a worker, or None if it is the user's own code."""
        return packed_agent(self.source, self.game) if self.source else None

    @property
    def slowdown(self) -> float:
        """Roughly how many times longer than a network it takes over a move."""
        slow = self.packed and players_of(self.game).is_slow(self.packed.rest)
        return _SEARCH_SLOWDOWN if slow else 1

    @property
    def identity(self) -> int:
        return _identity(self.agent)

    def fingerprint(self) -> str | None:
        """Of the agent's file, if it has one: training it further makes it another agent."""
        content = self.packed and (self.packed.content or b"") + self.packed.statistics
        return hashlib.sha256(content).hexdigest() if content else None

    def _detach(self) -> None:
        self.faults = FaultCounts()
        self._start_process()
        if self._process:
            return
        if isinstance(self.agent, ProgramAgent | TextAgent):
            super()._detach()
            if self.text:
                self.text.take_usage()  # the calls so far are the original's to report
            return
        again = load(self.source, game=self.game) if self.source else self.agent
        # A name may give the same object each time, or a new wrapper of the same callable.
        if _identity(again) == self.identity:
            super()._detach()
        else:
            self.agent = again

    def take_faults(self) -> FaultCounts:
        """How it and its copies have behaved since this was last called."""
        total = FaultCounts()
        for each in (self, *self._copies):
            total, each.faults = total + each.faults, FaultCounts()
            if each.text:
                total += FaultCounts(usage=each.text.take_usage())
        return total

    def _reset(self, seed: int) -> None:
        self._ask_singly = False
        if self._process:
            return self._process.reset(seed)
        try:
            super()._reset(seed)
        except (Exception, SystemExit) as error:
            raise InputError(f"{self.name} cannot start: it {describe(error)}") from error

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        if isinstance(self.agent, ProgramAgent):
            actions, faults, seconds = self.agent.moves(observations, masks, **extras)
        elif self.text:
            if not self._announced:
                raise too_many_calls(self.name)
            start = time.perf_counter()
            actions, faults = self.text.act(observations, masks, **extras), {}
            seconds = time.perf_counter() - start
        else:
            actions, faults, seconds = self._moves(Query(observations, masks, extras))
        first_cause = faults[min(faults)] if faults else None
        raised = first_cause and first_cause.startswith("raised")  # and did not just overrun
        if faults and self.resampler and self.traits.trusted and (raised or not self._process):
            # A fault in our own search is the game's, so it is no forfeit.
            raise InputError(f"{self.name} cannot search: it {first_cause}")
        self.faults += FaultCounts(len(faults), first_cause, len(masks), seconds)
        return actions

    def _moves(self, query: Query) -> Moves:
        """A call that fails for many games costs at least one. Each is asked about alone to place
        the fault, and so are all until the next reset, so that no other fault gets a second try."""
        masks = query.masks
        singly = self._ask_singly or self._process or isinstance(self.agent, FunctionAgent)
        actions, faults, seconds = self._one_by_one(query) if singly else answer(self.agent, query)
        if faults and not singly and len(masks) > 1:
            self._ask_singly = True
            actions, placed, more_seconds = self._one_by_one(query)
            faults, seconds = placed or faults, seconds + more_seconds
        for row in illegal_rows(actions, masks):
            if row not in faults:
                faults[row] = describe_illegal(actions[row], masks[row], self.game.action_names)
        if faults:
            actions[list(faults)] = FORFEIT
        return Moves(actions, faults, seconds)

    def _one_by_one(self, query: Query) -> Moves:
        if isinstance(self.agent, FunctionAgent) and not self._process:
            return answer_each(self.agent.choose, query)
        actions, faults, seconds = np.zeros(len(query.masks), np.int64), {}, 0.0
        asked_here = (answer(self.agent, single) for single in one_by_one(query))
        for row, reply in enumerate(self._process.answers(query) if self._process else asked_here):
            actions[row], seconds = reply.actions[0], seconds + reply.seconds
            if reply.faults:
                faults[row] = reply.faults[0]
        return Moves(actions, faults, seconds)


class StrictAgent(GuardedAgent):
    """Its first fault stops the work, since a learner or a guide would take forfeits for play."""

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        actions = super()._ask(observations, masks, extras)
        if cause := self.faults.first_cause:
            raise InputError(f"stopped, because {self.name} {cause}")
        return actions
