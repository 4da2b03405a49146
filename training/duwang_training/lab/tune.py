"""Finding a rule change that meets a designer's goals, and confirming it afresh."""

import contextlib
import dataclasses
import functools
import itertools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duwang_agents.origins import game_for
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.errors import one_line, whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.registry import GameLike
from duwang_training.jobs.pool import Pool
from duwang_training.lab.experiment import Experiment
from duwang_training.lab.figures import stalls, written
from duwang_training.lab.game_lab import GameLab, Value, lab_of
from duwang_training.lab.goals import Goal, Goals, read_goals
from duwang_training.lab.instant import experiment_for, out_of_range, prepare
from duwang_training.lab.plan import PRESETS, Plan, planned
from duwang_training.lab.results import (
    LabResult,
    StartingPoint,
    files_line,
    report_run,
    saved_agents,
    start_mismatches,
    starting_point,
)
from duwang_training.reports.findings import STALLING, bullets
from duwang_training.reports.tables import csv_table, text_table
from duwang_training.stats.intervals import Estimate

if TYPE_CHECKING:
    from duwang_training.lab.rule_search import Trial

_TRIALS = {"instant": 300, "quick": 300, "full": 800}
_RETRAINED_TRIALS = {"quick": 64, "full": 160}  # outside the start's range
_SCREEN = dataclasses.replace(PRESETS["instant"], games=800, fits_length=True)
MOST_TRIALS = 10_000
_FINALISTS = 4
_CONFIRMING_GAMES = 12  # times a plan's: it takes this many to fit 49 to 51%


@dataclass(frozen=True)
class Verdict:
    goal: Goal
    found: Estimate | None
    met: bool


@dataclass(frozen=True, kw_only=True)
class TuneResult(LabResult):
    """The result of `tune`.

    Attributes:
        met: Whether the whole interval of every goal's metric fits that goal.
        changes: The best change found, by field. If `met` is false, it is the nearest.
        rules: The rules with that change. `rules_file` holds them too.
        verdicts: By metric, its `goal`, the estimate `found` afresh, and whether it is `met`.
        strength: The confirming agents' win rate against the game's baseline agent.
        moving: The goals' metrics that had not settled when the retraining ended.
        outside: The ways in which the rules were new to the start.
        stalling: Whether many of the confirming games reached the turn limit.
        agents: The confirming agents' files.
        confirmations: How many finalists were measured afresh.
        finalists: The best variants, each with its `changes`, `metrics` and whether it is
            `stalling`. Luck flatters them.
        trials: Every variant tried, in the same form.
        plan: The `seeds`, `steps` and `games` of the confirmation.
        report: The page. The JSON and the CSV are beside it.
    """

    FORMAT = "duwang-tune/1"

    met: bool
    changes: dict[str, Value]
    confirmations: int
    verdicts: dict[str, Verdict]
    strength: Estimate | None
    finalists: list["Trial"]
    trials: list["Trial"]
    rules_file: Path
    moving: list[str]
    outside: list[str]
    stalling: bool

    def _headline(self) -> str:
        change = ", ".join(f"{name} = {json.dumps(each)}" for name, each in self.changes.items())
        opening = "Every goal is met by" if self.met else "MISS: the nearest result found is"
        headline = f"{opening} {change or 'the rules as they are'}."
        return f"{headline} {STALLING}" if self.stalling else headline

    def _rows(self) -> list[list[str]]:
        metrics = lab_of(self.game).metrics
        return [
            [
                name,
                each.goal.text(metrics[name].unit),
                written(each.found, metrics[name].unit) + " [still moving]" * (name in self.moving),
                each.goal.status(each.found),
            ]
            for name, each in self.verdicts.items()
        ]

    def __str__(self) -> str:
        table = text_table(["metric", "goal", "confirmed", ""], self._rows())
        files = [f"Rules:  {self.rules_file}", files_line(self.report)]
        return "\n".join([*bullets(self.plan.caveats()), self._headline(), table, *files])


