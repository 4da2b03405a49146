"""An agent in a process of its own, so that a hang or a crash can cost it just one game.

This keeps accidents apart. It is no sandbox: the agent runs with the caller's rights.
"""

import contextlib
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
from typing import IO, Any, NoReturn

import cloudpickle

from duwang_agents import load
from duwang_env import InputError
from duwang_env.duwang.rules import Rules
from duwang_training.arena.answers import Answer, Question, answer, describe, warm_up

GRACE_SECONDS = 2.0  # for an overrun to stop by itself before its process is killed
_ENDED = "ended its process"


class Isolated:
    def __init__(self, agent: object, timeout: float) -> None:
        try:
            self._agent = cloudpickle.dumps(agent)
        except Exception as error:
            raise InputError(
                f"a move timeout needs an agent that can be pickled, or its name: {error}"
            ) from error
        self._timeout = timeout
        self._process: Any = None

    def reset(self, rules: Rules, seed: int) -> None:
        """Neither this nor loading is timed."""
        self._last_reset = rules, seed
        if self._process is None:
            self._start()
        if (fault := self._request((rules, seed), None)) is not None:
            self.stop()
            raise InputError(f"an agent cannot start in its own process: it {fault}")

    def answer(self, question: Question) -> Answer:
        if self._process is None:
            self.reset(*self._last_reset)
        reply = self._request(question, self._timeout + GRACE_SECONDS)
        if isinstance(reply, Answer):
            return reply
        self.stop()
        return Answer(None, 0 if reply == _ENDED else self._timeout, reply)

    def stop(self) -> None:
        if self._process is not None:
            self._process.kill()
            self._process.wait()
            with contextlib.suppress(OSError):
                self._process.stdin.close()
            self._process = None

    def _start(self) -> None:
        program = f"import sys; sys.path[:] = {sys.path!a}; from {__name__} import serve; serve()"
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([sys.executable, "-c", program], stdin=pipe, stdout=pipe)
        self._replies: queue.SimpleQueue[Any] = queue.SimpleQueue()
        threading.Thread(
            target=_relay, args=(self._process.stdout, self._replies), daemon=True
        ).start()
        self._send((self._agent, self._timeout))

    def _send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # the relay reports a dead process
            pickle.dump(message, self._process.stdin)
            self._process.stdin.flush()

    def _request(self, message: object, patience: float | None) -> Any:
        self._send(message)
        try:
            return self._replies.get(timeout=patience)
        except queue.Empty:
            return _overran(self._timeout)


def _relay(source: IO[bytes], replies: queue.SimpleQueue[Any]) -> None:
    with source, contextlib.suppress(EOFError, pickle.UnpicklingError):
        while True:
            replies.put(pickle.load(source))
    replies.put(_ENDED)


def _overran(timeout: float) -> str:
    return f"took more than {timeout:g} s over a move"


class _Overrun(BaseException):
    """Not an Exception, so that an agent's own handlers let it through."""


def _interrupt(*_: object) -> NoReturn:
    raise _Overrun


def _timed_answer(agent: object, question: Question, timeout: float) -> Answer:
    """An alarm stops most overruns, which spares a restart and keeps the agent's memory."""
    alarm = getattr(signal, "setitimer", lambda *_: None)
    with contextlib.suppress(_Overrun):
        alarm(0, timeout)  # 0 is ITIMER_REAL, a name that Windows lacks
        reply = answer(agent, question)
        alarm(0, 0)
        if reply.seconds <= timeout:
            return reply
    return Answer(None, timeout, _overran(timeout))


def serve() -> None:
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # what the agent prints must not get among the replies
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if hasattr(signal, "SIGALRM"):
        signal.signal(signal.SIGALRM, _interrupt)
    (pickled, timeout), agent = pickle.load(requests), None
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            request, reply = pickle.load(requests), None
            if isinstance(request, Question):
                pickle.dump(_timed_answer(agent, request, timeout), replies)
            else:
                try:
                    agent = _unpack(pickled) if agent is None else agent
                    getattr(agent, "reset", lambda *_: None)(*request)
                except Exception as error:
                    reply = describe(error)
                pickle.dump(reply, replies)
            replies.flush()


def _unpack(pickled: bytes) -> object:
    agent = pickle.loads(pickled)
    agent = load(agent) if isinstance(agent, str) else agent
    warm_up(agent)
    return agent
