"""What the results and the reports of all the lab's commands have in common."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_agents import checkpoints, strategy
from duwang_env.core.texts import Phrase
from duwang_training.lab.exact_player import Solution
from duwang_training.lab.figures import Metric
from duwang_training.lab.folder import PAGE, Edition
from duwang_training.lab.game import Lab, Setting, Value
from duwang_training.lab.measured import Measured
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import UNTRAINED, Start
from duwang_training.reports.charts import Chart
from duwang_training.reports.page import FigureTable, Part, Report
from duwang_training.reports.results import Result
from duwang_training.reports.tables import csv_table
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate


@dataclass(frozen=True, kw_only=True)
class LabResult(Result):
    plan: Plan
    start: Start
    report: Path
    agents: list[Path]
    lang: str
    findings: list[Finding]
    summary: str  # the report's opening, as text

    def __str__(self) -> str:
        words = Words(self.lang)
        lines = [self.summary, "", words("files.report", path=self.report), *self._files(words)]
        if self.agents:
            more = [words("list.more", count=len(self.agents) - 1)] if self.agents[1:] else []
            lines.append(words("files.agents", path=[self.agents[0], *more]))
        return "\n".join(lines)

    def _files(self, words: Words) -> list[str]:
        return []


def setting_text(lab: Lab, setting: Setting) -> str:
    return ", ".join(f"{name} = {lab.written_rule(value)}" for name, value in setting.items())


def rules_phrase(lab: Lab) -> Phrase:
    changes = setting_text(lab, lab.game.changes())
    rules = Phrase("rules.changed", {"changes": changes}) if changes else Phrase("rules.default")
    return Phrase("rules.content", {"rules": rules}) if lab.game.setup().get("content") else rules


def saved_agents(arm: Measured, stem: str = "seed") -> dict[str, bytes]:
    """Its retrained networks or its solved strategy, by their paths in a report's folder."""
    game, files = arm.lab.game, dict[str, bytes]()
    training = game.setup() | {"started_from": arm.start.agent, "steps": arm.plan.steps}
    if matchups := arm.plan.matchups:
        training["vary"] = arm.lab.range_of(matchups.values)
        for seating, each in arm.seatings.items():
            # Numbers, since a user's words may not fit in a file's name.
            places = "-".join(str(matchups.values.index(value)) for value in seating)
            files |= saved_agents(each, f"seating-{places}-{stem}")
    for number, network in enumerate(arm.networks):
        name = f"agents/{stem}-{number}.safetensors"
        if isinstance(network, Solution):
            if network.perfect:
                files[name] = strategy.encoded(network.strategy(game), game, {})
            continue
        critic = {f"critic.{part}": array for part, array in network["critic"].items()}
        if network.get("told"):  # its critic reads inputs that only the lab gives
            critic = {}
        checkpoint = checkpoints.Checkpoint(game.layout, network["weights"], training, critic)
        files[name] = checkpoints.encoded(checkpoint)
    return files


def _mismatches(arms: Sequence[Measured], words: Words) -> list[str]:
    """How the games were new to the start, and what was done about that."""
    plan, agent, usual = arms[0].plan, arms[0].start.agent, arms[0].lab.start
    if plan.instant and agent != usual:
        return [words("mismatch.instant", usual=usual, agent=agent)]
    key = "mismatch.retrained" if plan.steps else "mismatch.as_it_is"
    return list(dict.fromkeys(words(key, how=each) for arm in arms for each in arm.mismatches))


def _method(arm: Measured, words: Words, seed: int) -> list[str]:
    plan = arm.plan
    adapt: str = "not_retrained" if plan.adapt == "retrained" and not plan.steps else plan.adapt
    if adapt == "retrained" and arm.start.agent == UNTRAINED:
        adapt = "learned"
    sizes = {"seeds": plan.seeds, "steps": plan.steps, "games": plan.games}
    played = [words(f"method.{adapt}", agent=arm.start.agent, **sizes)]
    if plan.draft and f"method.draft.{plan.draft}" in words:
        played.append(words(f"method.draft.{plan.draft}"))
    return [*played, words("method.claims"), words("method.files", seed=seed)]


def drafted(
    edition: Edition,
    command: str,
    arms: Sequence[Measured],
    *,
    setting: Phrase,
    findings: Iterable[Finding],
    picture: Chart | None,
    table: FigureTable | None = None,
    parts: Sequence[Part],
    rows: Iterable[tuple[dict[str, Value], Metric, Estimate | None]],
    agents: Mapping[str, bytes],
) -> tuple[LabResult, dict[str, str | bytes]]:
    """The fields that every result has, and the files. Each of the CSV's `rows` has its keys."""
    arm, words = arms[0], arms[0].lab.words(edition.lang)
    game = words("title") if "title" in words else arm.lab.title
    report = Report(
        words=words,
        title=words(f"titles.{command}", game=game),
        setting=words(setting.key, **setting.values),
        mismatches=_mismatches(arms, words),
        findings=words.findings(findings),
        picture=picture,
        table=table,
        parts=parts,
        method=_method(arm, words, edition.seed),
    )
    result = LabResult(
        game=arm.lab.game,
        seed=edition.seed,
        plan=arm.plan,
        start=arm.start,
        mismatches=report.mismatches,
        agents=[edition.report.parent / name for name in agents],
        report=edition.report,
        lang=edition.lang,
        findings=list(report.findings),
        summary=report.text(),
    )
    csv = csv_table(
        [(keys | {"unit": unit.name}, each, words.label(name)) for keys, (name, unit), each in rows]
    )
    return result, {PAGE: report.html(), "report.csv": csv, **report.plots(), **agents}
