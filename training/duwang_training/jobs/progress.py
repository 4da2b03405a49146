"""A progress bar on stderr."""

import os
import shlex
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from duwang_env.core.errors import one_line

Shown = bool | Callable[[float], None]  # or in place of a bar, what is told the share that is done


class _Unfailing:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> int:
        with suppress(OSError):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(OSError):
            self._stream.flush()


def unfailing(stream: TextIO | None) -> Any:
    """A stream that drops what it cannot write, so a closed pipe or a full disk ends no run."""
    return stream and _Unfailing(stream)


class ProgressBar:
    def __init__(self, progress: Progress, label: str, total: float, shown: Shown) -> None:
        self._progress, self._shown = progress, shown
        self._task = progress.add_task(one_line(label), total=total, status="")

    def advance(self, amount: float) -> None:
        self._progress.advance(self._task, amount)

    def resize(self, total: float) -> None:
        self._progress.update(self._task, total=total)

    def move_to(self, completed: float, status: str) -> None:
        self._progress.update(self._task, completed=completed, status=one_line(status))
        if callable(self._shown):
            self._shown(self._progress.tasks[0].percentage / 100)

    def say(self, line: str) -> None:
        """A line above the bar. Unlike the bar, it also reaches a log file as it happens."""
        if not self._progress.disable:
            self._progress.console.out(one_line(line), highlight=False)

    def say_how_to_resume(self, folder: Path) -> None:
        # Windows' cmd does not take single quotes, and no path there can hold a double one.
        quoted = f'"{folder}"' if os.name == "nt" else shlex.quote(str(folder))
        self.say(f"If this run stops, go on with: --out {quoted} --resume")


@contextmanager
def bar(label: str, total: float, *, shown: Shown) -> Iterator[ProgressBar]:
    hidden = callable(shown) or not shown
    with Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(elapsed_when_finished=True),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(file=unfailing(sys.stderr), stderr=True, quiet=hidden),
        disable=hidden,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=3600,  # a job reports only when it ends
    ) as progress:
        yield ProgressBar(progress, label, total, shown)
