"""Train an agent from nothing, measure the game with it, and write the report."""

import itertools
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from duwang_env import InputError, load_game
from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.registry import DEFAULT, GameLike, needed_capability
from duwang_training.arena.scoring import deals_for
from duwang_training.jobs import progress as progress_bar
from duwang_training.lab.game_lab import GAMES_PACKAGE
from duwang_training.ppo.run import Run
from duwang_training.reports.folders import run_folder

DEFAULT_MINUTES = 4.0
DEFAULT_GAMES, MOST_GAMES = 10_000, 10_000_000


def study(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    games: int | None = None,
    seed: int | None = None,
    game: GameLike = DEFAULT,
    rules: Any = None,
    settings: Any = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> Any:
    """Train an agent as `train` does, then measure the game with it.

    Args:
        out: A new or empty folder for report.html, report.json and the agent's checkpoint. By
            default, one under `runs/`.
        minutes: How long to train; 4 by default.
        steps: Train for this many decisions instead. A seed then repeats the study.
        games: In each match, up to 10,000,000; 10,000 by default.
        seed: Of the whole study; 0 by default.
        game: The game. Of ours, only Duwang has a study.
        rules: The game's rules, or a dict of changes from its defaults.
        settings: A `Settings`, or a dict of changes to the usual ones.
        device: The torch device, such as "cpu", "cuda" or "auto".
        threads: For torch; by default, one a core.
        resume: Finish the study in `out`, or report on the training run there. A finished study
            is given back as it is, or with other `games` or a larger budget gets a second report.
        progress: Show progress bars.

    Returns:
        A `StudyResult`.

    Example:
        >>> tiny = study(steps=1, games=4, settings={"games": 64, "evaluation_deals": 10})
        >>> tiny.findings[0].claim
        'Too few games to tell much.'
    """
    spec = load_game(game, rules=rules)
    own = needed_capability(spec, GAMES_PACKAGE, "study", "study")
    deals = deals_for(DEFAULT_GAMES if games is None else games, spec.seats, MOST_GAMES)
    if minutes is None and steps is None and not resume:
        minutes = DEFAULT_MINUTES
    run = Run(run_folder(out, "study", resume=resume), spec, resume)
    with run.held():
        run.plan(minutes, steps, seed, rules, settings)
        if run.state.opponent:
            raise InputError(f"{run.folder} trains against {run.state.opponent}, not by self-play")
        if run.state.pool or run.state.own_network:
            raise InputError(f"a study needs our own network in self-play, and {run.folder} is not")
        if not resume:
            run.state.vary = own.RANGE
        trained = run.train(device, threads, progress)
        usual = run.folder / "report.html"
        if _figures(usual).exists() and own.stored(_figures(usual), trained) is None:
            _set_aside(usual)
        for page in itertools.chain([usual], _numbered(usual)):
            if _figures(page).exists():
                result = own.stored(_figures(page), trained)
                if result and games in (None, result.self_play.games):
                    break
            elif not page.exists():
                with progress_bar.bar("measuring", own.MATCHES * deals, shown=progress) as bar:
                    result = own.measured(trained, deals, bar.advance, run.state.vary, page.name)
                write_atomically(_figures(page), result.to_json())
                break
        if not page.exists():
            write_atomically(page, own.page(result))
    return result


def _figures(page: Path) -> Path:
    return page.with_suffix(".json")


def _numbered(page: Path) -> Iterator[Path]:
    return (page.with_stem(f"{page.stem}-{number}") for number in itertools.count(2))


def _set_aside(page: Path) -> None:
    """The report on the most training has the usual name, and an earlier one is kept."""
    spare = next(each for each in _numbered(page) if not (each.exists() or _figures(each).exists()))
    if page.exists():
        page.rename(spare)
    _figures(page).rename(_figures(spare))
    notice(f"the report from before this training is kept as {spare}")
