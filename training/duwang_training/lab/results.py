"""What the lab's commands return, and store as report.json."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from duwang_training.lab.convergence import ConvergenceCurve
from duwang_training.lab.game import Setting, Value
from duwang_training.lab.goals import Goal
from duwang_training.lab.plan import Plan
from duwang_training.lab.players import Start
from duwang_training.lab.rule_search import Trial
from duwang_training.ppo.run import TrainResult
from duwang_training.reports.results import Result
from duwang_training.reports.words import Finding, Words
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]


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
        comparisons: How many intervals the findings are corrected for.
        detectable: By figure, the smallest effect that would be found four times in five.
        bar_counts: For each restricted match, its `games`, and the decisions at which the
            restriction `narrowed` the choice or was `lifted` because nothing else was legal.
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
    control: Control | None
    generals: Mapping[str, object]
    example_games: dict[str, Path]

    def _files(self, words: Words) -> list[str]:
        names, folder = [each.name for each in self.example_games.values()], self.report.parent
        return [words("files.games", path=folder / "games", names=names)] if names else []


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


@dataclass(frozen=True)
class Verdict:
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
    verdicts: dict[str, Verdict]
    strength: Estimate | None
    finalists: list[Trial]
    trials: list[Trial]
    rules_file: Path
    moving: list[str]
    outside: list[str]
    stalling: bool

    def _files(self, words: Words) -> list[str]:
        return [words("files.rules", path=self.rules_file)]
