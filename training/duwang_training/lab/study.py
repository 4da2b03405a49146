"""A balance report from one agent that is trained from nothing."""

import contextlib
import dataclasses
import json
from pathlib import Path
from typing import Any

from duwang_agents.loading import checkpoint_of
from duwang_agents.players import players_of
from duwang_env import InputError, load_game
from duwang_env.core.errors import one_of
from duwang_env.core.files import PathLike
from duwang_env.core.seeds import derive
from duwang_env.core.texts import LANGUAGES
from duwang_env.registry import DEFAULT, GameLike
from duwang_training.arena.scoring import deals_for, games_per_deal
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.balance_report import StudyResult, balance_report
from duwang_training.lab.experiment import experiment
from duwang_training.lab.folder import PAGE, Edition
from duwang_training.lab.game import Lab, lab_of
from duwang_training.lab.plan import MOST_GAMES, Plan
from duwang_training.lab.players import starting_point
from duwang_training.ppo.run import Run, TrainResult
from duwang_training.ppo.settings import SettingsLike
from duwang_training.reports.folders import run_folder
from duwang_training.reports.keeping import write_keeping

DEFAULT_MINUTES = 4.0
DEFAULT_GAMES = 10_000
_MOST_SECONDS_A_MATCH = 60  # by default, on one core


def study(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    games: int | None = None,
    seed: int | None = None,
    game: GameLike = DEFAULT,
    rules: object = None,
    settings: SettingsLike = None,
    lang: str = "en",
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> StudyResult:
    """Train an agent as `train` does, then measure the game with it.

    `out`, `steps`, `seed`, `rules`, `settings`, `device`, `threads` and `progress` are as there.

    Args:
        minutes: How long to train; 4 by default.
        games: In each match, up to 10,000,000. By default 10,000, or fewer if games are slow.
        game: Any game, as `load_game` takes it.
        lang: The report's language, "en" or "zh".
        resume: Finish the study in `out`, or report on the training run there. No report is
            replaced: one that differs from those in the folder goes beside them.

    Returns:
        A `StudyResult`.

    Example:
        >>> tiny = study(steps=1, games=4, settings={"games": 64, "evaluation_deals": 10})
        >>> "cost.links.after" in tiny.figures
        True
    """
    lab = lab_of(load_game(game, rules=rules))
    one_of("lang", lang, LANGUAGES)
    if games is not None:
        deals_for(games, games_per_deal(lab.game), MOST_GAMES)
    if minutes is None and steps is None and not resume:
        minutes = DEFAULT_MINUTES
    run = Run(run_folder(out, "study", resume=resume), lab.game, resume)
    with run.held():
        run.plan(minutes, steps, seed, rules, settings)
        if run.state.opponent:
            raise InputError(f"{run.folder} trains against {run.state.opponent}, not by self-play")
        if run.state.pool or run.state.own_network:
            raise InputError(f"a study needs our own network in self-play, and {run.folder} is not")
        if not resume and lab.training_range:
            run.state.vary = dict(lab.training_range)
        return report_on(run.train(device, threads, progress), games, lang, threads, progress)


def report_on(
    trained: TrainResult, games: int | None, lang: str, workers: int | None, progress: bool
) -> StudyResult:
    lab, usual = lab_of(trained.game), trained.checkpoint.with_name("report.json")
    plan = _plan(lab, trained, games or _earlier_games(usual, trained.steps))
    start = starting_point(lab, plan, trained.checkpoint)
    arm = Arm(lab.game, start, plan, derive(trained.seed, "study"))
    with pool("measuring", workers, None, progress=progress) as jobs:
        (studied,) = experiment([arm], _matches, jobs, follow_up=True)
    edition = Edition(usual.with_name(PAGE), trained.seed, lang)
    found, files = balance_report(edition, studied, training=trained)

    def named(path: Path) -> StudyResult:
        page, agents = path.with_suffix(".html"), [trained.checkpoint]
        fields = vars(dataclasses.replace(found, game=found.game, report=page, agents=agents))
        return StudyResult(**fields, training=trained, adapted=bool(plan.retrained))

    beside = {suffix: files[f"report{suffix}"] for suffix in (".csv", ".html")}
    return named(write_keeping(usual, lambda path: named(path).to_json(), _steps, beside))


def _plan(lab: Lab, trained: TrainResult, games: int | None) -> Plan:
    game, mechanics = lab.game, tuple(lab.main_mechanics)
    unmet = players_of(game).outside(checkpoint_of(trained.checkpoint, game), mechanics)
    usual = min(DEFAULT_GAMES, round(_MOST_SECONDS_A_MATCH / game.seconds_a_game))
    return Plan(
        preset="study",
        adapt="from_nothing",
        steps=trained.steps,
        games=games or usual,
        fixed_games=True,
        baseline=players_of(game).baseline,
        retrained=mechanics if lab.training_range and not unmet else (),
        draft=next(iter(lab.drafts), None),
    )


def _matches(arm: Arm) -> list[Job]:
    jobs = matches.self_play(arm) + matches.strength(arm, arm.deals)
    for mechanic in arm.lab.main_mechanics:
        jobs += matches.cost(arm, mechanic, "after" if arm.plan.retrained else "before")
    return jobs


def _earlier_games(path: Path, steps: int) -> int | None:
    """Those of the report in that file, if it can be read and is on as much training."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(path.read_bytes())
        sizes = stored["plan"] if "plan" in stored else stored["self_play"]  # duwang-study/1
        return int(sizes["games"]) if _steps(stored) == steps else None
    return None


def _steps(stored: dict[str, Any]) -> int:
    return stored["training"]["steps"]
