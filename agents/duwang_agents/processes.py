"""A user's program as a process that cannot hang or outlive this one. This is no sandbox."""

import contextlib
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from io import BufferedReader
from typing import IO

from duwang_env.core.errors import one_line

MAX_LINE = 2**20  # bytes
_KEPT_STDERR = 500  # bytes
_GRACE_SECONDS = 2.0  # for a process to end by itself
POLL_SECONDS = 0.1  # an endless wait would not see Ctrl-C on Windows
# It waits for its input to close, as it does however this process ends, and then kills its group:
# the child, even if stuck in compiled code, and whatever the child has started.
_GUARD = "read line; kill -s KILL 0"


def own_group(cleanup: contextlib.ExitStack) -> int:
    """A new process group, which Ctrl-C does not reach. It is killed on `cleanup`, or when this
    process ends. Windows has none, and gets 0."""
    if sys.platform == "win32":
        return 0
    guard = subprocess.Popen(_GUARD, shell=True, stdin=subprocess.PIPE, process_group=0)
    cleanup.enter_context(guard)
    cleanup.callback(_kill_group, guard.pid)  # the child may have killed or stopped the guard
    return guard.pid


def _kill_group(leader: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(leader, signal.SIGKILL)


class NoAnswerError(Exception):
    """Its message completes "it ..."."""


class LineProcess:
    """A command that answers each request with one line, and any empty ones. No shell sees it.

    Threads do the reading and writing, since either could block for ever.
    """

    def __init__(self, command: Sequence[str], folder: str) -> None:
        self._cleanup, self.owner, pipe = contextlib.ExitStack(), os.getpid(), subprocess.PIPE
        try:
            self._process = process = subprocess.Popen(
                command,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                cwd=folder,
                process_group=own_group(self._cleanup) or None,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except (OSError, ValueError) as error:
            self._cleanup.close()
            raise NoAnswerError(f"could not be run: {getattr(error, 'strerror', error)}") from None
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.kill)
        self._requests: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._lines: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._stderr = b""
        self._stderr_reader = threading.Thread(
            target=self._keep, args=[process.stderr], daemon=True
        )
        self._stderr_reader.start()
        threading.Thread(
            target=self._relay, args=[process.stdin, process.stdout], daemon=True
        ).start()

    def _relay(self, stdin: IO[bytes], stdout: IO[bytes]) -> None:
        """It reads only when a line is due, so a flood fills the pipe and not our memory."""
        with stdout, contextlib.suppress(OSError), stdin:
            while request := self._requests.get():
                with contextlib.suppress(OSError):  # if it has ended, the read shows that
                    stdin.write(request)
                    stdin.flush()
                while (line := stdout.readline(MAX_LINE + 1)).isspace():
                    pass
                self._lines.put(line)

    def _keep(self, stderr: BufferedReader) -> None:
        with stderr:
            while more := stderr.read1():
                self._stderr = (self._stderr + more)[-_KEPT_STDERR:]

    def ask(self, request: bytes, timeout: float) -> bytes:
        """After a `NoAnswerError`, the process must be stopped."""
        self._requests.put(request)
        deadline = time.monotonic() + timeout
        while True:
            try:
                line = self._lines.get(timeout=min(timeout, POLL_SECONDS))
                break
            except queue.Empty:
                if time.monotonic() >= deadline:
                    raise NoAnswerError(f"gave no answer in {timeout:g} s") from None
                if self._process.poll() is not None:
                    self._cleanup.close()  # what it started may be holding its output open
        if len(line) > MAX_LINE:
            raise NoAnswerError(f"wrote a line of more than {MAX_LINE // 2**20} MiB")
        if line:
            return line
        if (code := self._exit_code()) is None:
            raise NoAnswerError("closed its output")
        raise NoAnswerError(f"exited with code {code}" if code >= 0 else f"died of signal {-code}")

    def _exit_code(self) -> int | None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            return self._process.wait(_GRACE_SECONDS)
        return None

    def stop(self, *, at_once: bool = False) -> None:
        """Close its input, give it a moment to end, and then kill it and all that it started."""
        if os.getpid() == self.owner:  # and not a fork of it
            with self._cleanup:
                if at_once:  # first, or its complaints of a closed pipe would end its stderr
                    self._cleanup.close()
                self._requests.put(None)
                self._exit_code()

    def stderr_tail(self) -> str:
        """The end of what a stopped process wrote there, as one printable line."""
        self._stderr_reader.join(_GRACE_SECONDS)
        return one_line(self._stderr.decode(errors="replace").replace("\r\n", "\n").strip())
