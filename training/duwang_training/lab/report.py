"""From measured arms to a result, and to the files of its report."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_agents import checkpoints
from duwang_env.core.errors import one_line
from duwang_training.lab import pages
from duwang_training.lab.convergence import ConvergenceCurve
from duwang_training.lab.figures import stalls, written
from duwang_training.lab.findings import Analysis, caveats, label
from duwang_training.lab.folder import ReportRun
from duwang_training.lab.game import Lab, Setting, Value, lab_of
from duwang_training.lab.goals import Goal, Goals
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import Start
from duwang_training.lab.rule_search import Trial
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.findings import STALLING, UNADAPTED, Finding, bullets
from duwang_training.reports.results import Result
from duwang_training.reports.tables import csv_table, text_table
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]


@dataclass(frozen=True, kw_only=True)
class LabResult(Result):
    plan: Plan
    start: Start
    report: Path
    agents: list[Path]

    def _text(self, lines: Sequence[str], *files: str) -> str:
        report = f"Report: {self.report} (and .json, .csv)"
        return "\n".join([*self.mismatches, *lines, report, *files])


@dataclass(frozen=True, kw_only=True)
class Control:
    rules: object
    content: object  # None for the game's usual content
    figures: Figures
    differences: dict[str, Estimate]  # the variant less the control, corrected like the findings
    paths: dict[str, ConvergenceCurve]
    plan: Plan


@dataclass(frozen=True, kw_only=True)
class BalanceResult(LabResult):
    """The result of `balance`.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`. If there is too
            little data or training to go by, the first ones say so.
        figures: An `Estimate` by name, or None if what it measures never arose.
        paths: For each headline figure, its `values` after so many `steps` of retraining. If it
            was still `moving` at the end, its interval in `figures` includes its last `drift`.
        control: For a variant, the control's `rules`, `content`, `figures`, `paths` and `plan`,
            and the `differences`.
        generals: With `general`, what was found of each beside its figures.
        agents: The retrained agents' files, one for each seed. Any tool plays them.
        example_games: By kind, the record of a typical or an extreme game, such as a `comeback`.
        comparisons: How many intervals the findings are corrected for.
        detectable: By figure, the smallest effect that would be found four times in five.
        bar_counts: For each restricted match, its `games`, and the decisions at which the
            restriction `narrowed` the choice or was `lifted` because nothing else was legal.
        plan: The `seeds`, `steps` and `games` used, and the mechanics `retrained` without.
        start: The `agent` that played or was retrained, and the `sha256` of its file.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "duwang-balance/2"

    findings: list[Finding]
    comparisons: int
    detectable: dict[str, float]
    figures: Figures
    paths: dict[str, ConvergenceCurve]
    bar_counts: dict[str, int]
    control: Control | None
    generals: Mapping[str, object]
    example_games: dict[str, Path]

    def __str__(self) -> str:
        files = []
        if names := ", ".join(each.name for each in self.example_games.values()):
            files.append(f"Games to replay, in {self.report.with_name('games')}: {names}")
        if self.agents:
            more = f" and {len(self.agents) - 1} more" if self.agents[1:] else ""
            files.append(f"Agents: {self.agents[0]}{more}")
        return self._text([*bullets(self.findings), ""], *files)


@dataclass(frozen=True, kw_only=True)
class StudyResult(BalanceResult):
    """The result of `study`: a `BalanceResult`, with the training behind it.

    Attributes:
        training: The `TrainResult`, with the agent's checkpoint.
        adapted: Whether the agent had learned both sides of each restriction. It has, unless the
            study reports on a run of `train`.
    """

    FORMAT = "duwang-study/2"

    training: TrainResult
    adapted: bool


@dataclass(frozen=True)
class Point:
    setting: Setting
    metrics: Figures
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
            had not settled. `outside` gives the ways in which its rules were new to the start, and
            `stalling` whether many of its games reached the turn limit.
        agents: For each point, the file of its first seed's agent.
        rules: Those that each point changes.
        plan: The `seeds`, the most `steps` and the usual `games` at each point.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "duwang-sweep/2"

    grid: dict[str, list[Value]]
    points: list[Point]

    def __str__(self) -> str:
        lab = lab_of(self.game)
        metrics = {name: lab.metrics()[name] for name in lab.headline}
        rows = [
            [lab.written_rule(value) for value in point.setting.values()]
            + [
                written(point.metrics.get(name), each.unit) + ("*" if name in point.moving else "")
                for name, each in metrics.items()
            ]
            + ["stalling" if point.stalling else ""]
            for point in self.points
        ]
        labels = [label(lab, each.figure) for each in metrics.values()]
        lines = [*bullets(caveats(self.plan)), text_table([*self.grid, *labels, ""], rows)]
        if any(name in point.moving for point in self.points for name in metrics):
            lines.append("* Still moving when the retraining ended; its interval allows for that.")
        if any(point.stalling for point in self.points):
            lines.append(f"Stalling: {STALLING}")
        return self._text(lines)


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

    FORMAT = "duwang-tune/2"

    met: bool
    changes: Setting
    confirmations: int
    verdicts: dict[str, Verdict]
    strength: Estimate | None
    finalists: list[Trial]
    trials: list[Trial]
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
        metrics = lab_of(self.game).metrics()
        return [
            [
                name,
                each.goal.text(metrics[name].unit),
                written(each.found, metrics[name].unit)
                + (" [still moving]" if name in self.moving else ""),
                each.goal.status(each.found),
            ]
            for name, each in self.verdicts.items()
        ]

    def __str__(self) -> str:
        table = text_table(["metric", "goal", "confirmed", ""], self._rows())
        lines = [*bullets(caveats(self.plan)), self._headline(), table]
        return self._text([*lines, f"Rules:  {self.rules_file}"])


def saved_agents(arm: Measured, stem: str = "seed") -> dict[str, bytes]:
    """Its retrained networks as checkpoints, by their paths in a report's folder."""
    game, files = arm.lab.game, {}
    training = game.setup() | {"started_from": arm.start.agent, "steps": arm.plan.steps}
    for number, network in enumerate(arm.networks):
        critic = {f"critic.{name}": array for name, array in network["critic"].items()}
        checkpoint = checkpoints.Checkpoint(game.layout, network["weights"], training, critic)
        files[f"agents/{stem}-{number}.safetensors"] = checkpoints.encoded(checkpoint)
    return files


def _mismatches(arms: Sequence[Measured]) -> list[str]:
    """How the games were new to the start, and what was done about that."""
    plan, agent, usual = arms[0].plan, arms[0].start.agent, arms[0].lab.start
    if plan.instant and agent != usual:
        return [f"The intervals allow for the error of {usual}'s estimates, not {agent}'s"]
    remedy = "It was retrained for them" if plan.steps else "It played them with no retraining"
    return list(dict.fromkeys(f"{each}. {remedy}" for arm in arms for each in arm.mismatches))


def _shared(run: ReportRun, arms: Sequence[Measured], agents: Mapping[str, bytes]) -> dict:
    return {
        "game": arms[0].lab.game,
        "seed": run.seed,
        "plan": arms[0].plan,
        "start": arms[0].start,
        "mismatches": _mismatches(arms),
        "agents": [run.report.parent / name for name in agents],
        "report": run.report,
    }


def _balance_fields(run: ReportRun, analysis: Analysis) -> dict:
    studied, control = analysis.studied, analysis.control
    return _shared(run, [studied, control] if control else [studied], saved_agents(studied)) | {
        "findings": analysis.findings(),
        "comparisons": analysis.comparisons,
        "detectable": analysis.detectable,
        "figures": studied.figures(),
        "paths": studied.paths,
        "bar_counts": studied.counts,
        "generals": studied.generals,
        "example_games": {k: run.report.parent / f"games/{k}.json" for k in studied.examples},
        "control": control
        and Control(
            rules=control.lab.game.rules,
            content=control.lab.game.setup().get("content"),
            figures=control.figures(),
            differences=analysis.differences,
            paths=control.paths,
            plan=control.plan,
        ),
    }


def _write_balance(run: ReportRun, result: BalanceResult, analysis: Analysis) -> None:
    studied, tables, units = analysis.studied, {"studied": result.figures}, analysis.studied.units
    if result.control and analysis.control:
        tables |= {"control": result.control.figures, "change": dict(result.control.differences)}
        units = units | analysis.control.units
    rows = [
        ({"arm": table, "figure": name, "unit": units[name].name}, figure)
        for table, figures in tables.items()
        for name, figure in figures.items()
    ]
    files = {f"games/{kind}.json": json.dumps(e.record) for kind, e in studied.examples.items()}
    files["report.csv"] = csv_table(rows)
    run.write(result, {**files, **saved_agents(studied), **pages.balance_files(result, analysis)})


def balance_report(
    run: ReportRun, studied: Measured, control: Measured | None = None
) -> BalanceResult:
    result = BalanceResult(**_balance_fields(run, analysis := Analysis(studied, control)))
    _write_balance(run, result, analysis)
    return result


def study_report(run: ReportRun, studied: Measured, training: TrainResult) -> StudyResult:
    fields = _balance_fields(run, analysis := Analysis(studied, None))
    fields["agents"] = [training.checkpoint]
    if not studied.plan.retrained:
        fields["mismatches"].append(UNADAPTED)
    result = StudyResult(**fields, training=training, adapted=bool(studied.plan.retrained))
    _write_balance(run, result, analysis)
    return result


def sweep_report(
    run: ReportRun, lab: Lab, plan: Plan, measured: Sequence[tuple[Setting, Measured]]
) -> SweepResult:
    points, files = [], dict[str, bytes]()
    for setting, each in measured:
        files |= saved_agents(each, f"point-{len(points)}-seed")
        points.append(
            Point(
                setting=setting,
                metrics=each.metrics(),
                strength=each.strength(),
                steps=each.plan.steps,
                games=each.plan.games,
                moving=each.moving(),
                outside=list(each.outside),
                stalling=stalls(each.figures()),
            )
        )
    grid = {n: list(dict.fromkeys(p.setting[n] for p in points)) for n in points[0].setting}
    fields = _shared(run, [each for _, each in measured], files) | {"game": lab.game, "plan": plan}
    result = SweepResult(**fields, grid=grid, points=points)
    metrics = {name: m for _, each in measured for name, m in each.known_metrics().items()}
    rows = [
        (point.setting | {"metric": name, "unit": metrics[name].unit.name}, figure)
        for point in points
        for name, figure in point.metrics.items()
    ]
    files |= pages.sweep_files(result, metrics)
    run.write(result, {"report.csv": csv_table(rows), **files})
    return result


def tune_report(
    run: ReportRun,
    confirmed: Measured,
    goals: Goals,
    changes: Setting,
    confirmations: int,
    finalists: list[Trial],
    trials: list[Trial],
) -> TuneResult:
    found, agents, lab = confirmed.metrics(), saved_agents(confirmed), confirmed.lab
    result = TuneResult(
        **_shared(run, [confirmed], agents),
        rules_file=run.report.with_name("rules.toml"),
        met=not (goals.shortfall(found) or confirmed.unadapted),
        changes=changes,
        confirmations=confirmations,
        verdicts={
            name: Verdict(
                goal, found.get(name), not (goal.shortfall(found.get(name)) or confirmed.unadapted)
            )
            for name, goal in goals.by_metric.items()
        },
        strength=confirmed.strength(),
        finalists=finalists,
        trials=trials,
        outside=list(confirmed.outside),
        stalling=stalls(confirmed.figures()),
        moving=[name for name in confirmed.moving() if name in goals.by_metric],
    )
    notes = [each.claim for each in caveats(result.plan)]
    notes += [*result.mismatches, result._headline()]
    notes += ["{}: wanted {}, found {}: {}".format(*row) for row in result._rows()]
    files = lab.rules_files()
    files["rules.toml"] = "".join(f"# {one_line(note)}\n" for note in notes) + files["rules.toml"]
    stages = {
        "confirm": [(changes, {name: each.found for name, each in result.verdicts.items()})],
        "run-off": [(each.changes, each.metrics) for each in finalists],
        "screen": [(each.changes, each.metrics) for each in trials],
    }
    units = {name: each.unit.name for name, each in lab.metrics().items()}
    files["report.csv"] = csv_table(
        [
            ({"stage": stage, "changes": json.dumps(made), "metric": n, "unit": units[n]}, figure)
            for stage, entries in stages.items()
            for made, metrics in entries
            for n, figure in metrics.items()
        ]
    )
    run.write(result, {**files, **agents, **pages.tune_files(result)})
    return result
