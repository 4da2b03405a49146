"""From measured arms to a result, and to the files of its report."""

import dataclasses
import functools
import json
import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from duwang_agents import checkpoints
from duwang_env.core.errors import one_line
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import Phrase
from duwang_training.lab import cautions, pages
from duwang_training.lab.changes import Change, change_findings, notable
from duwang_training.lab.convergence import ConvergenceCurve
from duwang_training.lab.figures import Metric, stalls
from duwang_training.lab.findings import Analysis, change_remedy, headline_of
from duwang_training.lab.folder import PAGE, Files, ReportRun
from duwang_training.lab.game import Lab, Setting
from duwang_training.lab.goals import Goal, Goals
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import Start
from duwang_training.lab.results import (
    BalanceResult,
    Control,
    Point,
    StudyResult,
    SweepResult,
    TuneResult,
    Verdict,
)
from duwang_training.lab.rule_search import Trial
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.charts import Chart
from duwang_training.reports.page import Part, Report, Table
from duwang_training.reports.tables import csv_table
from duwang_training.reports.words import Finding, Words, amount


def saved_agents(arm: Measured, stem: str = "seed") -> dict[str, bytes]:
    """Its retrained networks as checkpoints, by their paths in a report's folder."""
    game, files = arm.lab.game, {}
    training = game.setup() | {"started_from": arm.start.agent, "steps": arm.plan.steps}
    for number, network in enumerate(arm.networks):
        critic = {f"critic.{name}": array for name, array in network["critic"].items()}
        checkpoint = checkpoints.Checkpoint(game.layout, network["weights"], training, critic)
        files[f"agents/{stem}-{number}.safetensors"] = checkpoints.encoded(checkpoint)
    return files


def _mismatches(arms: Sequence[Measured], words: Words) -> list[str]:
    """How the games were new to the start, and what was done about that."""
    plan, agent, usual = arms[0].plan, arms[0].start.agent, arms[0].lab.start
    if plan.instant and agent != usual:
        return [words("mismatch.instant", usual=usual, agent=agent)]
    key = "mismatch.retrained" if plan.steps else "mismatch.as_it_is"
    return list(dict.fromkeys(words(key, how=each) for arm in arms for each in arm.mismatches))


def _report(
    run: ReportRun,
    command: str,
    arms: Sequence[Measured],
    setting: Phrase,
    findings: Iterable[Finding],
    picture: Chart | None,
    parts: Sequence[Part],
    table: Table | None = None,
) -> Report:
    lab = arms[0].lab
    words = lab.words(run.lang)
    return Report(
        words=words,
        title=words(f"titles.{command}", game=words("title") if "title" in words else lab.title),
        setting=words(setting.key, **setting.values),
        mismatches=_mismatches(arms, words),
        findings=words.findings(findings),
        picture=picture,
        table=table,
        parts=parts,
        method=pages.method(arms[0], words, run.seed),
    )


class _Shared(TypedDict):
    game: GameSpec
    seed: int
    plan: Plan
    start: Start
    mismatches: Sequence[str]
    agents: list[Path]
    report: Path
    lang: str
    findings: list[Finding]
    summary: str


def _shared(run: ReportRun, arm: Measured, report: Report, agents: Iterable[str]) -> _Shared:
    return _Shared(
        game=arm.lab.game,
        seed=run.seed,
        plan=arm.plan,
        start=arm.start,
        mismatches=report.mismatches,
        agents=[run.report.parent / name for name in agents],
        report=run.report,
        lang=run.lang,
        findings=list(report.findings),
        summary=report.text(),
    )


def _files(report: Report, table: bytes) -> Files:
    return {PAGE: report.html(), "report.csv": table, **report.plots()}


# Balance and study


def balance_report(
    run: ReportRun, studied: Measured, control: Measured | None = None
) -> BalanceResult:
    result, files = _balance(run, "balance", studied, control)
    run.write(result, files)
    return result


def study_report(run: ReportRun, studied: Measured, training: TrainResult) -> StudyResult:
    found, files = _balance(run, "study", studied, training=training)
    fields = vars(dataclasses.replace(found, game=found.game, agents=[training.checkpoint]))
    result = StudyResult(**fields, training=training, adapted=bool(studied.plan.retrained))
    run.write(result, files)
    return result


