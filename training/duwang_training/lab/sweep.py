"""The metrics across a grid of rules: one arm for each point."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Mapping, Sequence

from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike
from duwang_training.jobs.job import Job
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.experiment import effort, experiment, seed_for
from duwang_training.lab.folder import report_run
from duwang_training.lab.game import Lab, Setting, lab_of
from duwang_training.lab.matchups import MatchupsLike, check_fields
from duwang_training.lab.measured import Measured
from duwang_training.lab.mechanics import MechanicsLike
from duwang_training.lab.plan import planned, with_mechanics
from duwang_training.lab.players import starting_point
from duwang_training.lab.sweep_report import SweepResult, sweep_report

GRID_FORMAT = "duwang-grid/1"
MOST_POINTS = 256
MOST_AGENTS = 10_000  # points times seeds
_NETWORKS_AT_ONCE, _COUNTED_AT_ONCE = 256, 8  # these bound memory


def sweep(
    grid: Mapping[str, Iterable[object]] | PathLike,
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: object = None,
    preset: str = "quick",
    mechanics: MechanicsLike | None = None,
    matchups: MatchupsLike | None = None,
    exact: bool = True,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    agent: Agent | PathLike | None = None,
    general: str | Sequence[str] | None = None,
    card: str | Sequence[str] | None = None,
    seed: int = 0,
    lang: str = "en",
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> SweepResult:
    """Measure the game at every point of a grid of rules, with players that adapt as in `balance`.

    If it is stopped, the same call finishes it. `out`, `game`, `rules`, `preset`, `mechanics`,
    `matchups`, `exact`, `seeds`, `steps`, `start`, `agent`, `seed`, `lang`, `workers`, `ray` and
    `progress` are as for `balance`.

    Args:
        grid: The values to try for each field, or a file of them. It may have 256 points, and
            its points times `seeds` may come to 10,000. A field with dots is a path into a rule.
            For Kingdom War, a field may also be "content", "hp.GENERAL" or "copies.KIND".
        games: As for `balance`, at each point.
        general: For Kingdom War, any generals whose worth is measured at each point.
        card: Likewise any kinds of card.

    Returns:
        A `SweepResult`.

    Example:
        >>> tiny = sweep({"start_hp": [1, 2]}, seeds=2, steps=0, games=4, workers=1)
        >>> [point.setting for point in tiny.points]
        [{'start_hp': 1}, {'start_hp': 2}]
    """
    spec, seed = game_for([start, agent], game, rules), whole_number("seed", seed, 0)
    grid = grid if isinstance(grid, Mapping) else read_grid(grid)
    lab = lab_of(spec)
    settings, variants = zip(*_points(grid, lab), strict=True)
    plan = planned(lab, preset, seeds, steps, games, exact=exact, agent=agent, matchups=matchups)
    check_fields(plan.matchups, grid)
    if mechanics is not None or lab.start is None:
        plan = with_mechanics(plan, lab, mechanics)
    if lab.start is None and plan.adapt == "retrained" and plan.mechanics is None:
        # A point may have moves that the starting rules lack. Each arm keeps those that it has.
        names = (name for each in variants for name in lab_of(each).main_mechanics)
        plan = dataclasses.replace(plan, retrained=tuple(dict.fromkeys(names)))
    if plan.adapt == "given" and not plan.fixed_games:
        plan = dataclasses.replace(plan, games=plan.games // 3)
    if (agents := len(variants) * plan.seeds) > MOST_AGENTS:
        raise InputError(f"points times seeds must be at most {MOST_AGENTS:,}, not {agents:,}")
    begun = starting_point(lab, plan, start, agent)
    arms = [Arm(each, begun, plan, seed_for(each, seed), general, card) for each in variants]
    if any(arm.components and not arm.components.names for arm in arms):
        raise InputError("a sweep takes generals and cards by name; rank them all with balance")

    named = general or (card and {"card": card})
    request = settings, [each.setup() for each in variants], begun.name, named
    with report_run(out, "sweep", request, plan, seed, lang, workers, ray, progress) as run:
        run.jobs.expect(effort(arms, _metrics))
        at_once = (
            max(_NETWORKS_AT_ONCE // plan.seeds, 1) if plan.adapt != "given" else _COUNTED_AT_ONCE
        )
        measured = list[Measured]()
        while arms:
            found, arms = experiment(arms[:at_once], _metrics, run.jobs), arms[at_once:]
            measured += [dataclasses.replace(each, networks=each.networks[:1]) for each in found]
        return run.write(*sweep_report(run, lab, plan, list(zip(settings, measured, strict=True))))


def _metrics(arm: Arm) -> list[Job]:
    jobs = matches.self_play(arm) + matches.strength(arm)
    for mechanic in arm.lab.main_mechanics:
        jobs += matches.cost(arm, mechanic, "before")
    for mechanic in arm.plan.retrained:
        jobs += matches.cost(arm, mechanic, "after")
    return jobs


def read_grid(path: PathLike) -> dict[str, Iterable[object]]:
    grid = read_mapping(path)
    try:
        check_format(grid.pop("format", GRID_FORMAT), GRID_FORMAT)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return grid


def _axis(field: str, values: object, lab: Lab) -> list[object]:
    if isinstance(values, str | Mapping) or not isinstance(values, Iterable):
        raise InputError(f"grid: {field} must be a list of values, not {values!r}")
    listed = list(itertools.islice(values, MOST_POINTS + 1))
    if len(listed) > MOST_POINTS:
        raise InputError(f"grid: {field} may have at most {MOST_POINTS} values")
    if not (listed := lab.grid_values(field, listed)):
        raise InputError(f"grid: {field} has no values")
    return listed


def _points(grid: Mapping[str, object], lab: Lab) -> list[tuple[Setting, GameSpec]]:
    """Each distinct combination of a grid's values, as checked, with its game."""
    if not grid:
        raise InputError("a grid needs at least one field with its values, as in FIELD=1,2,3")
    axes = [_axis(field, values, lab) for field, values in grid.items()]
    if (size := math.prod(map(len, axes))) > MOST_POINTS:
        raise InputError(f"the grid has {size:,} points, and at most {MOST_POINTS} are allowed")
    points = {}
    for values in itertools.product(*axes):
        given = dict(zip(grid, values, strict=True))
        try:
            setting = {field: lab.checked_value(field, value) for field, value in given.items()}
            points[repr(setting)] = setting, lab.changed(setting)
        except InputError as error:
            place = ", ".join(f"{field}={value}" for field, value in given.items())
            raise InputError(f"grid, at {place}: {error}") from None
    return list(points.values())
