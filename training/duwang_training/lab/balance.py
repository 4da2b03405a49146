"""The whole report on one set of rules, beside a control if they are a variant."""

import dataclasses
import json
import pathlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from duwang_agents import Agent
from duwang_agents.origins import game_for
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.registry import GameLike, needed_capability
from duwang_training.lab.convergence import Path
from duwang_training.lab.experiment import Experiment
from duwang_training.lab.findings import Analysis
from duwang_training.lab.game_lab import GAMES_PACKAGE, lab_of, options_for
from duwang_training.lab.instant import experiment_for, prepare
from duwang_training.lab.plan import Plan, mechanics_to_retrain, planned
from duwang_training.lab.results import (
    Files,
    LabResult,
    files_line,
    report_run,
    saved_agents,
    start_mismatches,
    starting_point,
)
from duwang_training.reports import render
from duwang_training.reports.findings import Finding, bullets
from duwang_training.reports.tables import csv_table
from duwang_training.stats.intervals import Estimate

Figures = dict[str, Estimate | None]


@dataclass(frozen=True, kw_only=True)
class Control:
    rules: Any
    figures: Figures
    differences: dict[str, Estimate]  # the variant less the control, corrected like the findings
    paths: dict[str, Path]
    plan: Plan


@dataclass(frozen=True, kw_only=True)
class BalanceResult(LabResult):
    """The result of `balance` for Duwang.

    Attributes:
        findings: What the figures support, each as a `claim` and its `evidence`. If there is too
            little data or training to go by, the first ones say so.
        figures: An `Estimate` by name, or None if what it measures never arose.
        paths: For each headline figure, its `values` after so many `steps` of retraining. If it
            was still `moving` at the end, its interval in `figures` includes its last `drift`.
        control: For a variant, the control's `rules`, `figures`, `paths` and `plan`, and the
            `differences`.
        agents: The retrained agents' files, one for each seed. Any tool plays them.
        example_games: By kind, the record of a typical or an extreme game, such as a `comeback`.
        comparisons: How many intervals the findings are corrected for.
        detectable: By figure, the smallest effect that would be found four times in five.
        bar_counts: For each restricted match, its `games`, and the decisions at which the
            restriction `narrowed` the choice or was `lifted` because nothing else was legal.
        plan: The `seeds`, `steps` and `games` used, and the mechanics `retrained` without.
        start: The `agent` that was retrained, and the `sha256` of its file.
        report: The page. The JSON, the CSV and the charts are beside it.
    """

    FORMAT = "duwang-balance/1"

    findings: list[Finding]
    comparisons: int
    detectable: dict[str, float]
    figures: Figures
    paths: dict[str, Path]
    bar_counts: dict[str, int]
    control: Control | None
    example_games: dict[str, pathlib.Path]

    def __str__(self) -> str:
        agents = [f"Agents: {each} and {len(self.agents) - 1} more" for each in self.agents[:1]]
        games = f"Games to replay, in {self.report.with_name('games')}: "
        games += ", ".join(each.name for each in self.example_games.values())
        return "\n".join([*bullets(self.findings), "", files_line(self.report), games, *agents])


