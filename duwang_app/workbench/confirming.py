"""The quick preset's report on a variant: making it in a `Worker`, and reading it."""

import contextlib
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import msgspec

from duwang_app.workbench.comparison import comparison, matchup_table, shown_metrics
from duwang_app.workbench.worker import Channel
from duwang_env import InputError
from duwang_env.core.files import check_format, convert, read_mapping
from duwang_env.core.spec import GameSpec
from duwang_training import BalanceResult, balance
from duwang_training.lab.game import Lab
from duwang_training.lab.matchups import Matchups
from duwang_training.reports.folders import claimed
from duwang_training.reports.words import Finding
from duwang_training.stats.intervals import Estimate


def confirm(channel: Channel, game: GameSpec, folder: Path, options: Mapping[str, Any]) -> None:
    try:
        with channel.interruptible():
            balance(folder, game=game, progress=channel.send, **options)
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


def confirmed(
    lab: Lab, folder: Path, language: str, matchups: Matchups | None
) -> dict[str, object]:
    """What the page shows of a finished report, in whichever language that was written."""
    data = read_mapping(folder / "report.json")
    check_format(data.get("format"), BalanceResult.FORMAT)
    report = convert(data, _Report, "report")
    told = {
        "findings": lab.words(language).findings(report.findings),
        "examples": list(report.example_games),
    }
    if matchups:
        return matchup_table(matchups, report.figures, report.findings) | told
    control = report.control or _Control(report.figures, {})
    moving = {name for name, path in report.paths.items() if path.moving}
    return (
        comparison(lab, report.figures, control.figures, control.differences)
        | told
        | {
            "moving": [name for name, each in shown_metrics(lab).items() if each.figure in moving],
        }
    )
