"""The result and the report of `balance` and of `study`."""

import dataclasses
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_env.core.texts import Phrase
from duwang_training.lab.changes import Change, differences, notable
from duwang_training.lab.convergence import ConvergenceCurve
from duwang_training.lab.figures import Figures, Metric, Section
from duwang_training.lab.findings import Analysis, change_remedy, groups_in, stem
from duwang_training.lab.folder import Edition, Files
from duwang_training.lab.matchup_report import (
    matchup_findings,
    matchup_parts,
    matchup_table,
    shown_figures,
)
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.play_report import MoveUse, move_uses, moves_part, play_findings
from duwang_training.lab.report import LabResult, drafted, rules_phrase, saved_agents
from duwang_training.lab.sections import Sheet
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.charts import Bar, Bars, Chart, Lines
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Words
from duwang_training.stats.intervals import Estimate

_MOST_PAIRS = 4  # in the chart of changes


@dataclass(frozen=True, kw_only=True)
class Control:
    rules: object
    content: object  # None for the game's usual content
    figures: Figures
    differences: dict[str, Estimate]  # the variant less the control, corrected for their number
    paths: dict[str, ConvergenceCurve]
    plan: Plan


@dataclass(frozen=True, kw_only=True)
class BalanceResult(LabResult):
    """The result of `balance`.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`, worded from its
            `key` and `values`. Those whose `role` is "caution" come first, and then the "answer".
        figures: An `Estimate` by name, or None if what it measures never arose.
        paths: For each headline figure, its `values` after so many `steps` of retraining. If it
            was still `moving` at the end, its interval in `figures` includes its last `drift`.
        control: For a variant, the control's `rules`, `content`, `figures`, `paths` and `plan`,
            and the `differences`.
        generals: With `general`, what was found of each beside its figures.
        agents: The retrained agents' files, one for each seed. Any tool plays them.
        example_games: By kind, the record of a typical or an extreme game, such as a `comeback`.
        tables: For Kingdom War, the spreadsheets of its generals and its cards, with their figures.
        comparisons: How many intervals the findings are corrected for.
        detectable: By figure, the smallest effect that would be found four times in five.
        bar_counts: For each restricted match, its `games`, and the decisions at which the
            restriction `narrowed` the choice or was `lifted` because nothing else was legal.
        moves: For each move in self-play, the decisions at which it was `legal`, those at which it
            was `offered` beside another, how often it was `chosen` there, and how often random
            play would choose it, `by_luck`. In Kingdom War they are cards, skills and choices.
            Duwang has figures of its own instead.
        plan: The `seeds`, `steps` and `games` used, and the mechanics `retrained` without.
        start: The `agent` that played or was retrained, and the `sha256` of its file.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "duwang-balance/2"

    comparisons: int
    detectable: dict[str, float]
    figures: Figures
    paths: dict[str, ConvergenceCurve]
    bar_counts: dict[str, int]
    moves: dict[str, MoveUse]
    control: Control | None
    generals: Mapping[str, object]
    example_games: dict[str, Path]
    tables: list[Path]

    def _files(self, words: Words) -> list[str]:
        names, folder = [each.name for each in self.example_games.values()], self.report.parent
        lines = [words("files.games", path=folder / "games", names=names)] if names else []
        return [*lines, words("files.tables", paths=self.tables)] if self.tables else lines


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


def balance_report(
    edition: Edition,
    studied: Measured,
    control: Measured | None = None,
    training: TrainResult | None = None,
) -> tuple[BalanceResult, Files]:
    analysis, arms = Analysis(studied, control), [studied]
    rules, compared = {"rules": rules_phrase(studied.lab)}, None
    tables, units = {"studied": studied.figures}, studied.units
    if control:
        arms.append(control)
        rules["control"] = rules_phrase(control.lab)
        compared = Control(
            rules=control.lab.game.rules,
            content=control.lab.game.setup().get("content"),
            figures=control.figures,
            differences=differences(analysis.changes),
            paths=control.paths,
            plan=control.plan,
        )
        tables |= {"control": control.figures, "change": dict(compared.differences)}
        units = units | control.units
    setting = Phrase("setting.control" if control else "setting.alone", rules)
    if studied.plan.adapt == "given":
        played = {"agent": studied.start.agent, "games": studied.plan.games, "rest": setting}
        setting = Phrase("setting.given", played)
    words, matchups, table = studied.lab.words(edition.lang), studied.plan.matchups, None
    picture, parts = _parts(analysis, words, training)
    findings, more = analysis.findings(), play_findings(studied)
    if control:  # whose changes are the answer
        more = [dataclasses.replace(each, role="detail") for each in more]
    if matchups:
        setting = Phrase("setting.matchups", {"rest": setting, "rule": matchups.rule})
        table = matchup_table(Sheet(studied, words), matchups)
        if not studied.unadapted:
            findings = matchup_findings(studied, matchups) + findings
    common, files = drafted(
        edition,
        "study" if training else "balance",
        arms,
        setting=setting,
        findings=findings + more,
        picture=picture,
        table=table,
        parts=parts,
        rows=(
            ({"arm": arm, "figure": name}, Metric(name, units[name]), figure)
            for arm, figures in tables.items()
            for name, figure in figures.items()
        ),
        agents=saved_agents(studied),
    )
    games = {kind: f"games/{kind}.json" for kind in studied.examples}
    files |= {path: json.dumps(studied.examples[kind].record) for kind, path in games.items()}
    own_tables = {} if training else studied.lab.tables(studied, words)
    files |= own_tables
    result = BalanceResult(
        **vars(common),
        comparisons=analysis.comparisons,
        detectable=analysis.detectable(),
        figures=studied.figures,
        paths=studied.paths,
        bar_counts={n: each for n, each in studied.counts.items() if not n.startswith("moves ")},
        moves=move_uses(studied),
        control=compared,
        generals=studied.generals,
        example_games={kind: edition.report.parent / path for kind, path in games.items()},
        tables=[edition.report.parent / name for name in own_tables],
    )
    return result, files


def _parts(
    analysis: Analysis, words: Words, training: TrainResult | None
) -> tuple[Chart | None, list[Part]]:
    """The opening picture, and the parts below the findings."""
    arm, sheet = analysis.studied, Sheet(analysis.studied, words)
    own = arm.lab.sections(arm)
    shown = {name for each in own for name in sheet.names_in(each)}
    general = [each for each in _usual_sections(arm) if not sheet.names_in(each) <= shown]
    shown |= {name for each in general for name in sheet.names_in(each)}
    if matchups := arm.plan.matchups:
        shown |= shown_figures(arm, matchups)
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
    picture, costs = next(filter(None, charts), None) or _seats_chart(sheet), None
    if analysis.costs:
        bars = [sheet.bar(words.label(each), name) for each, name in analysis.costs.items()]
        costs = Chart("mechanics", words("chart.costs"), [Bars(bars)])
        picture = picture if arm.unadapted else costs
    parts: list[Part | None] = [
        dataclasses.replace(part, chart=costs) if each.key == "costs" and costs else part
        for each, part in drawn
    ]
    if matchups:
        tables = matchup_parts(sheet, matchups)
        picture, parts = tables[0].chart, [*tables, *parts]
    if analysis.control and (changes := [each for each in analysis.changes if each.main]):
        picture = _changes_chart(changes, words)
        parts.insert(0, _control_part(analysis.changes, sheet, Sheet(analysis.control, words)))
    parts += [
        moves_part(arm, words),
        _paths_part(sheet),
        _curve_part(training, arm.plan.baseline, words),
        _examples_part(sheet),
    ]
    parts.append(sheet.part(Section("other", rest, {"figure": "{row}"})))
    return picture, [each for each in parts if each]


def _usual_sections(arm: Measured) -> list[Section]:
    """Those that any game has, unless its own show their figures."""
    mechanics, counts = list(arm.lab.mechanics), arm.counts
    told = "after" if arm.plan.steps or arm.plan.adapt in ("told", "solved") else "again"
    columns: dict[str, str | Mapping[str, object]] = {
        "before": "cost.{row}.before",
        told: "cost.{row}.after",
    }
    columns["reward"] = "reward_cost.{row}." + ("after" if arm.plan.retrained else "before")
    columns["narrowed"] = {
        name: f"{counts.get(f'{name}.{when}.narrowed', 0) / counts[f'{name}.{when}.games']:.2f}"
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
    counters = arm.lab.counters or [
        name.removesuffix(".games_with") for name in arm.units if name.endswith(".games_with")
    ]
    return [*sections, Section("counters", counters, counted, "bars", ranked=True)]


def _seats_chart(sheet: Sheet) -> Chart | None:
    if not sheet.figures.get(name := "first_player_win_rate") or sheet.arm.lab.by_reward:
        return None
    label = sheet.words.label(name)
    caption = sheet.words("chart.bars", what=label) + sheet.words("chart.even")
    return Chart("seats", caption, [Bars([sheet.bar(label, name)], marks=[0.5])])


def _changes_chart(changes: Sequence[Change], words: Words) -> Chart:
    groups = []
    for change in (notable(changes) or changes)[:_MOST_PAIRS]:
        before, after, unit = change.before.interval(), change.after.interval(), change.unit
        control = Bar(words("columns.control"), before, words.figure(before, unit), pale=True)
        variant = Bar(words("columns.variant"), after, words.figure(after, unit))
        groups.append(Bars([control, variant], words.label(change.name)))
    return Chart("changes", words("chart.changes"), groups)


def _control_part(changes: Sequence[Change], ours: Sheet, theirs: Sheet) -> Part:
    words, rows = ours.words, []
    for change in (each for each in changes if each.main or each.verdict == "clear"):
        name, gap = change.name, Cell.of(words, change.interval, change.unit, change=True)
        advice = change_remedy(ours.arm.plan, change) if change.verdict == "uncertain" else ""
        verdict = Cell(words(f"verdict.{change.verdict}"), note=words.format_field(advice, ""))
        rows.append([Cell(words.label(name)), theirs.cell(name), ours.cell(name), gap, verdict])
    headings = words.columns("control", "variant", "change", "verdict")
    return Part.of(words, "control", FigureTable(["", *headings], rows))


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
    return Part.of(words, "paths", FigureTable([words("columns.steps"), *steps], rows))


def _curve_part(training: TrainResult | None, baseline: str, words: Words) -> Part | None:
    if not (training and training.curve):
        return None
    label = words.label(f"strength.{baseline}")
    places = [f"{point.steps / 1e6:.2g}" for point in training.curve]
    series = {label: [point.win_rate for point in training.curve]}
    lines = Lines(places, series, "share", words("chart.millions"))
    return Part.of(words, "curve", Chart("curve", words("chart.lines", what=label), lines))


def _examples_part(sheet: Sheet) -> Part | None:
    rows = [
        [Cell(sheet.words.label(f"example.{kind}")), Cell(f"duwang replay games/{kind}.json --web")]
        for kind in sheet.arm.examples
    ]
    table = FigureTable(["", sheet.words("columns.command")], rows)
    return Part.of(sheet.words, "examples", table) if rows else None
