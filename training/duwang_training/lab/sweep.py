"""The main metrics across a grid of rules."""

import dataclasses
import itertools
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from duwang_env import InputError, load_game
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules, Value, checked_rules, checked_value
from duwang_training.games.duwang.restrictions import HEADLINE
from duwang_training.jobs.pool import pool
from duwang_training.lab.arms import Arm
from duwang_training.lab.metrics import METRICS, metrics_of, written, written_rule
from duwang_training.lab.outcome import LabResult, starting_point
from duwang_training.lab.plan import planned
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.tables import text_table, write_csv
from duwang_training.stats.intervals import Estimate

GRID_FORMAT = "duwang-grid/1"
MOST_POINTS = 256
_IN_TERMINAL = ("first_player_win_rate", "turns", "games_with_finisher", "potions_per_game")

Setting = dict[str, Value]


@dataclass(frozen=True)
class Point:
    setting: Setting
    metrics: dict[str, Estimate | None]
    strength: Estimate | None  # its agents' win rate against the heuristic


@dataclass(frozen=True, kw_only=True)
class SweepResult(LabResult):
    """`rules` are those that each point changes."""

    FORMAT = "duwang-sweep/1"

    grid: dict[str, list[Value]]
    points: list[Point]

    def __str__(self) -> str:
        rows = [
            [written_rule(value) for value in point.setting.values()]
            + [written(point.metrics[name], METRICS[name].unit) for name in _IN_TERMINAL]
            for point in self.points
        ]
        headings = [*self.grid, *(METRICS[name].label for name in _IN_TERMINAL)]
        return "\n".join([text_table(headings, rows), self._files()])


def read_grid(path: PathLike) -> dict[str, Any]:
    grid = read_mapping(path)
    try:
        check_format(grid.pop("format", GRID_FORMAT), GRID_FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grid


def _decks(values: list[Any]) -> list[Any]:
    """The command line cuts values at commas and spaces, so there a semicolon ends each deck."""
    if not all(isinstance(each, str) and len(re.split(r"[,\s]", each)) == 1 for each in values):
        return values
    typed = re.split("[;\uff1b]", " ".join(values))
    try:
        return [checked_value("deck", deck) for deck in typed if deck.strip()]
    except InputError as error:
        raise InputError(f"grid: {error} (a semicolon goes between two decks)") from None


def _rules_at(grid: Mapping[str, Any], base: Rules) -> list[Rules]:
    if not isinstance(grid, Mapping) or not grid:
        raise InputError("a grid needs at least one field with its values, as in potion_heal=1,2,3")
    axes: list[Sequence[Any]] = []
    for name, values in grid.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"grid: {name} must be a list of values, not {values!r}")
        listed = list(itertools.islice(values, MOST_POINTS + 1))
        if len(listed) > MOST_POINTS:
            raise InputError(f"grid: {name} may have at most {MOST_POINTS} values")
        axes.append(_decks(listed) if name == "deck" else listed)
        if not axes[-1]:
            raise InputError(f"grid: {name} has no values")
    if (size := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points, and at most {MOST_POINTS} are allowed")
    points = []
    for values in itertools.product(*axes):
        setting = dict(zip(grid, values, strict=True))
        try:
            points.append(Rules.from_dict(base.changes() | setting))
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in setting.items())
            raise InputError(f"grid, at {place}: {error}") from None
    return list(dict.fromkeys(points))


def sweep(
    grid: Mapping[str, Iterable[Any]] | PathLike,
    out: PathLike | None = None,
    *,
    rules: Rules | None = None,
    preset: str = "quick",
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike = "champion",
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> SweepResult:
    """Retrain and measure at every combination of the grid's values, or those of a grid file."""
    base, seed = checked_rules(rules), whole_number("seed", seed, 0)
    fields = grid if isinstance(grid, Mapping) else read_grid(grid)
    variants = _rules_at(fields, base)
    plan = dataclasses.replace(planned(preset, seeds, steps, games), retrained=())
    network, started_from = starting_point(start)
    folder = run_folder(out, "sweep")
    require("train")
    # Seeded by the rules and not by their place, so that a wider grid reuses what it can.
    arms = [Arm(each, network, plan, derive(seed, repr(each.changes()))) for each in variants]
    for arm in arms:
        arm.play().rate_agents()
        for bar in HEADLINE:
            arm.bar(bar, retrain=False)
    with claimed(folder), pool("sweeping", workers, ray, progress=progress) as jobs:
        results = jobs.results(job for arm in arms for job in arm.jobs)
    points = []
    for arm in arms:
        pooled = arm.pooled(results)
        setting = {name: getattr(arm.rules, name) for name in fields}
        strength = pooled.figure("strength.heuristic")
        points.append(Point(setting, metrics_of(pooled), strength))
    result = SweepResult(
        game=load_game(rules=base),
        seed=seed,
        plan=plan,
        start=started_from,
        report=folder / "report.html",
        grid={name: list(dict.fromkeys(each.setting[name] for each in points)) for name in fields},
        points=points,
    )
    _write(result)
    return result


def _write(result: SweepResult) -> None:
    from duwang_training.lab.pages import write_sweep

    rows = [
        (point.setting | {"metric": name, "unit": METRICS[name].unit}, figure)
        for point in result.points
        for name, figure in point.metrics.items()
    ]
    result._save_json()
    write_csv(result.report.with_suffix(".csv"), rows)
    write_sweep(result)