def tune(
    goals: Mapping[str, Any] | PathLike,
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: Any = None,
    preset: str = "quick",
    trials: int | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> TuneResult:
    """Search for the smallest change of rules that meets a set of goals.

    The winner is measured again with new agents and deals, and a goal is met only if its whole
    interval fits there. If the search is stopped, the same call finishes it.

    Args:
        goals: A goals file, or its content: "goals" gives metrics a "min", a "max" or both, and
            "search", if present, gives the values that each field may take, up to 10,000.
        out: A new or empty folder for the report. By default, one under `runs/`.
        game: The game. Of ours, only Duwang has what the lab needs.
        rules: The rules to start from, or a dict of changes from the defaults. By default, those
            that `start` was made for.
        preset: "quick"; "full" for more seeds, steps and games; or "instant", which does not
            confirm the winner by retraining, and refuses a search beyond the start's range.
        trials: The variants to try, up to 10,000; by default 300, or 800 if full. If the search
            leaves the start's range, its variants need retraining, and those are 64 and 160.
        seeds: How many agents to retrain, from 2 to 1,000.
        steps: The most decisions of retraining for each, up to 10 billion.
        games: In each of a seed's main matches, up to 1,000,000.
        start: The shipped agent or checkpoint to retrain; "master" by default.
        seed: Of all the training and deals.
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to work on instead.
        progress: Show a progress bar.

    Returns:
        A `TuneResult`.

    Example:
        >>> goals = {"goals": {"turns": {"max": 5}}, "search": {"start_hp": [1]}}
        >>> tune(goals, rules={"start_hp": 9}, trials=4, seeds=2, steps=0, games=8).changes
        {'start_hp': 1}
    """
    lab, seed = lab_of(game_for([start], game, rules), "tune"), whole_number("seed", seed, 0)
    wanted, plan = read_goals(goals, lab), planned(preset, seeds, steps, games)
    begun = starting_point(lab, start)
    adapted = tuple(mechanic for mechanic, when in _costs(lab, wanted) if when == "after")
    plan = dataclasses.replace(plan, retrained=adapted)
    if (reasons := _leaves_range(lab, wanted, begun, plan)) and plan.instant:
        raise out_of_range(begun, reasons)
    usual = _RETRAINED_TRIALS if reasons else _TRIALS
    trials = usual[preset] if trials is None else whole_number("trials", trials, 1, MOST_TRIALS)
    request = lab.game, wanted, plan, trials, begun.name, seed
    with report_run(out, "tune", request, workers, ray, progress) as run:
        from duwang_training.lab.pages import tune_files  # needs the train extra

        found, agents = _searched(lab, wanted, begun, plan, trials, seed, run.jobs)
        result = TuneResult(
            seed=seed,
            start=begun.name,
            mismatches=start_mismatches(begun.name, [found["game"]], plan),
            agents=[run.report.parent / name for name in agents],
            report=run.report,
            rules_file=run.report.with_name("rules.toml"),
            **found,
        )
        files = {"rules.toml": _rules_file(result), "report.csv": _csv(result, lab)}
        run.write(result, {**files, **agents, **tune_files(result)})
    return result


def _leaves_range(lab: GameLab, goals: Goals, start: StartingPoint, plan: Plan) -> list[str]:
    """How the rules, or else some one change that the search may make, are new to the start."""
    singles = ({name: value} for name, values in goals.search.items() for value in values)
    for changes in itertools.chain([{}], singles):
        with contextlib.suppress(InputError):  # it may fit only beside another change
            game = lab.game.with_changes(changes)
            if reasons := players_of(game).outside(start.checkpoint, plan.retrained):
                return reasons
    return []


def _costs(lab: GameLab, goals: Goals) -> list[tuple[str, str]]:
    """Those that a goal names, each as its mechanic and "before" or "after"."""
    figures = {lab.metrics[name].figure for name in goals.by_metric}
    return [
        (mechanic, when)
        for mechanic in lab.main_mechanics
        for when in ("before", "after")
        if f"cost.{mechanic}.{when}" in figures
    ]


def _searched(
    lab: GameLab, goals: Goals, start: StartingPoint, plan: Plan, trials: int, seed: int, jobs: Pool
) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Screen, run off and confirm. It gives fields of the result, and the agents' files."""
    from duwang_training.lab import rule_search  # needs the train extra

    costs = _costs(lab, goals)
    base, rough = lab.game.rules, dataclasses.replace(plan, tracked=False)
    plans = {
        "screen": dataclasses.replace(rough, seeds=1, steps=plan.steps // 4, games=2 * plan.games),
        "run-off": dataclasses.replace(rough, seeds=min(plan.seeds, 2), games=4 * plan.games),
        "confirm": dataclasses.replace(plan, games=_CONFIRMING_GAMES * plan.games),
    }
    instant = _SCREEN
    if not plan.fits_length:
        instant = dataclasses.replace(instant, games=2 * plan.games, fits_length=False)

    def in_range(rules: Any) -> bool:
        return not players_of(lab.game.with_rules(rules)).outside(start.checkpoint, plan.retrained)

    def allowed(rules: Any) -> bool:
        """Changes that are each in range may not be so together."""
        return not plan.instant or in_range(rules)

    def experiment_at(stage: str, rules: Any) -> Experiment:
        game = lab.game.with_rules(rules)
        own_plan = instant if stage == "screen" and in_range(rules) else plans[stage]
        return experiment_for(game, start, own_plan, derive(seed, stage, repr(rules.changes())))

    def measuring(experiment: Experiment) -> Experiment:
        for mechanic, when in costs:
            experiment.restrict(mechanic, when)
        return experiment.play()

    def measure(stage: str, variants: Sequence[Any]) -> list[dict[str, Estimate | None]]:
        experiments = [experiment_at(stage, variant) for variant in variants]
        prepare(experiments, jobs)
        results = jobs.results(job for each in experiments for job in measuring(each).jobs)
        return [each.rough_metrics(results) for each in experiments]

    counts = {"screen": trials, "run-off": _FINALISTS, "confirm": 1}
    jobs.expect(
        sum(n * measuring(experiment_at(stage, base)).effort() for stage, n in counts.items())
    )
    screen = functools.partial(measure, "screen")
    screened = rule_search.search(base, goals, screen, trials, derive(seed, "search"), allowed)
    chosen = [*screened[: _FINALISTS - 1], min(screened, key=rule_search.Trial.nearness)]
    leaders = list(dict.fromkeys(each.rules(base) for each in chosen))
    sizes = {stage: each.seeds * each.games for stage, each in plans.items()}
    narrowing = math.sqrt(sizes["run-off"] / sizes["confirm"])
    finalists = rule_search.ranked(
        rule_search.judged(base, variant, goals, metrics, narrowing)
        for variant, metrics in zip(leaders, measure("run-off", leaders), strict=True)
    )
    jobs.expect(0)
    confirmations = []
    for trial in rule_search.worth_confirming(finalists):
        prepare([experiment := experiment_at("confirm", trial.rules(base))], jobs)
        summary = experiment.summary(jobs.results(measuring(experiment).rate_agents().jobs))
        found = summary.metrics()
        missed_by = sum(goal.shortfall(found[name]) for name, goal in goals.by_metric.items())
        confirmations.append((missed_by, trial, summary, experiment))
        if not missed_by:
            break
    missed_by, winner, confirmed, last = min(confirmations, key=lambda each: each[0])
    found = confirmed.metrics()
    return {
        "game": confirmed.lab.game,
        "plan": last.plan,
        "met": not missed_by,
        "changes": winner.changes,
        "confirmations": len(confirmations),
        "verdicts": {
            name: Verdict(goal, found[name], not goal.shortfall(found[name]))
            for name, goal in goals.by_metric.items()
        },
        "strength": confirmed.strength(),
        "finalists": finalists,
        "trials": screened,
        "outside": last.outside,
        "stalling": stalls(confirmed.figures()),
        "moving": [name for name in confirmed.moving() if name in goals.by_metric],
    }, saved_agents(last.agents, last.game, start.name, last.plan.steps)


def _rules_file(result: TuneResult) -> str:
    notes = [each.claim for each in result.plan.caveats()]
    notes += [*map(one_line, result.mismatches), result._headline()]
    notes += ["{}: wanted {}, found {}: {}".format(*row) for row in result._rows()]
    fields = {"format": result.rules._FORMAT} | result.rules.changes()
    lines = [f"# {note}" for note in notes]
    lines += [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
    return "\n".join(lines) + "\n"


def _csv(result: TuneResult, lab: GameLab) -> str:
    stages = {
        "confirm": [(result.changes, {name: v.found for name, v in result.verdicts.items()})],
        "run-off": [(each.changes, each.metrics) for each in result.finalists],
        "screen": [(each.changes, each.metrics) for each in result.trials],
    }
    rows = [
        (
            {
                "stage": stage,
                "changes": json.dumps(changes),
                "metric": name,
                "unit": lab.metrics[name].unit.name,
            },
            figure,
        )
        for stage, entries in stages.items()
        for changes, metrics in entries
        for name, figure in metrics.items()
    ]
    return csv_table(rows)
