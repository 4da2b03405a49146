"""The main metrics across a grid of rules."""

import dataclasses
import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike, needed_capability
from duwang_training.lab.experiment import Experiment
from duwang_training.lab.figures import stalls, written
from duwang_training.lab.game_lab import GAMES_PACKAGE, Value, changed, lab_of, options_for
from duwang_training.lab.instant import experiment_for, prepare
from duwang_training.lab.plan import planned
from duwang_training.lab.results import (
    LabResult,
    files_line,
    report_run,
    saved_agents,
    start_mismatches,
    starting_point,
)
from duwang_training.reports.findings import STALLING, bullets
from duwang_training.reports.tables import csv_table, text_table
from duwang_training.stats.intervals import Estimate

GRID_FORMAT = "duwang-grid/1"
MOST_POINTS = 256
MOST_AGENTS = 10_000  # points times seeds
_AGENTS_AT_ONCE = 256  # bounds memory

T = TypeVar("T")
Setting = dict[str, Value]


@dataclass(frozen=True)
class Point:
    setting: Setting
    metrics: dict[str, Estimate | None]
    strength: Estimate | None  # its agents' win rate against the game's baseline agent
    steps: int  # of retraining, which ends early if the figures settle
    games: int  # in each seed's main matches; fewer if they are long
    moving: list[str]  # the metrics that had not
    outside: list[str]  # the ways in which its rules were new to the start
    stalling: bool  # whether many of its games reached the turn limit


