"""What each of the lab's commands puts on its page."""

import dataclasses
from collections import defaultdict
from collections.abc import Mapping, Sequence

from duwang_agents.players import players_of
from duwang_env.core.texts import Phrase
from duwang_training.lab.changes import notable
from duwang_training.lab.figures import Metric, Section, stalls
from duwang_training.lab.findings import Analysis, change_remedy, groups_in, stem
from duwang_training.lab.game import Lab, Setting
from duwang_training.lab.goals import Goal
from duwang_training.lab.measured import Measured
from duwang_training.lab.rule_search import Trial
from duwang_training.lab.sections import MOST_BARS, Sheet
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.charts import Bar, Bars, Chart, Lines
from duwang_training.reports.page import Cell, Part, Table
from duwang_training.reports.words import Words

_MOST_PAIRS, _MOST_SERIES = 4, 6  # in one chart

Points = Sequence[tuple[Setting, Measured]]


def setting_text(lab: Lab, setting: Setting) -> str:
    return ", ".join(f"{name} = {lab.written_rule(value)}" for name, value in setting.items())


def rules_phrase(lab: Lab) -> Phrase:
    changes = setting_text(lab, lab.game.changes())
    rules = Phrase("rules.changed", {"changes": changes}) if changes else Phrase("rules.default")
    return Phrase("rules.content", {"rules": rules}) if lab.game.setup().get("content") else rules


def method(arm: Measured, words: Words, seed: int) -> list[str]:
    plan = arm.plan
    adapt = "not_retrained" if plan.adapt == "retrained" and not plan.steps else plan.adapt
    sizes = {"seeds": plan.seeds, "steps": plan.steps, "games": plan.games}
    played = [words(f"method.{adapt}", agent=arm.start.agent, **sizes)]
    if plan.draft and f"method.draft.{plan.draft}" in words:
        played.append(words(f"method.draft.{plan.draft}"))
    return [*played, words("method.claims"), words("method.files", seed=seed)]


# Balance and study


def balance_parts(
    analysis: Analysis, words: Words, training: TrainResult | None = None
) -> tuple[Chart | None, list[Part]]:
    """The opening picture, and the parts below the findings."""
    arm, sheet = analysis.studied, Sheet(analysis.studied, words)
    own = arm.lab.sections(arm)
    shown = {name for each in own for name in sheet.names_in(each)}
    general = [each for each in _usual_sections(arm) if not sheet.names_in(each) <= shown]
    shown |= {name for each in general for name in sheet.names_in(each)}
    main = [name for name in arm.main_figures() if name not in shown]
    sections = [*general, *own]
    if not analysis.control:
        sections.insert(0, Section("main", main, {"figure": "{row}"}))
    rest = [
        name
        for name in sheet.figures
        if name not in shown | set(main)
        and not name.startswith("truncated.")  # which flag their costs
        and not name.endswith(".edge")  # which repeat a win rate
    ]
    drawn = [(each, part) for each in sections if (part := sheet.part(each))]
    charts = [part.chart for each, part in sorted(drawn, key=lambda pair: not pair[0].lead)]
    picture = next(filter(None, charts), None) or _seats_chart(sheet)
    parts: list[Part | None] = [part for _, part in drawn]
    if analysis.costs:
        bars = [sheet.bar(words.label(each), name) for each, name in analysis.costs.items()]
        costs = Chart("mechanics", words("chart.costs"), [Bars(bars)])
        picture = picture if arm.unadapted else costs
        parts = [
            dataclasses.replace(part, chart=costs) if each.key == "costs" else part
            for each, part in drawn
        ]
    if analysis.control and analysis.changes:
        theirs = Sheet(analysis.control, words)
        picture = _changes_chart(analysis, words)
        parts.insert(0, _control_part(analysis, sheet, theirs))
    parts += [_paths_part(sheet), _curve_part(training, words), _examples_part(sheet)]
    parts.append(sheet.part(Section("other", rest, {"figure": "{row}"})))
    return picture, [each for each in parts if each]


