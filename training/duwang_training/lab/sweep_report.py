"""The result and the report of `sweep`."""

import dataclasses
import functools
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from duwang_env.core.texts import Phrase
from duwang_training.lab import cautions
from duwang_training.lab.changes import Change, change_findings, notable
from duwang_training.lab.figures import Figures, Metric, stalls
from duwang_training.lab.findings import change_remedy
from duwang_training.lab.folder import Edition, Files
from duwang_training.lab.game import Lab, Setting, Value
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.report import LabResult, drafted, rules_phrase, saved_agents, setting_text
from duwang_training.lab.sections import MOST_BARS, Sheet
from duwang_training.reports.charts import Bars, Chart, Lines
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate

_MOST_SERIES = 6  # in one chart

Points = Sequence[tuple[Setting, Measured]]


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
        findings: What the grid changes, as for `balance`.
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


def sweep_report(
    edition: Edition, lab: Lab, plan: Plan, measured: Points
) -> tuple[SweepResult, Files]:
    words, arms = lab.words(edition.lang), [arm for _, arm in measured]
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
                stalling=stalls(arm.figures),
            )
        )
    grid = {n: list(dict.fromkeys(p.setting[n] for p in points)) for n in points[0].setting}
    metrics = {name: metric for arm in arms for name, metric in arm.known_metrics().items()}
    spreads, parts = _spreads(measured, metrics), _parts(measured, metrics, words)
    answer = change_findings(spreads, functools.partial(change_remedy, arms[0].plan))
    if all(arm.standing == "solved" for arm in arms):  # it says which figures are not exact
        answer += cautions.of_players(arms[0])
    pictured = [*(each.name for each in notable(spreads)), *arms[0].headline(), *parts]
    common, files = drafted(
        edition,
        "sweep",
        arms,
        setting=Phrase("setting.sweep", {"fields": list(grid), "rules": rules_phrase(lab)}),
        findings=_cautions(measured) + answer,
        picture=parts[pictured[0]].chart,
        table=_table(measured, arms[0].headline(), words),
        parts=list(parts.values()),
        rows=(
            (point.setting | {"metric": name}, metrics[name], figure)
            for point in points
            for name, figure in point.metrics.items()
        ),
        agents=agents,
    )
    common = dataclasses.replace(common, game=lab.game, rules=lab.game.rules, plan=plan)
    return SweepResult(**vars(common), grid=grid, points=points), files


def _cautions(points: Points) -> list[Finding]:
    """Each is given once, as at the first point that has it, with the points that do."""
    first, places = dict[str, Finding](), dict[str, list[str]]()
    for setting, arm in points:
        for each in cautions.every_caution(arm):
            first.setdefault(each.key, each)
            places.setdefault(each.key, []).append(setting_text(arm.lab, setting))
    return [
        each
        if len(places[key]) == len(points) and key not in ("stalling", "moving")
        else cautions.caution(
            "at_points", places=places[key], what=Phrase(f"findings.{key}.claim", each.values)
        )
        for key, each in first.items()
    ]


def _spreads(points: Points, metrics: Mapping[str, Metric]) -> list[Change]:
    """Each metric's lowest point against its highest."""
    changes, headline = [], points[0][1].headline()
    comparisons = len(metrics) * math.comb(len(points), 2)  # the ends are picked from every pair
    places = [setting_text(arm.lab, setting) for setting, arm in points]
    for name, unit in metrics.values():
        at_each = enumerate(arm.estimates.get(name) for _, arm in points)
        if len(found := {number: each for number, each in at_each if each}) < 2:
            continue
        ranked = sorted(found, key=lambda number: found[number].value)
        first, last = sorted((ranked[0], ranked[-1]))
        label, old, new = Phrase("label", {"figure": name}), found[first], found[last]
        change = Change(name, label, unit.name, old, new, comparisons, name in headline)
        ends = {"first": places[first], "last": places[last]}
        changes.append(dataclasses.replace(change, ends=ends))
    return changes


def _table(points: Points, figures: Sequence[str], words: Words) -> FigureTable:
    rows = []
    for setting, arm in points:
        sheet = Sheet(arm, words)
        flag = words("flag.stalling") if stalls(sheet.figures) else ""
        rows.append([Cell(setting_text(arm.lab, setting), flag=flag), *map(sheet.cell, figures)])
    return FigureTable(["", *map(words.label, figures)], rows)


def _chart(points: Points, name: str, metric: Metric, words: Words) -> Chart | None:
    """Lines along the first field, if it is a number and they are few. Otherwise, bars."""
    along, *others = points[0][0]
    label, series = words.label(metric.figure), defaultdict[str, dict[Value, Estimate | None]](dict)
    for setting, arm in points:
        key = setting_text(arm.lab, {each: setting[each] for each in others})
        series[key][setting[along]] = arm.figures.get(metric.figure)
    places = {setting[along] for setting, _ in points}
    numbers = all(type(each) in (int, float) for each in places)
    if numbers and len(places) > 2 and len(series) <= _MOST_SERIES:
        figures = {key: [line.get(at) for at in sorted(places)] for key, line in series.items()}
        lines = Lines([str(each) for each in sorted(places)], figures, metric.unit.name, along)
        return Chart(name, words("chart.lines", what=label), lines)
    if len(points) > 2 * MOST_BARS:
        return None
    bars = [Sheet(arm, words).bar(setting_text(arm.lab, at), metric.figure) for at, arm in points]
    return Chart(name, words("chart.bars", what=label), [Bars(bars, label)])


def _parts(points: Points, metrics: Mapping[str, Metric], words: Words) -> dict[str, Part]:
    """By figure."""
    parts, first = {}, points[0][1]
    for name, metric in metrics.items():
        chart, table = _chart(points, name, metric, words), _table(points, [metric.figure], words)
        parts[metric.figure] = Part(words.label(metric.figure), "", chart, table)
    if first.strength():
        strength = f"strength.{first.plan.baseline}"
        table = _table(points, [strength], words)
        rows = [
            [*row, Cell(f"{arm.plan.steps:,}"), Cell(f"{arm.plan.games:,}")]
            for row, (_, arm) in zip(table.rows, points, strict=True)
        ]
        headings = [*table.headings, *words.columns("steps", "games")]
        parts[strength] = Part.of(words, "strength", FigureTable(headings, rows))
    return parts