@dataclass(frozen=True, kw_only=True)
class SweepResult(LabResult):
    """The result of `sweep`.

    Attributes:
        grid: The values of each field that was varied.
        points: For each combination, its `setting`, its `metrics` by name, and its agents'
            `strength`: their win rate against the game's baseline agent. Its `steps` of
            retraining and its `games` may differ from the plan's. `moving` lists any metrics that
            had not settled.
            `outside` gives the ways in which its rules were new to the start, and `stalling`
            whether many of its games reached the turn limit.
        agents: For each point, the file of its first seed's agent.
        rules: Those that each point changes.
        plan: The `seeds`, the most `steps` and the usual `games` at each point.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "duwang-sweep/1"

    grid: dict[str, list[Value]]
    points: list[Point]

    def __str__(self) -> str:
        lab = lab_of(self.game)
        metrics = {name: lab.metrics[name] for name in lab.printed_metrics}

        rows = [
            [lab.written_rule(value) for value in point.setting.values()]
            + [
                written(point.metrics[name], each.unit) + ("*" if name in point.moving else "")
                for name, each in metrics.items()
            ]
            + ["stalling" if point.stalling else ""]
            for point in self.points
        ]
        table = text_table([*self.grid, *(each.label for each in metrics.values()), ""], rows)
        notes = []
        if any(name in point.moving for point in self.points for name in metrics):
            notes.append("* Still moving when the retraining ended; its interval allows for that.")
        if any(point.stalling for point in self.points):
            notes.append(f"Stalling: {STALLING}")
        return "\n".join([*bullets(self.plan.caveats()), table, *notes, files_line(self.report)])


def read_grid(path: PathLike) -> dict[str, Any]:
    grid = read_mapping(path)
    try:
        check_format(grid.pop("format", GRID_FORMAT), GRID_FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grid


def grid_points(
    grid: Mapping[str, Any],
    make: Callable[[Setting], T],
    values_of: Callable[[str, list[Any]], list[Any]] = lambda field, values: values,
) -> list[T]:
    """What `make` gives for each combination of a grid's values."""
    if not isinstance(grid, Mapping) or not grid:
        raise InputError("a grid needs at least one field with its values, as in FIELD=1,2,3")
    axes: list[Sequence[Any]] = []
    for name, values in grid.items():
        if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
            raise InputError(f"grid: {name} must be a list of values, not {values!r}")
        listed = list(itertools.islice(values, MOST_POINTS + 1))
        if len(listed) > MOST_POINTS:
            raise InputError(f"grid: {name} may have at most {MOST_POINTS} values")
        axes.append(values_of(name, listed))
        if not axes[-1]:
            raise InputError(f"grid: {name} has no values")
    if (size := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points, and at most {MOST_POINTS} are allowed")
    points = []
    for values in itertools.product(*axes):
        setting = dict(zip(grid, values, strict=True))
        try:
            points.append(make(setting))
        except InputError as error:
            place = ", ".join(f"{name}={value}" for name, value in setting.items())
            raise InputError(f"grid, at {place}: {error}") from None
    return points


def sweep(
    grid: Mapping[str, Iterable[Any]] | PathLike,
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: Any = None,
    preset: str = "quick",
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    agent: Agent | PathLike | None = None,
    general: str | Sequence[str] | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Any:
    """Measure the game at every point of a grid of rules.

    For Duwang it retrains agents at each. If it is stopped, the same call finishes it.

    Args:
        grid: The values to try for each field, or a file of them. It may have 256 points, and
            its points times `seeds` may come to 10,000. For Kingdom War, a field may also be
            "content", or "hp." and a general's name.
        out: A new or empty folder for the report. By default, one under `runs/`.
        game: "duwang" or "kingdom-war", or either as `duwang_env.load_game` gives it. By default,
            the game and rules are those that `start` or `agent` was made for, or else Duwang's.
        rules: The rules to start from, or a dict of changes from the defaults.
        preset: "quick"; "full" for more seeds, steps and games; or for Duwang "instant", an
            estimate with no retraining.
        seeds: For Duwang, how many agents to retrain, from 2 to 1,000.
        steps: For Duwang, the most decisions of retraining for each, up to 10 billion.
        games: For Duwang, those in each of a seed's main matches, up to 1,000,000. For Kingdom War,
            those at each point.
        start: For Duwang, the shipped agent or checkpoint to retrain; "master" by default.
        agent: For Kingdom War, who plays every seat; "heuristic" by default.
        general: For Kingdom War, any generals whose worth is measured at each point.
        seed: Of all the training and deals.
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to work on instead.
        progress: Show a progress bar.

    Returns:
        A `SweepResult`, or a `duwang_training.kingdom_war.SweepResult`.

    Example:
        >>> tiny = sweep({"start_hp": [1, 2]}, seeds=2, steps=0, games=4, workers=1)
        >>> [point.setting for point in tiny.points]
        [{'start_hp': 1}, {'start_hp': 2}]
    """
    spec, seed = game_for([start, agent], game, rules), whole_number("seed", seed, 0)
    report = needed_capability(spec, GAMES_PACKAGE, "sweep", "sweep").report
    own = {"seeds": seeds, "steps": steps, "start": start, "agent": agent, "general": general}
    own = options_for(report, f"a sweep of {spec.name}", **own)
    fields = grid if isinstance(grid, Mapping) else read_grid(grid)
    place = {"workers": workers, "ray": ray, "progress": progress}
    return report(spec, fields, out, preset=preset, games=games, seed=seed, place=place, **own)


def retrained_sweep(
    game: GameSpec,
    fields: Mapping[str, Any],
    out: PathLike | None,
    *,
    preset: str,
    games: int | None,
    seed: int,
    place: dict[str, Any],
    seeds: int | None = None,
    steps: int | None = None,
    start: PathLike | None = None,
) -> SweepResult:
    """`sweep` for a game that has a `GameLab`. `place` is for `report_run`."""
    lab = lab_of(game, "sweep")
    every = grid_points(fields, lambda setting: changed(game.rules, setting), lab.grid_values)
    variants, plan = list(dict.fromkeys(every)), planned(preset, seeds, steps, games)
    if (agents := len(variants) * plan.seeds) > MOST_AGENTS:
        raise InputError(f"points times seeds must be at most {MOST_AGENTS:,}, not {agents:,}")
    if plan.instant:
        plan = dataclasses.replace(plan, retrained=lab.main_mechanics)
    begun = starting_point(lab, start)
    request = lab.game, list(fields), variants, plan, begun.name, seed

    def experiment_at(rules: Any) -> Experiment:
        # Seeded by the rules and not by their place, so that a wider grid reuses what it can.
        own_seed = derive(seed, repr(rules.changes()))
        return experiment_for(lab.game.with_rules(rules), begun, plan, own_seed)

    def measuring(experiment: Experiment) -> Experiment:
        for mechanic in lab.main_mechanics:
            experiment.restrict(mechanic)
        return experiment.play().rate_agents()

    # Before the folder is made, as a point may be refused.
    effort = sum(measuring(experiment_at(rules)).effort() for rules in variants)
    with report_run(out, "sweep", request, **place) as run:
        run.jobs.expect(effort)
        points, files = list[Point](), dict[str, bytes]()
        at_once = max(_AGENTS_AT_ONCE // plan.seeds, 1)
        for first in range(0, len(variants), at_once):
            experiments = list(map(experiment_at, variants[first : first + at_once]))
            prepare(experiments, run.jobs)
            results = run.jobs.results(job for each in experiments for job in measuring(each).jobs)
            for each in experiments:
                summary, used = each.summary(results), each.plan.steps
                stem = f"point-{len(points)}-seed"
                files |= saved_agents(each.agents[:1], each.game, begun.name, used, stem)
                setting = {name: getattr(each.game.rules, name) for name in fields}
                points.append(
                    Point(
                        setting=setting,
                        metrics=summary.metrics(),
                        strength=summary.strength(),
                        steps=used,
                        games=each.plan.games,
                        moving=summary.moving(),
                        outside=each.outside,
                        stalling=stalls(summary.figures()),
                    )
                )
        result = SweepResult(
            game=lab.game,
            seed=seed,
            plan=plan,
            start=begun.name,
            mismatches=start_mismatches(begun.name, list(map(game.with_rules, variants)), plan),
            agents=[run.report.parent / name for name in files],
            report=run.report,
            grid={name: list(dict.fromkeys(p.setting[name] for p in points)) for name in fields},
            points=points,
        )
        rows = [
            (point.setting | {"metric": name, "unit": lab.metrics[name].unit.name}, figure)
            for point in points
            for name, figure in point.metrics.items()
        ]
        from duwang_training.lab.pages import sweep_files  # needs the train extra

        run.write(result, {"report.csv": csv_table(rows), **files, **sweep_files(result)})
    return result