def _balance(
    run: ReportRun,
    command: str,
    studied: Measured,
    control: Measured | None = None,
    training: TrainResult | None = None,
) -> tuple[BalanceResult, Files]:
    analysis, words = Analysis(studied, control), studied.lab.words(run.lang)
    arms, rules = [studied], {"rules": pages.rules_phrase(studied.lab)}
    tables, units, compared = {"studied": analysis.figures}, studied.units, None
    if control:
        arms.append(control)
        rules["control"] = pages.rules_phrase(control.lab)
        compared = Control(
            rules=control.lab.game.rules,
            content=control.lab.game.setup().get("content"),
            figures=analysis.control_figures,
            differences=analysis.differences.intervals(),
            paths=_paths(control),
            plan=control.plan,
        )
        tables |= {"control": compared.figures, "change": dict(compared.differences)}
        units = units | control.units
    setting = Phrase("setting.control" if control else "setting.alone", rules)
    if studied.plan.adapt == "given":
        played = {"agent": studied.start.agent, "games": studied.plan.games, "rest": setting}
        setting = Phrase("setting.given", played)
    picture, parts = pages.balance_parts(analysis, words, training)
    report = _report(run, command, arms, setting, analysis.findings(), picture, parts)
    agents, games = saved_agents(studied), {each: f"games/{each}.json" for each in studied.examples}
    result = BalanceResult(
        **_shared(run, studied, report, agents),
        comparisons=analysis.comparisons,
        detectable=analysis.detectable(),
        figures=analysis.figures,
        paths=_paths(studied),
        bar_counts=studied.counts,
        control=compared,
        generals=studied.generals,
        example_games={kind: run.report.parent / path for kind, path in games.items()},
    )
    rows = [
        ({"arm": arm, "figure": name, "unit": units[name].name}, figure, words.label(name))
        for arm, figures in tables.items()
        for name, figure in figures.items()
    ]
    records = {path: json.dumps(studied.examples[kind].record) for kind, path in games.items()}
    return result, {**_files(report, csv_table(rows)), **records, **agents}


def _paths(arm: Measured) -> dict[str, ConvergenceCurve]:
    """Each ends at the figure as the report gives it, with any drift in its interval."""
    return {
        name: dataclasses.replace(path, values=[*path.values[:-1], arm.figure(name)])
        for name, path in arm.paths.items()
    }


# Sweep


def sweep_report(run: ReportRun, lab: Lab, plan: Plan, measured: pages.Points) -> SweepResult:
    words, arms = lab.words(run.lang), [arm for _, arm in measured]
    points, agents = list[Point](), dict[str, bytes]()
    for setting, arm in measured:
        agents |= saved_agents(arm, f"point-{len(points)}-seed")
        points.append(
            Point(
                setting=setting,
                metrics=arm.metrics(),
                strength=arm.strength(),
                steps=arm.plan.steps,
                games=arm.plan.games,
                moving=arm.moving(),
                outside=list(arm.outside),
                stalling=stalls(arm.figures()),
            )
        )
    grid = {n: list(dict.fromkeys(p.setting[n] for p in points)) for n in points[0].setting}
    metrics = {name: metric for arm in arms for name, metric in arm.known_metrics().items()}
    printed = headline_of(arms[0])
    spreads, answer = _spreads(measured, metrics, printed)
    parts = pages.sweep_parts(measured, metrics, words)
    report = _report(
        run,
        "sweep",
        arms,
        Phrase("setting.sweep", {"fields": list(grid), "rules": pages.rules_phrase(lab)}),
        _sweep_cautions(measured) + answer,
        next((parts[name].chart for name in [*spreads, *printed, *metrics]), None),
        list(parts.values()),
        pages.sweep_table(measured, [metrics[name].figure for name in printed], words),
    )
    shared = _shared(run, arms[0], report, agents)
    shared["game"], shared["plan"] = lab.game, plan
    result = SweepResult(**shared, grid=grid, points=points)
    rows = [
        (
            point.setting | {"metric": name, "unit": metrics[name].unit.name},
            figure,
            words.label(metrics[name].figure),
        )
        for point in points
        for name, figure in point.metrics.items()
    ]
    run.write(result, {**_files(report, csv_table(rows)), **agents})
    return result


def _cautions(arm: Measured) -> list[Finding]:
    """Those of a balance report on this arm."""
    found = [*cautions.of_figures(arm, None), *cautions.of_players(arm), *arm.lab.findings(arm)]
    return cautions.of_plan(arm) + [each for each in found if each.role == "caution"]


def _sweep_cautions(points: pages.Points) -> list[Finding]:
    """Each is given once, as at the first point that has it, with the points that do."""
    first, places = dict[str, Finding](), dict[str, list[str]]()
    for setting, arm in points:
        for each in _cautions(arm):
            first.setdefault(each.key, each)
            places.setdefault(each.key, []).append(pages.setting_text(arm.lab, setting))
    return [
        each
        if len(places[key]) == len(points) and key not in ("stalling", "moving")
        else cautions.caution(
            "at_points", places=places[key], what=Phrase(f"findings.{key}.claim", each.values)
        )
        for key, each in first.items()
    ]


