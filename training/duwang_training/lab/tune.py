"""Finding a rule change that meets a designer's goals, and confirming it afresh."""

import dataclasses
import functools
import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from duwang_env import load_game
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import FORMAT as RULES_FORMAT
from duwang_env.duwang.rules import Rules, Value, checked_rules
from duwang_training.games.duwang.restrictions import HEADLINE
from duwang_training.jobs.pool import pool
from duwang_training.lab.arms import Arm
from duwang_training.lab.goals import Goal, read_brief
from duwang_training.lab.metrics import METRICS, metrics_of, written
from duwang_training.lab.outcome import LabResult, starting_point
from duwang_training.lab.plan import planned
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.tables import text_table, write_csv
from duwang_training.stats.intervals import Estimate

if TYPE_CHECKING:
    from duwang_training.lab.rule_search import Trial

_TRIALS = {"quick": 64, "full": 160}
_FINALISTS = 4
_CONFIRMING_GAMES = 12  # times a plan's: it takes this many to fit 49 to 51%


@dataclass(frozen=True)
class Verdict:
    goal: Goal
    found: Estimate | None
    met: bool


@dataclass(frozen=True, kw_only=True)
class TuneResult(LabResult):
    """`rules` are the best found, and `plan` is that of their confirmation."""

    FORMAT = "duwang-tune/1"

    met: bool
    changes: dict[str, Value]
    confirmations: int  # finalists that were measured afresh
    verdicts: dict[str, Verdict]
    strength: Estimate | None  # the confirming agents' win rate against the heuristic
    finalists: list["Trial"]
    trials: list["Trial"]
    rules_file: Path

    def _headline(self) -> str:
        change = ", ".join(f"{name} = {json.dumps(each)}" for name, each in self.changes.items())
        opening = "Every goal is met by" if self.met else "MISS: the nearest result found is"
        return f"{opening} {change or 'the rules as they are'}."

    def _rows(self) -> list[list[str]]:
        return [
            [
                name,
                each.goal.text(name),
                written(each.found, METRICS[name].unit),
                "met" if each.met else "missed",
            ]
            for name, each in self.verdicts.items()
        ]

    def __str__(self) -> str:
        table = text_table(["metric", "goal", "confirmed", ""], self._rows())
        return "\n".join([self._headline(), table, f"Rules:  {self.rules_file}", self._files()])


def tune(
    goals: Mapping[str, Any] | PathLike,
    out: PathLike | None = None,
    *,
    rules: Rules | None = None,
    preset: str = "quick",
    trials: int | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike = "champion",
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> TuneResult:
    """Search near `rules` for the smallest change that meets `goals`, a file or its content.

    The winner is measured again with new agents and deals. A goal is met only if its whole
    interval fits there.
    """
    base, seed = checked_rules(rules), whole_number("seed", seed, 0)
    brief = read_brief(goals, base)
    plan = dataclasses.replace(planned(preset, seeds, steps, games), retrained=())
    trials = _TRIALS[preset] if trials is None else whole_number("trials", trials, 1, 10_000)
    network, started_from = starting_point(start)
    folder = run_folder(out, "tune")
    require("train")
    from duwang_training.lab import pages, rule_search

    plans = {
        "screen": dataclasses.replace(plan, seeds=1, steps=plan.steps // 2, games=2 * plan.games),
        "run-off": dataclasses.replace(plan, seeds=2, games=4 * plan.games),
        "confirm": dataclasses.replace(plan, games=_CONFIRMING_GAMES * plan.games),
    }

    def arm_for(stage: str, variant: Rules) -> Arm:
        arm = Arm(variant, network, plans[stage], derive(seed, stage, repr(variant.changes())))
        for bar in HEADLINE:
            if f"cost_of_{bar}" in brief.goals:
                arm.bar(bar, retrain=False)
        return arm.play()

    with claimed(folder), pool("tuning", workers, ray, progress=progress) as jobs:

        def measure(stage: str, variants: Sequence[Rules]) -> list[dict[str, Estimate | None]]:
            arms = [arm_for(stage, variant) for variant in variants]
            results = jobs.results(job for arm in arms for job in arm.jobs)
            return [metrics_of(arm.pooled(results).by_deals_alone()) for arm in arms]

        counts = {"screen": trials, "run-off": _FINALISTS, "confirm": 1}
        jobs.expect(sum(count * arm_for(stage, base).effort() for stage, count in counts.items()))
        screen = functools.partial(measure, "screen")
        screened = rule_search.search(base, brief, screen, trials, derive(seed, "search"))
        chosen = [*screened[: _FINALISTS - 1], min(screened, key=rule_search.Trial.nearness)]
        leaders = list(dict.fromkeys(each.rules(base) for each in chosen))
        sizes = {stage: each.seeds * each.games for stage, each in plans.items()}
        narrowing = math.sqrt(sizes["run-off"] / sizes["confirm"])
        finalists = rule_search.ranked(
            rule_search.judged(base, variant, brief, metrics, narrowing)
            for variant, metrics in zip(leaders, measure("run-off", leaders), strict=True)
        )
        jobs.expect(0)
        confirmations = []
        for trial in rule_search.worth_confirming(finalists):
            arm = arm_for("confirm", trial.rules(base)).rate_agents()
            pooled = arm.pooled(jobs.results(arm.jobs))
            found = metrics_of(pooled)
            missed_by = sum(goal.shortfall(found[name]) for name, goal in brief.goals.items())
            confirmations.append((missed_by, trial, pooled))
            if not missed_by:
                break
    _, winner, confirmed = min(confirmations, key=lambda each: each[0])
    found, strength = metrics_of(confirmed), confirmed.figure("strength.heuristic")
    verdicts = {
        name: Verdict(goal, found[name], not goal.shortfall(found[name]))
        for name, goal in brief.goals.items()
    }
    result = TuneResult(
        game=load_game(rules=winner.rules(base)),
        seed=seed,
        plan=plans["confirm"],
        start=started_from,
        report=folder / "report.html",
        met=all(each.met for each in verdicts.values()),
        changes=winner.changes,
        confirmations=len(confirmations),
        verdicts=verdicts,
        strength=strength,
        finalists=finalists,
        trials=screened,
        rules_file=folder / "rules.toml",
    )
    _write(result)
    pages.write_tune(result)
    return result


def _write(result: TuneResult) -> None:
    notes = [
        result._headline(),
        *("{}: wanted {}, found {}: {}".format(*r) for r in result._rows()),
    ]
    fields = {"format": RULES_FORMAT} | result.rules.changes()
    lines = [f"# {note}" for note in notes]
    lines += [f"{name} = {json.dumps(value)}" for name, value in fields.items()]
    write_atomically(result.rules_file, "\n".join(lines) + "\n")
    result._save_json()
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
                "unit": METRICS[name].unit,
            },
            figure,
        )
        for stage, entries in stages.items()
        for changes, metrics in entries
        for name, figure in metrics.items()
    ]
    write_csv(result.report.with_suffix(".csv"), rows)
