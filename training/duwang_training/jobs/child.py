"""The one way to run a child process of ours. It keeps accidents apart, and is no sandbox."""

import contextlib
import ctypes
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator, Mapping
from multiprocessing import resource_tracker
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from multiprocessing.util import Finalize
from typing import Any, TypeVar

import cloudpickle
import loky.backend.resource_tracker

from duwang_agents.processes import POLL_SECONDS, own_group
from duwang_training.jobs.progress import unfailing

T = TypeVar("T")
_Dumps = Callable[[object], bytes]
# It stays in our process group, and passes Ctrl-Z on to the child's, $0, whose guard must run on.
# It then takes the signal's usual effect, so that the child is stopped for just as long as we are.
_CTRL_Z_RELAY = """
suspend_child() {
    kill -s STOP -- -$0; kill -s CONT $0; trap - TSTP; kill -s TSTP $$
    trap suspend_child TSTP; kill -s CONT -- -$0; interrupted=yes
}
trap suspend_child TSTP; trap '' INT
while interrupted=; read line; [ "$interrupted" ]; do :; done
"""


class ChildEndedError(Exception):
    """The process ended before it answered."""


class _ChildTracebackError(Exception):
    """Holds the child's traceback, as the cause of the error that it raised."""


def send(pipe: Connection, message: object, dumps: _Dumps = pickle.dumps) -> None:
    with contextlib.suppress(OSError):  # the other end has gone, which its reader deals with
        pipe.send_bytes(dumps(message))


def _answer_calls(pipe: Connection) -> None:
    while True:
        request = pipe.recv_bytes()
        try:
            work, arguments = pickle.loads(request)
            send(pipe, (work(*arguments), None, ""))
        except Exception as error:
            send(pipe, (None, _sendable(error), traceback.format_exc()))


def _sendable(error: Exception) -> Exception:
    try:
        return pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(repr(error))


class Child:
    """A process that Ctrl-C does not reach, and that ends with this one, however that ends.

    It answers `call`, or else runs `serve(pipe)`, which has the other end of `send` and `receive`.
    What it prints goes to stderr. `niceness` is how far its priority is below ours. Ctrl-Z reaches
    it only if it `suspends`, since the pause would count against any time limit.
    """

    def __init__(
        self,
        serve: Callable[[Connection], None] = _answer_calls,
        *,
        environment: Mapping[str, str] | None = None,
        niceness: int = 0,
        suspends: bool = False,
        dumps: _Dumps = cloudpickle.dumps,
    ) -> None:
        self._dumps, cleanup = dumps, contextlib.ExitStack()
        # At exit this runs before multiprocessing waits for its children.
        self._finalize = Finalize(self, cleanup.close, exitpriority=0)
        self._pipe, theirs = multiprocessing.Pipe()
        if (group := own_group(cleanup)) and suspends:
            relay = subprocess.Popen([_CTRL_Z_RELAY, str(group)], shell=True, stdin=subprocess.PIPE)
            cleanup.enter_context(relay)
            cleanup.callback(relay.kill)
        self._process = loky.backend.get_context("loky").Process(
            target=_main,
            args=(serve, theirs, group, sys.path),
            # Or a user's random.py in the current folder would be imported in place of Python's.
            env={**(environment or {}), "PYTHONSAFEPATH": "1"},
        )
        with theirs, _interrupts_held(), _as_no_daemon():
            self._process.start()
            cleanup.callback(_kill, self._process)
        self.pid: int = self._process.pid
        if niceness:
            _lower_priority(self._process, niceness)

    @property
    def alive(self) -> bool:
        return self._process.is_alive()

    def send(self, message: object) -> None:
        send(self._pipe, message, self._dumps)

    def receive(self, timeout: float = math.inf) -> Any:
        """The next message. After a `TimeoutError` or a `ChildEndedError` the process is gone."""
        deadline = time.monotonic() + timeout
        try:
            # What it started may be holding the pipe open, so its end may not show there.
            while not self._pipe.poll(POLL_SECONDS):
                if not (self.alive or self._pipe.poll()):
                    raise EOFError
                if time.monotonic() > deadline:
                    raise TimeoutError
            return self._pipe.recv()
        except (EOFError, OSError) as error:
            self.stop()
            raise error if isinstance(error, TimeoutError) else ChildEndedError from None

    def call(self, work: Callable[..., T], *arguments: object, timeout: float = math.inf) -> T:
        """The result of `work(*arguments)` in the process. Its error is raised here."""
        self.send((work, arguments))
        result, error, trace = self.receive(timeout)
        if error is not None:
            raise error from _ChildTracebackError(trace)
        return result

    def stop(self) -> None:
        """Kill the process and, except on Windows, all that it started."""
        self._finalize()


@contextlib.contextmanager
def _interrupts_held() -> Iterator[None]:
    """A process that starts meanwhile inherits the hold, so Ctrl-C cannot break its imports."""
    if sys.platform == "win32":
        yield
        return
    for tracker in (resource_tracker, loky.backend.resource_tracker):
        tracker.ensure_running()  # starting one would lift the hold
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


@contextlib.contextmanager
def _as_no_daemon() -> Iterator[None]:
    """A worker of a user's pool may start no process, lest that be orphaned. Ours cannot be."""
    ours = multiprocessing.current_process()
    was_daemon, ours.daemon = ours.daemon, False
    try:
        yield
    finally:
        ours.daemon = was_daemon


def _lower_priority(process: BaseProcess, niceness: int) -> None:
    if sys.platform == "win32":
        handle = ctypes.c_void_p(process.sentinel)
        ctypes.windll.kernel32.SetPriorityClass(handle, subprocess.IDLE_PRIORITY_CLASS)
    elif process.pid:
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, process.pid, os.nice(0) + niceness)


def _kill(process: BaseProcess) -> None:
    if process.pid and process.is_alive():  # loky's own process has no `kill`
        with contextlib.suppress(OSError):
            os.kill(process.pid, getattr(signal, "SIGKILL", signal.SIGTERM))
    process.join()


def _end_with_parent(group: int) -> None:
    parent = multiprocessing.parent_process()
    assert parent
    if sys.platform == "win32":
        threading.Thread(target=lambda: (parent.join(), os._exit(1)), daemon=True).start()
        return
    with contextlib.suppress(OSError):
        os.setpgid(0, group)
    if os.getppid() != parent.pid:  # it ended before this process was in the group
        os._exit(1)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])


def _main(
    serve: Callable[[Connection], None], pipe: Connection, group: int, path: list[str]
) -> None:
    signal.signal(signal.SIGINT, lambda *_: None)
    _end_with_parent(group)
    sys.path[:] = path  # loky takes "" for the folder in which the parent began
    # A user's code may start processes of its own, and must find Python's usual settings.
    del os.environ["PYTHONSAFEPATH"]
    multiprocessing.set_start_method(None, force=True)
    os.dup2(2, 1)
    sys.stdout = sys.stderr = unfailing(sys.stderr)
    with contextlib.suppress(EOFError, ConnectionError):
        serve(pipe)