def balance(
    out: PathLike | None = None,
    *,
    game: GameLike | None = None,
    rules: Any = None,
    control: Any = None,
    preset: str = "quick",
    mechanics: Sequence[str] | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    games: int | None = None,
    start: PathLike | None = None,
    agent: Agent | PathLike | None = None,
    draft: str | None = None,
    general: str | Sequence[str] | None = None,
    control_content: Any = None,
    seed: int = 0,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Any:
    """Write a game's balance report. If it is stopped, the same call finishes it.

    For Duwang it retrains agents under the rules, and measures what each mechanic and card is
    worth to them. For Kingdom War it reports who wins when one agent plays every seat, or
    with `general` what generals are worth.

    Args:
        out: A new or empty folder for the report. By default, one under `runs/`.
        game: "duwang" or "kingdom-war", or either as `duwang_env.load_game` gives it. By default,
            the game and rules are those that `start` or `agent` was made for, or else Duwang's.
        rules: The game's rules, or a dict of changes from its defaults.
        control: Rules to compare with. For Duwang, given `rules` or `control`, the one left out
            is the default rules.
        preset: "quick"; "full" for more seeds, steps and games; or for Duwang "instant", an
            estimate with no retraining.
        mechanics: For Duwang, those to retrain without, in place of the preset's.
        seeds: For Duwang, how many agents to retrain, from 2 to 1,000.
        steps: For Duwang, the most decisions of retraining for each, up to 10 billion.
        games: For Duwang, those in each of a seed's main matches, up to 1,000,000. For Kingdom War,
            those in all, up to 10,000,000.
        start: For Duwang, the shipped agent or checkpoint to retrain; "master" by default.
        agent: For Kingdom War, who plays every seat; "heuristic" by default.
        draft: For Kingdom War, who picks the generals: "random" (the default) or "agent".
        general: For Kingdom War, the name of a general to measure against a plain one, or several
            names, or "all" for the roster alone.
        control_content: For Kingdom War, content to compare with, or its name or file.
        seed: Of all the training and deals.
        workers: Local processes; by default, one a core.
        ray: The address of a Ray cluster to work on instead.
        progress: Show a progress bar.

    Returns:
        A `BalanceResult`, or the `BalanceResult` or `WorthResult` of `duwang_training.kingdom_war`.

    Example:
        >>> tiny = balance(rules={"start_hp": 2}, seeds=2, steps=0, games=4, workers=1)
        >>> tiny.findings[0].claim
        'Too few seeds to tell.'
    """
    spec = game_for([start, agent], game, rules)
    module = needed_capability(spec, GAMES_PACKAGE, "balance", "balance")
    own = {"control": control, "mechanics": mechanics, "seeds": seeds, "steps": steps}
    own |= {"start": start, "agent": agent, "draft": draft, "general": general}
    own |= {"control_content": control_content}
    own = options_for(module.report, f"the balance report of {spec.name}", **own)
    if module.IMPLIED_CONTROL and (rules is not None or spec.changes()):
        own.setdefault("control", {})
    place = {"workers": workers, "ray": ray, "progress": progress}
    seed = whole_number("seed", seed, 0)
    return module.report(spec, out, preset=preset, games=games, seed=seed, place=place, **own)


def retrained_report(
    game: GameSpec,
    out: PathLike | None,
    *,
    preset: str,
    games: int | None,
    seed: int,
    place: dict[str, Any],
    control: Any = None,
    mechanics: Sequence[str] | None = None,
    seeds: int | None = None,
    steps: int | None = None,
    start: PathLike | None = None,
) -> BalanceResult:
    """`balance` for a game that has a `GameLab`. `place` is for `report_run`."""
    lab, plan = lab_of(game), planned(preset, seeds, steps, games)
    plan = dataclasses.replace(plan, retrained=mechanics_to_retrain(lab, preset, mechanics))
    sides = {"control": game}
    if control is not None:
        sides = {"control": game.with_rules(control), "variant": game}
    begun = starting_point(lab, start)
    request = sides, plan, begun.name, seed

    def experiment(side: str) -> Experiment:
        return experiment_for(sides[side], begun, plan, derive(seed, side))

    experiments = list(map(experiment, sides))  # before the folder is made, as one may be refused
    with report_run(out, "balance", request, needs_torch=not plan.instant, **place) as run:
        run.jobs.expect(sum(experiment(side).everything().effort() for side in sides))
        prepare(experiments, run.jobs)
        run.jobs.expect(0)
        results = run.jobs.results(job for each in experiments for job in each.everything().jobs)
        *others, studied = (each.summary(results) for each in experiments)
        first, last, compared = experiments[0], experiments[-1], None
        analysis = Analysis(studied, others[0] if others else None, last.plan, last.outside)
        records = {kind: f"games/{kind}.json" for kind in studied.games}
        agents = saved_agents(last.agents, game, begun.name, last.plan.steps)
        tables, units = {"studied": studied.figures()}, studied.units
        for other in others:
            figures, changes = other.figures(), analysis.changes
            compared = Control(
                rules=first.game.rules,
                figures=figures,
                differences=changes,
                paths=other.paths,
                plan=first.plan,
            )
            tables |= {"control": figures, "change": dict(changes)}
            units = units | other.units
        result = BalanceResult(
            game=game,
            seed=seed,
            plan=last.plan,
            start=begun.name,
            mismatches=start_mismatches(begun.name, list(sides.values()), plan),
            agents=[run.report.parent / name for name in agents],
            paths=studied.paths,
            report=run.report,
            findings=analysis.findings(),
            comparisons=analysis.comparisons,
            detectable=analysis.detectable,
            figures=tables["studied"],
            bar_counts=studied.counts,
            control=compared,
            example_games={kind: run.report.parent / name for kind, name in records.items()},
        )
        rows = [
            ({"arm": table, "figure": name, "unit": units[name].name}, figure)
            for table, figures in tables.items()
            for name, figure in figures.items()
        ]
        files = {name: json.dumps(studied.games[kind]["record"]) for kind, name in records.items()}
        files["report.csv"] = csv_table(rows)
        run.write(result, {**files, **agents, **_page(result, analysis)})
    return result


def _page(result: BalanceResult, analysis: Analysis) -> Files:
    if result.plan.instant:
        lab = analysis.studied.lab
        return {"report.html": render("instant.html", result=result, analysis=analysis, lab=lab)}
    from duwang_training.lab.pages import balance_files  # needs the train extra

    return balance_files(result, analysis)
