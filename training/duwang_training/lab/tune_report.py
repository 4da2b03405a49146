"""The result and the report of `tune`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_env.core.errors import one_line
from duwang_env.core.texts import Phrase
from duwang_training.lab import cautions
from duwang_training.lab.figures import stalls
from duwang_training.lab.folder import Edition, Files
from duwang_training.lab.game import Lab, Setting
from duwang_training.lab.goals import Goal, Goals
from duwang_training.lab.matchup_report import matchup_parts
from duwang_training.lab.measured import Measured
from duwang_training.lab.report import LabResult, drafted, rules_phrase, saved_agents, setting_text
from duwang_training.lab.rule_search import RuleTrial
from duwang_training.lab.sections import Sheet
from duwang_training.reports.charts import Bars, Chart
from duwang_training.reports.page import Cell, FigureTable, Part
from duwang_training.reports.words import Finding, Words, amount
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True)
class GoalVerdict:
    goal: Goal
    found: Estimate | None
    met: bool


@dataclass(frozen=True, kw_only=True)
class TuneResult(LabResult):
    """The result of `tune`.

    Attributes:
        findings: The result in words, as for `balance`.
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
    verdicts: dict[str, GoalVerdict]
    strength: Estimate | None
    finalists: list[RuleTrial]
    trials: list[RuleTrial]
    rules_file: Path
    moving: list[str]
    outside: list[str]
    stalling: bool

    def _files(self, words: Words) -> list[str]:
        return [words("files.rules", path=self.rules_file)]


def tune_report(
    edition: Edition,
    confirmed: Measured,
    goals: Goals,
    changes: Setting,
    confirmations: int,
    finalists: list[RuleTrial],
    trials: list[RuleTrial],
) -> tuple[TuneResult, Files]:
    lab, found = confirmed.lab, confirmed.metrics()
    words, metrics = lab.words(edition.lang), lab.metrics()
    verdicts = {
        name: GoalVerdict(goal, found.get(name), _status(goal, name, confirmed) == "met")
        for name, goal in goals.by_metric.items()
    }
    met = all(each.met for each in verdicts.values())
    made = {"changes": setting_text(lab, changes) or Phrase("rules.unchanged")}
    findings = [
        *cautions.every_caution(confirmed),
        Finding("tune.met" if met else "tune.missed", made | {"tried": len(trials)}, "answer"),
        *(_goal_finding(goal, name, confirmed) for name, goal in goals.by_metric.items()),
        *(each for each in cautions.of_players(confirmed) if each.role != "caution"),
    ]
    if confirmations > 1:
        findings.append(Finding("tune.best_of", {"count": confirmations}))
    measured = [("confirm", changes, {name: each.found for name, each in verdicts.items()})]
    measured += [("run-off", each.changes, each.metrics) for each in finalists]
    measured += [("screen", each.changes, each.metrics) for each in trials]
    stages = {"finalists": finalists, "trials": trials}
    parts = [Part.of(words, key, _table(each, lab, words)) for key, each in stages.items()]
    if confirmed.plan.matchups:
        parts = matchup_parts(Sheet(confirmed, words), confirmed.plan.matchups) + parts
    common, files = drafted(
        edition,
        "tune",
        [confirmed],
        setting=Phrase("setting.alone", {"rules": rules_phrase(lab)}),
        findings=findings,
        picture=_goals_chart(confirmed, goals.by_metric, words),
        parts=parts,
        rows=(
            ({"stage": stage, "changes": text, "metric": name}, metrics[name], figure)
            for stage, setting, figures in measured
            for text in [json.dumps(setting, ensure_ascii=False)]
            for name, figure in figures.items()
        ),
        agents=saved_agents(confirmed),
    )
    notes = [*common.mismatches, *(each.claim for each in common.findings if each.role != "detail")]
    rules = lab.rules_files()
    rules["rules.toml"] = "".join(f"# {one_line(note)}\n" for note in notes) + rules["rules.toml"]
    result = TuneResult(
        **vars(common),
        rules_file=edition.report.with_name("rules.toml"),
        met=met,
        changes=changes,
        confirmations=confirmations,
        verdicts=verdicts,
        strength=confirmed.strength(),
        finalists=finalists,
        trials=trials,
        outside=list(confirmed.outside),
        stalling=stalls(confirmed.figures),
        moving=[name for name in confirmed.moving() if name in goals.by_metric],
    )
    return result, files | rules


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
        "goal": _goal_phrase(goal, unit.name),
        "value": amount(found, unit.name, brief=True),
        "found": amount(found, unit.name),
        "remedy": Phrase("remedy.preset" if confirmed.plan.instant else "remedy.more"),
    }
    return Finding(f"goal.{_status(goal, metric, confirmed)}", values, "answer")


def _goal_phrase(goal: Goal, unit: str) -> Phrase:
    ends = {"min": goal.min, "max": goal.max}
    given = {
        end: Phrase(f"bound.{unit}", {"value": each if unit == "number" else 100 * each})
        for end, each in ends.items()
        if each is not None
    }
    return Phrase(f"goal.{'_'.join(given)}", given)


def _goals_chart(confirmed: Measured, goals: Mapping[str, Goal], words: Words) -> Chart:
    sheet, groups = Sheet(confirmed, words), []
    for name, goal in goals.items():
        figure, unit = confirmed.lab.metrics()[name]
        wanted = words("goal.wanted", figure=figure, goal=_goal_phrase(goal, unit.name))
        marks = [each for each in (goal.min, goal.max) if each is not None]
        groups.append(Bars([sheet.bar(words("columns.confirmed"), figure)], wanted, marks))
    return Chart("goals", words("chart.goals"), groups)


def _table(trials: Sequence[RuleTrial], lab: Lab, words: Words) -> FigureTable:
    metrics, rows = {name: lab.metrics()[name] for name in trials[0].metrics}, []
    for trial in trials:
        changes = setting_text(lab, trial.changes) or words("rules.unchanged")
        cells = [
            Cell(words.figure(trial.metrics[name], each.unit.name, brief=True))
            for name, each in metrics.items()
        ]
        rows.append([Cell(changes, flag=words("flag.stalling") if trial.stalling else ""), *cells])
    return FigureTable(["", *(words.label(each.figure) for each in metrics.values())], rows)