def _spreads(
    points: pages.Points, metrics: Mapping[str, Metric], headline: Sequence[str]
) -> tuple[list[str], list[Finding]]:
    """Each metric's lowest point against its highest. The names are of those that differ."""
    changes, ends = list[Change](), dict[str, dict[str, str]]()
    comparisons = len(metrics) * math.comb(len(points), 2)  # the ends are picked from every pair
    places = [pages.setting_text(arm.lab, setting) for setting, arm in points]
    for name, (figure, unit) in metrics.items():
        at_each = enumerate(arm.estimates.get(figure) for _, arm in points)
        if len(found := {number: each for number, each in at_each if each}) < 2:
            continue
        ranked = sorted(found, key=lambda number: found[number].value)
        first, last = sorted((ranked[0], ranked[-1]))
        ends[name] = {"first": places[first], "last": places[last]}
        old, new, gap = found[first].interval(), found[last].interval(), found[last] - found[first]
        label = Phrase("label", {"figure": figure})
        changes.append(Change(name, label, unit.name, old, new, gap, comparisons, name in headline))
    advice = functools.partial(change_remedy, points[0][1].plan)
    findings = change_findings(changes, advice, "spread", lambda change: ends[change.name])
    return [each.name for each in notable(changes)], findings


# Tune


def tune_report(
    run: ReportRun,
    confirmed: Measured,
    goals: Goals,
    changes: Setting,
    confirmations: int,
    finalists: list[Trial],
    trials: list[Trial],
) -> TuneResult:
    lab, found, agents = confirmed.lab, confirmed.metrics(), saved_agents(confirmed)
    words, metrics = lab.words(run.lang), lab.metrics()
    verdicts = {
        name: Verdict(goal, found.get(name), _status(goal, name, confirmed) == "met")
        for name, goal in goals.by_metric.items()
    }
    met = all(each.met for each in verdicts.values())
    made = {"changes": pages.setting_text(lab, changes) or Phrase("rules.unchanged")}
    findings = [
        *_cautions(confirmed),
        Finding("tune.met" if met else "tune.missed", made | {"tried": len(trials)}, "answer"),
        *(_goal_finding(goal, name, confirmed) for name, goal in goals.by_metric.items()),
        *(each for each in cautions.of_players(confirmed) if each.role == "detail"),
    ]
    if confirmations > 1:
        findings.append(Finding("tune.best_of", {"count": confirmations}))
    stages = {"finalists": finalists, "trials": trials}
    report = _report(
        run,
        "tune",
        [confirmed],
        Phrase("setting.alone", {"rules": pages.rules_phrase(lab)}),
        findings,
        pages.goals_chart(confirmed, goals.by_metric, words),
        [pages.trials_part(key, each, lab, words) for key, each in stages.items()],
    )
    result = TuneResult(
        **_shared(run, confirmed, report, agents),
        rules_file=run.report.with_name("rules.toml"),
        met=met,
        changes=changes,
        confirmations=confirmations,
        verdicts=verdicts,
        strength=confirmed.strength(),
        finalists=finalists,
        trials=trials,
        outside=list(confirmed.outside),
        stalling=stalls(confirmed.figures()),
        moving=[name for name in confirmed.moving() if name in goals.by_metric],
    )
    notes = [*report.mismatches, *(each.claim for each in report.with_role("caution", "answer"))]
    files = lab.rules_files()
    files["rules.toml"] = "".join(f"# {one_line(note)}\n" for note in notes) + files["rules.toml"]
    measured = [("confirm", changes, {name: each.found for name, each in verdicts.items()})]
    measured += [("run-off", each.changes, each.metrics) for each in finalists]
    measured += [("screen", each.changes, each.metrics) for each in trials]
    rows = [
        (
            {"stage": stage, "changes": json.dumps(setting, ensure_ascii=False)}
            | {"metric": name, "unit": metrics[name].unit.name},
            figure,
            words.label(metrics[name].figure),
        )
        for stage, setting, figures in measured
        for name, figure in figures.items()
    ]
    run.write(result, {**_files(report, csv_table(rows)), **files, **agents})
    return result


def _status(goal: Goal, metric: str, confirmed: Measured) -> str:
    found = confirmed.metrics().get(metric)
    if confirmed.unadapted:
        return "unadapted"
    if not goal.shortfall(found):
        return "met"
    return "close" if found and goal.overlaps(found) else "missed"


def _goal_finding(goal: Goal, metric: str, confirmed: Measured) -> Finding:
    (figure, unit), found = confirmed.lab.metrics()[metric], confirmed.metrics().get(metric)
    values = {
        "figure": figure,
        "goal": pages.goal_phrase(goal, unit.name),
        "value": amount(found, unit.name, brief=True),
        "found": amount(found, unit.name),
        "remedy": Phrase("remedy.preset" if confirmed.plan.instant else "remedy.more"),
    }
    return Finding(f"goal.{_status(goal, metric, confirmed)}", values, "answer")
