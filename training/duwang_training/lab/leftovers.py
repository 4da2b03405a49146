"""What Kingdom War's own reports need, until it has a `Lab`."""

import importlib
import inspect
import itertools
from pathlib import Path
from typing import Any

from duwang_env import InputError
from duwang_training.lab import folder
from duwang_training.lab.plan import GIVEN_PRESETS

Files = folder.Files
Setting = dict[str, Any]
_OWN = ("control", "mechanics", "seeds", "steps", "start", "agent", "draft", "general")


def applies(game: Any) -> bool:
    return game.name == "kingdom-war"


def _call(tool: str, *first: Any, **given: Any) -> Any:
    report = importlib.import_module(f"duwang_training.games.kingdom_war.{tool}").report
    own = {n: given[n] for n in (*_OWN, "control_content") if given.get(n) is not None}
    for name in own.keys() - inspect.signature(report).parameters.keys():
        raise InputError(f"{name} does not go with kingdom-war")
    own |= {name: given[name] for name in ("preset", "games", "seed")}
    place = {name: given[name] for name in ("workers", "ray", "progress")}
    return report(given["spec"], *first, given["out"], place=place, **own)


def balance(**given: Any) -> Any:
    return _call("balance", **given)


def sweep(**given: Any) -> Any:
    return _call("sweep", given["grid"], **given)


def report_run(out: Any, command: str, request: object, **place: Any) -> Any:
    plan = GIVEN_PRESETS[0]
    return folder.report_run(out, command, request, plan=plan, seed=0, lang="en", **place)


def files_line(report: Path) -> str:
    return f"Report: {report} (and .json, .csv)"


def grid_points(grid: Any, make: Any) -> list[Any]:
    points = []
    for values in itertools.product(*grid.values()):
        setting = dict(zip(grid, values, strict=True))
        try:
            points.append(make(setting))
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in setting.items())
            raise InputError(f"grid, at {place}: {error}") from None
    return points
