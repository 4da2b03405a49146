"""Cutting off a user's function that loops for ever without calling an effect.

Tracing would slow every game. So a thread looks at the others' stacks now and then, and raises an
error in one that has stayed within a single call for too long.
"""

import ctypes
import os
import sys
import threading
import time
import traceback
import weakref
from collections.abc import Iterable
from types import CodeType, FrameType

from duwang_env.core.errors import InputError

MOST_SECONDS = 3.0  # of the process's CPU time, so that a pause in a debugger does not count
_LOOKS = 12  # within that time

_watched: weakref.WeakValueDictionary[int, CodeType] = weakref.WeakValueDictionary()
_started = threading.Event()


class EndlessLoopError(InputError):
    """Another thread can raise only a class, and so the message is its own."""

    def __str__(self) -> str:
        return f"a loop never ends, after {MOST_SECONDS:g} seconds without a question or a result"


def watch(codes: Iterable[CodeType]) -> None:
    for code in codes:
        _watched[id(code)] = code
        if not _started.is_set():
            _started.set()
            _start()


def _start() -> None:
    if _started.is_set():
        threading.Thread(target=_patrol, name="duwang-watchdog", daemon=True).start()


def _calls() -> dict[FrameType, int]:
    """Each call of a watched function that is under way, with its thread."""
    return {
        frame: thread
        for thread, innermost in sys._current_frames().items()
        for frame, _ in traceback.walk_stack(innermost)
        if id(frame.f_code) in _watched
    }


def _patrol() -> None:
    seen: dict[FrameType, tuple[float, int]] = {}  # since when, and in how many looks in a row
    while True:
        time.sleep(MOST_SECONDS / _LOOKS)
        now, calls = time.process_time(), _calls()
        seen = {frame: seen.get(frame, (now, 0)) for frame in calls}
        stuck = set()
        for frame, (since, looks) in seen.items():
            seen[frame] = since, looks + 1
            if looks >= _LOOKS and now - since >= MOST_SECONDS:
                stuck.add(calls[frame])
        for thread in stuck:
            error = ctypes.py_object(EndlessLoopError)
            ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(thread), error)


if hasattr(os, "register_at_fork"):  # a forked process has only the thread that forked
    os.register_at_fork(after_in_child=_start)
