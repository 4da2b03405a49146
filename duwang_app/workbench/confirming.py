"""The quick preset's report on a variant: making it in a `Worker`, and reading it."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import msgspec

from duwang_app.workbench.comparison import comparison, shown_metrics
from duwang_app.workbench.worker import Channel
from duwang_env import InputError
from duwang_env.core.files import check_format, convert, read_mapping
from duwang_env.core.spec import GameSpec
from duwang_training import BalanceResult, balance
from duwang_training.jobs import progress
from duwang_training.lab.game import Lab
from duwang_training.reports.folders import claimed
from duwang_training.reports.words import Finding
from duwang_training.stats.intervals import Estimate


class _SentProgress(progress.ProgressBar):
    """Sends the share that is done, in place of drawing it."""

    def __init__(self, channel: Channel) -> None:
        self._channel, self._total = channel, 1.0

    def resize(self, total: float) -> None:
        self._total = total

    def move_to(self, completed: float, status: str) -> None:
        self._channel.send(min(completed / self._total, 1))

    def say(self, line: str) -> None:
        """The page has no place for these lines."""


def confirm(channel: Channel, game: GameSpec, folder: Path, options: Mapping[str, Any]) -> None:
    @contextlib.contextmanager
    def bar(label: str, total: float, *, shown: bool) -> Iterator[progress.ProgressBar]:
        yield _SentProgress(channel)

    progress.bar = bar  # this process makes one report, and has no terminal
    try:
        with channel.interruptible():
            balance(folder, game=game, **options)
    finally:
        # A stopped report's jobs are in the cache, and its folder is empty.
        with contextlib.suppress(InputError, OSError):
            with claimed(folder):  # which refuses one that has files, or that another run holds
                pass
            shutil.rmtree(folder)


class _Control(msgspec.Struct):
    figures: dict[str, Estimate | None]
    differences: dict[str, Estimate]


class _Path(msgspec.Struct):
    moving: bool


class _Report(msgspec.Struct):
    findings: list[Finding]
    figures: dict[str, Estimate | None]
    paths: dict[str, _Path]
    control: _Control | None
    example_games: dict[str, str]


def confirmed(lab: Lab, folder: Path) -> dict[str, Any]:
    """What the page shows of a finished report."""
    data = read_mapping(folder / "report.json")
    check_format(data.get("format"), BalanceResult.FORMAT)
    report = convert(data, _Report, "report")
    control = report.control or _Control(report.figures, {})
    moving = {name for name, path in report.paths.items() if path.moving}
    return comparison(lab, report.figures, control.figures, control.differences) | {
        "findings": report.findings,
        "moving": [name for name, each in shown_metrics(lab).items() if each.figure in moving],
        "examples": list(report.example_games),
    }
