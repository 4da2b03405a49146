"""An agent in a process of its own, so that a hang or a crash can cost it just one game."""

import contextlib
import functools
import pickle
import signal
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any, NoReturn

import cloudpickle
import numpy as np

from duwang_agents.program_agent import Moves
from duwang_env import InputError
from duwang_env.core.by_value import CodePickler
from duwang_env.core.driver import AgentDriver
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import describe
from duwang_training.arena.answers import Query, answer, failure, one_by_one, warm_up
from duwang_training.jobs.child import Child, ChildEndedError, send

GRACE_SECONDS = 2.0  # for an overrun to stop by itself before its process is killed
_ENDED = "ended its process"
_driver: AgentDriver  # in the agent's process


def _agents_content() -> object:
    return _driver.game.content


class _GamePickler(CodePickler):
    """The agent has the game's content already, and would not know a second copy's skills."""

    def __init__(self, game: GameSpec) -> None:
        super().__init__()
        self._content = game.content

    def reducer_override(self, thing: Any) -> Any:
        return (_agents_content, ()) if thing is self._content else super().reducer_override(thing)


def _dumps(game: GameSpec, message: Any) -> bytes:
    """A search is sent games, whose code may be the user's. Plain data pickles sooner."""
    if isinstance(query := message[0], Query) and "resample" in query.extras:
        return _GamePickler(game).dumps(message)
    return pickle.dumps(message)


class AgentProcess:
    def __init__(self, agent: object, game: GameSpec, timeout: float) -> None:
        try:
            self._pickled = cloudpickle.dumps((agent, game))
        except Exception as error:
            raise InputError(
                f"a move timeout needs an agent and game that can be pickled, or names: {error}"
            ) from error
        self._timeout, self._dumps = timeout, functools.partial(_dumps, game)
        self._child: Child | None = None

    def reset(self, seed: int) -> None:
        """Neither this nor loading is timed."""
        self._seed = seed
        pickled = None if self._child else self._pickled
        self._child = self._child or Child(_serve, dumps=self._dumps)
        try:
            self._child.send((pickled, seed))
            fault = self._child.receive()
        except ChildEndedError:
            fault = _ENDED
        if fault:
            self.stop()
            raise InputError(f"an agent cannot start in its own process: it {fault}")

    def answers(self, query: Query) -> Iterator[Moves]:
        """One for each game. They are sent together, and come back as they are made."""
        is_sent = False
        for row in range(len(query.masks)):
            if not self._child:
                self.reset(self._seed)
            assert self._child
            if not is_sent:
                self._child.send((query.part(slice(row, None)), self._timeout))
                is_sent = True
            try:
                action, faults, seconds = self._child.receive(self._timeout + GRACE_SECONDS)
            except (TimeoutError, ChildEndedError) as error:
                self.stop()
                is_sent, ended = False, isinstance(error, ChildEndedError)
                yield failure(_ENDED, 0) if ended else _overran(self._timeout)
            else:
                yield Moves(np.array([action]), faults, seconds)

    def stop(self) -> None:
        if self._child:
            self._child.stop()
        self._child = None


def _overran(timeout: float) -> Moves:
    return failure(f"took more than {timeout:g} s over a move", timeout)


class _Overrun(BaseException):
    """Not an Exception, so that an agent's own handlers let it through."""


def _interrupt(*_: object) -> NoReturn:
    raise _Overrun


def _serve(pipe: Connection) -> None:
    while True:
        match pipe.recv():
            case Query() as query, timeout:
                for single in one_by_one(query):
                    actions, faults, seconds = _timed_answer(single, timeout)
                    send(pipe, (int(actions[0]), faults, seconds))
            case pickled, seed:
                send(pipe, _reset(pickled, seed))


def _reset(pickled: bytes | None, seed: int) -> str | None:
    """Load the agent if one is given, and reset it. Returns its fault, if it has one."""
    global _driver
    try:
        if pickled:
            if hasattr(signal, "SIGALRM"):
                signal.signal(signal.SIGALRM, _interrupt)
            _driver = AgentDriver(*pickle.loads(pickled))
            if _driver.traits.trusted:
                warm_up(_driver)
        _driver._reset(seed)
    except Exception as error:
        return describe(error)
    return None


def _timed_answer(query: Query, timeout: float) -> Moves:
    """An alarm stops most overruns, which spares a restart and keeps the agent's memory."""
    alarm = getattr(signal, "setitimer", lambda *_: None)
    with contextlib.suppress(_Overrun):
        alarm(0, timeout)  # 0 is ITIMER_REAL, a name that Windows lacks
        reply = answer(_driver.agent, query)
        alarm(0, 0)
        if reply.seconds <= timeout:
            return reply
    return _overran(timeout)