def _usual_sections(arm: Measured) -> list[Section]:
    """Those that any game has, unless its own show their figures."""
    mechanics, counts = list(arm.lab.mechanics), arm.counts
    told = "after" if arm.plan.instant or arm.plan.steps else "again"
    columns: dict[str, str | Mapping[str, object]] = {
        "before": "cost.{row}.before",
        told: "cost.{row}.after",
    }
    columns["narrowed"] = {
        name: f"{counts[f'{name}.{when}.narrowed'] / counts[f'{name}.{when}.games']:.2f}"
        for name in mechanics
        for when in ("before", "after")
        if f"{name}.{when}.games" in counts
    }
    sections = [Section("costs", mechanics, columns, ranked=True)]
    average = arm.estimates.get("win_rate")
    for group, members in groups_in(arm).items():
        sections.append(
            Section(
                "group",
                [stem(group) + each for each in members],
                {"win_rate": f"{group}.{{row}}.win_rate".removeprefix(stem(group))},
                "bars",
                values={"group": group},
                ranked=group != "seat",
                even=average.value if average else None,
            )
        )
    counted = {"games_with": "{row}.games_with", "per_game": "{row}.per_game"}
    return [*sections, Section("counters", arm.lab.counters, counted, "bars", ranked=True)]


def _seats_chart(sheet: Sheet) -> Chart | None:
    if (name := "first_player_win_rate") not in sheet.figures:
        return None
    label = sheet.words.label(name)
    caption = sheet.words("chart.bars", what=label) + sheet.words("chart.even")
    return Chart("seats", caption, [Bars([sheet.bar(label, name)], marks=[0.5])])


def _changes_chart(analysis: Analysis, words: Words) -> Chart:
    groups = []
    for change in (notable(analysis.changes) or analysis.changes)[:_MOST_PAIRS]:
        sides = {"columns.control": change.before, "columns.variant": change.after}
        bars = [
            Bar(words(side), each, words.figure(each, change.unit), side == "columns.control")
            for side, each in sides.items()
        ]
        groups.append(Bars(bars, words.format_field(change.label, "")))
    return Chart("changes", words("chart.changes"), groups)


def _control_part(analysis: Analysis, ours: Sheet, theirs: Sheet) -> Part:
    words, rows = ours.words, []
    for change in analysis.changes + [c for c in analysis.other_changes if c.verdict == "clear"]:
        name, gap = change.name, Cell.of(words, change.interval, change.unit, change=True)
        advice = change_remedy(ours.arm.plan, change) if change.verdict == "uncertain" else ""
        verdict = Cell(words(f"verdict.{change.verdict}"), note=words.format_field(advice, ""))
        rows.append([Cell(words.label(name)), theirs.cell(name), ours.cell(name), gap, verdict])
    headings = [words(f"columns.{each}") for each in ("control", "variant", "change", "verdict")]
    return _part(words, "control", table=Table(["", *headings], rows))


def _part(words: Words, key: str, chart: Chart | None = None, table: Table | None = None) -> Part:
    return Part(words(f"sections.{key}.title"), words(f"sections.{key}.text"), chart, table)


def _paths_part(sheet: Sheet) -> Part | None:
    words, paths = sheet.words, sheet.arm.paths
    if not paths:
        return None
    rows = []
    for name, path in paths.items():
        unit = sheet.arm.units[name].name
        earlier = [Cell(words.figure(each, unit, brief=True)) for each in path.values[:-1]]
        rows.append([Cell(words.label(name)), *earlier, sheet.cell(name)])
    steps = [f"{each:,}" for each in next(iter(paths.values())).steps]
    return _part(words, "paths", table=Table([words("columns.steps"), *steps], rows))


def _curve_part(training: TrainResult | None, words: Words) -> Part | None:
    if not (training and training.curve):
        return None
    label = words.label(f"strength.{players_of(training.game).baseline}")
    places = [f"{point.steps / 1e6:.2g}" for point in training.curve]
    series = {label: [point.win_rate for point in training.curve]}
    lines = Lines(places, series, "share", words("chart.millions"))
    return _part(words, "curve", Chart("curve", words("chart.lines", what=label), lines))


def _examples_part(sheet: Sheet) -> Part | None:
    rows = [
        [Cell(sheet.words.label(f"example.{kind}")), Cell(f"duwang replay games/{kind}.json --web")]
        for kind in sheet.arm.examples
    ]
    table = Table(["", sheet.words("columns.command")], rows)
    return _part(sheet.words, "examples", table=table) if rows else None


