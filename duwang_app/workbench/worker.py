"""A process of low priority that does one task at a time, and drops it for a newer one."""

import _thread
import contextlib
import pickle
import queue
import signal
import threading
import traceback
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from multiprocessing.connection import Connection
from typing import Any, Literal

from duwang_env import InputError
from duwang_training.jobs.child import Child, ChildEndedError, send

_GRACE_SECONDS = 3.0  # for a task to tidy up, once the process is to end


@dataclass
class Task:
    """A piece of work, as the server sees it."""

    latest: Any = None  # what it last sent
    status: Literal["working", "done", "stopped", "failed"] = "working"
    error: str | None = None  # None for a failure means that the process died

    def stop(self) -> None:
        if self.status == "working":
            self.status = "stopped"


class Worker:
    """The server's end. `niceness` is how far the process's priority is below the server's.

    With `once`, the process ends after its first task, and so frees its memory.
    """

    def __init__(self, niceness: int, *, once: bool = False) -> None:
        self._child = Child(_serve, niceness=niceness)
        self._number, self.task, self._lock = 0, Task(status="done"), threading.Lock()
        self.pid, self.alive = self._child.pid, True
        self._listener = threading.Thread(target=self._listen, args=[once], daemon=True)
        self._listener.start()

    def start(self, task: Task, work: Callable[..., None], *arguments: object) -> Task:
        """Run `work(channel, *arguments)` in place of any earlier task. One caller at a time."""
        with self._lock:
            self.task.stop()
            self._number, self.task = self._number + 1, task
            if not self.alive:
                task.status = "failed"
        # Pickled twice, so that the imports that it needs do not hold up the process's listener.
        self._child.send((self._number, pickle.dumps((work, arguments))))
        return task

    def close(self) -> None:
        """Stop the task, and wait for the process to end."""
        with self._lock:
            self.task.stop()
        self._child.send(None)
        self._listener.join(_GRACE_SECONDS)
        self._child.stop()

    def _listen(self, once: bool) -> None:
        with contextlib.suppress(ChildEndedError):
            while True:
                number, fields = self._child.receive()
                with self._lock:
                    if number == self._number and self.task.status == "working":
                        vars(self.task).update(fields)
                if once and "status" in fields:
                    self._child.stop()
        with self._lock:
            self.alive = False
            if self.task.status == "working":
                self.task.status = "failed"


class _Superseded(BaseException):
    """Not an `Exception`, which the work might catch."""


class Channel:
    """The process's end, which is the first argument of the work."""

    def __init__(self, pipe: Connection) -> None:
        self._pipe, self._number, self._interruptible = pipe, 0, False
        self._orders: queue.SimpleQueue[tuple[int, bytes] | None] = queue.SimpleQueue()

    def send(self, value: object) -> None:
        """Make `value` the task's `latest`."""
        send(self._pipe, (self._number, {"latest": value}))

    @contextlib.contextmanager
    def interruptible(self) -> Iterator[None]:
        """A part that a newer task may break off at any point. Nothing else is broken off."""
        try:
            self._interruptible = True
            self._check()
            yield
        finally:
            self._interruptible = False

    def _check(self, *_: object) -> None:
        if self._interruptible and not self._orders.empty():
            self._interruptible = False
            raise _Superseded

    def _listen(self) -> None:
        with contextlib.suppress(EOFError, OSError):
            while True:
                self._orders.put(self._pipe.recv())
                _thread.interrupt_main()

    def _perform(self, number: int, pickled: bytes) -> None:
        self._number, ending = number, {"status": "done"}
        try:
            work, arguments = pickle.loads(pickled)
            work(self, *arguments)
        except (_Superseded, Exception) as error:
            if not self._orders.empty():  # a library may have turned it into another error
                return
            if not isinstance(error, InputError):
                traceback.print_exc()
            ending = {"error": str(error) or type(error).__name__, "status": "failed"}
        send(self._pipe, (number, ending))


def _serve(pipe: Connection) -> None:
    """Perform each order that no newer one has replaced, until the order is None."""
    channel = Channel(pipe)
    signal.signal(signal.SIGINT, channel._check)
    threading.Thread(target=channel._listen, daemon=True).start()
    while order := channel._orders.get():
        if channel._orders.empty():
            channel._perform(*order)
