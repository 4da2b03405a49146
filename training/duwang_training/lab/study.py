"""A balance report from one agent that is trained from nothing."""

import contextlib
import functools
import itertools
import json
from collections.abc import Iterator
from pathlib import Path

from duwang_agents.loading import checkpoint_of
from duwang_agents.players import players_of
from duwang_env import InputError, load_game
from duwang_env.core.errors import notice, one_of
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.seeds import derive
from duwang_env.core.texts import LANGUAGES
from duwang_env.registry import DEFAULT, GameLike
from duwang_training.arena.scoring import deals_for, games_per_deal
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import pool
from duwang_training.lab import matches
from duwang_training.lab.arms import Arm
from duwang_training.lab.experiment import experiment
from duwang_training.lab.folder import PAGE, Files, ReportRun
from duwang_training.lab.game import Lab, lab_of
from duwang_training.lab.plan import MOST_GAMES, Plan
from duwang_training.lab.players import starting_point
from duwang_training.lab.report import study_report
from duwang_training.lab.results import StudyResult
from duwang_training.ppo.run import Run, TrainResult
from duwang_training.ppo.settings import SettingsLike
from duwang_training.reports.folders import run_folder
from duwang_training.reports.results import Result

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
        game: A game whose plugin has a `Lab`.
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
    lab = lab_of(load_game(game, rules=rules), "study")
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
    lab, usual = lab_of(trained.game), trained.checkpoint.with_name(PAGE)
    if (earlier := _earlier(usual)) and earlier[0] != trained.steps:
        _set_aside(usual)
    elif earlier:
        games = games or earlier[1]
    plan = _plan(lab, trained, games)
    arm = Arm(
        lab.game, starting_point(lab, plan, trained.checkpoint), plan, derive(trained.seed, "study")
    )
    with pool("measuring", workers, None, progress=progress) as jobs:
        (studied,) = experiment([arm], _matches, jobs)
    for page in itertools.chain([usual], _numbered(usual)):
        run = ReportRun(jobs, page, trained.seed, lang, functools.partial(_write, page))
        with contextlib.suppress(FileExistsError):
            return study_report(run, studied, trained)
    raise AssertionError("the numbered names never run out")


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
        retrained=mechanics if lab.training_range and not unmet else (),
        draft=next(iter(lab.drafts), None),
    )


def _matches(arm: Arm) -> list[Job]:
    jobs = matches.self_play(arm) + matches.strength(arm, arm.deals)
    for mechanic in arm.lab.main_mechanics:
        jobs += matches.cost(arm, mechanic, "after" if arm.plan.retrained else "before")
    return jobs


def _earlier(page: Path) -> tuple[int, int] | None:
    """The steps and games of the study that has this page's name, if there is one to read."""
    with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
        stored = json.loads(page.with_suffix(".json").read_bytes())
        sizes = stored["plan"] if "plan" in stored else stored["self_play"]  # duwang-study/1
        return int(stored["training"]["steps"]), int(sizes["games"])
    return None


def _parts(page: Path) -> list[Path]:
    """A report's files, in the order of writing."""
    return [page.with_suffix(suffix) for suffix in (".json", ".csv", ".html")]


def _write(page: Path, result: Result, files: Files) -> None:
    """Raises `FileExistsError` if another report has the name."""
    figures, *others = _parts(page)
    text = result.to_json()
    if figures.read_bytes() != text.encode() if figures.exists() else page.exists():
        raise FileExistsError
    contents = {figures: text} | {each: files[f"report{each.suffix}"] for each in others}
    for path, content in contents.items():
        if not path.exists():
            write_atomically(path, content)


def _numbered(page: Path) -> Iterator[Path]:
    return (page.with_stem(f"{page.stem}-{number}") for number in itertools.count(2))


def _set_aside(page: Path) -> None:
    """The report on the most training has the usual name, and an earlier one is kept."""
    spare = next(each for each in _numbered(page) if not any(map(Path.exists, _parts(each))))
    for old, new in zip(_parts(page)[::-1], _parts(spare)[::-1], strict=True):
        if old.exists():
            old.rename(new)
    notice(f"the report from before this training is kept as {spare}")