# Sweep


def sweep_table(points: Points, figures: Sequence[str], words: Words) -> Table:
    rows = []
    for setting, arm in points:
        sheet = Sheet(arm, words)
        flag = words("flag.stalling") if stalls(sheet.figures) else ""
        rows.append([Cell(setting_text(arm.lab, setting), flag=flag), *map(sheet.cell, figures)])
    return Table(["", *map(words.label, figures)], rows)


def sweep_chart(points: Points, name: str, metric: Metric, words: Words) -> Chart | None:
    """Lines along the first field, if it is a number and they are few. Otherwise, bars."""
    along, *others = points[0][0]
    label, series = words.label(metric.figure), defaultdict[str, dict[object, Measured]](dict)
    for setting, arm in points:
        series[setting_text(arm.lab, {each: setting[each] for each in others})][setting[along]] = (
            arm
        )
    places = list(dict.fromkeys(setting[along] for setting, _ in points))
    numbers = all(type(each) in (int, float) for each in places)
    if numbers and len(places) > 2 and len(series) <= _MOST_SERIES:
        figures = {
            key: [arms[at].metrics().get(name) if at in arms else None for at in sorted(places)]
            for key, arms in series.items()
        }
        lines = Lines([str(each) for each in sorted(places)], figures, metric.unit.name, along)
        return Chart(name, words("chart.lines", what=label), lines)
    if len(points) > 2 * MOST_BARS:
        return None
    bars = [
        Sheet(arm, words).bar(setting_text(arm.lab, setting), metric.figure)
        for setting, arm in points
    ]
    return Chart(name, words("chart.bars", what=label), [Bars(bars, label)])


def sweep_parts(points: Points, metrics: Mapping[str, Metric], words: Words) -> dict[str, Part]:
    parts = {
        name: Part(
            words.label(each.figure),
            chart=sweep_chart(points, name, each, words),
            table=sweep_table(points, [each.figure], words),
        )
        for name, each in metrics.items()
    }
    if points[0][1].strength():
        strength = f"strength.{players_of(points[0][1].lab.game).baseline}"
        table = sweep_table(points, [strength], words)
        rows = [
            [*row, Cell(f"{arm.plan.steps:,}"), Cell(f"{arm.plan.games:,}")]
            for row, (_, arm) in zip(table.rows, points, strict=True)
        ]
        headings = [*table.headings, words("columns.steps"), words("columns.games")]
        parts[strength] = _part(words, "strength", table=Table(headings, rows))
    return parts


# Tune


def goal_phrase(goal: Goal, unit: str) -> Phrase:
    ends = {"min": goal.min, "max": goal.max}
    given = {
        end: Phrase(f"bound.{unit}", {"value": each if unit == "number" else 100 * each})
        for end, each in ends.items()
        if each is not None
    }
    return Phrase(f"goal.{'_'.join(given)}", given)


def goals_chart(confirmed: Measured, goals: Mapping[str, Goal], words: Words) -> Chart:
    sheet, groups = Sheet(confirmed, words), []
    for name, goal in goals.items():
        figure, unit = confirmed.lab.metrics()[name]
        wanted = words("goal.wanted", figure=figure, goal=goal_phrase(goal, unit.name))
        marks = [each for each in (goal.min, goal.max) if each is not None]
        groups.append(Bars([sheet.bar(words("columns.confirmed"), figure)], wanted, marks))
    return Chart("goals", words("chart.goals"), groups)


def trials_part(key: str, trials: Sequence[Trial], lab: Lab, words: Words) -> Part:
    metrics, rows = {name: lab.metrics()[name] for name in trials[0].metrics}, []
    for trial in trials:
        changes = setting_text(lab, trial.changes) or words("rules.unchanged")
        cells = [
            Cell(words.figure(trial.metrics[name], each.unit.name, brief=True))
            for name, each in metrics.items()
        ]
        rows.append([Cell(changes, flag=words("flag.stalling") if trial.stalling else ""), *cells])
    headings = [words.label(each.figure) for each in metrics.values()]
    return _part(words, key, table=Table(["", *headings], rows))
