"""The whole report on one set of rules, beside a control if they are a variant."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_env import load_game
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_training.games.duwang.findings import Finding
from duwang_training.jobs.pool import pool
from duwang_training.lab.arms import Arm, Pooled, unit_of
from duwang_training.lab.findings import headlines
from duwang_training.lab.outcome import LabResult, starting_point
from duwang_training.lab.plan import planned
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.tables import write_csv
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]


@dataclass(frozen=True, kw_only=True)
class Control:
    rules: Rules
    figures: Figures
    differences: dict[str, Estimate]  # the variant less the control, corrected like the findings


@dataclass(frozen=True, kw_only=True)
class BalanceResult(LabResult):
    """docs/lab.md lists the names in `figures`. One is None if what it measures never arose."""

    FORMAT = "duwang-balance/1"

    findings: list[Finding]
    comparisons: int
    detectable: dict[str, float]
    figures: Figures
    bar_counts: dict[str, int]
    control: Control | None

    def __str__(self) -> str:
        lines = [f"- {finding.claim} {finding.evidence}" for finding in self.findings]
        return "\n".join([*lines, "", self._files()])


def _figures(pooled: Pooled) -> Figures:
    return {name: pooled.figure(name) for name in pooled.spreads}


def balance(
    out: PathLike | None = None,
    *,
    rules: Rules | None = None,
    control: Rules | None = None,
    preset: str = "quick",
    mechanics: Sequence[str] | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike = "champion",
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> BalanceResult:
    """Retrain agents under `rules`, measure the game with them, and write the report to `out`.

    Given `rules` or `control`, the two are compared, and the one left out is the author's.
    `mechanics`, `seeds`, `steps` and `games` replace those of the preset.
    """
    sides = {"control": checked_rules(control)}
    if rules is not None or control is not None:
        sides["variant"] = checked_rules(rules)
    plan, seed = planned(preset, seeds, steps, games, mechanics), whole_number("seed", seed, 0)
    network, started_from = starting_point(start)
    folder = run_folder(out, "balance")
    require("train")
    arms = [
        Arm(each, network, plan, derive(seed, side)).everything() for side, each in sides.items()
    ]
    with claimed(folder), pool("studying", workers, ray, progress=progress) as jobs:
        results = jobs.results(job for arm in arms for job in arm.jobs)
    *others, studied = (arm.pooled(results) for arm in arms)
    baseline = others[0] if others else None
    said = headlines(studied, baseline, plan.retrained)
    result = BalanceResult(
        game=load_game(rules=arms[-1].rules),
        seed=seed,
        plan=plan,
        start=started_from,
        report=folder / "report.html",
        findings=said.findings,
        comparisons=said.comparisons,
        detectable=said.detectable,
        figures=_figures(studied),
        bar_counts=studied.counts,
        control=Control(rules=arms[0].rules, figures=_figures(baseline), differences=said.changes)
        if baseline
        else None,
    )
    _write(result, result.report)
    return result


def _write(result: BalanceResult, page: Path) -> None:
    from duwang_training.lab.pages import write_balance

    tables: dict[str, Figures] = {"studied": result.figures}
    if result.control:
        tables |= {"control": result.control.figures, "change": dict(result.control.differences)}
    rows = [
        ({"arm": arm, "figure": name, "unit": unit_of(name)}, figure)
        for arm, figures in tables.items()
        for name, figure in figures.items()
    ]
    result._save_json()
    write_csv(page.with_suffix(".csv"), rows)
    write_balance(result)
