"""The commands. Each is a thin layer over one library function."""

import contextlib
import io
import json
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, NoReturn, ParamSpec

import typer

import duwang_training
from duwang_app import options
from duwang_app.options import printable, rules_from, settings_from
from duwang_env import InputError, MissingExtraError, __version__, duwang_v0
from duwang_env.duwang.views import VIEWERS
from duwang_env.errors import one_of
from duwang_env.files import write_atomically
from duwang_training.results import Result, new_file
from duwang_training.studies.study import DEFAULT_GAMES

app = typer.Typer(
    help="Train agents for the card game Duwang, play them off, and study the game's balance.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

P = ParamSpec("P")
_AGENT = (
    "random, heuristic, novice, adept, champion, search, champion+search, a checkpoint or its "
    "folder, an SB3 .zip or module:callable. Loading either of the last two runs its code."
)
_VIEWERS: dict[str, Any] = {str(viewer): viewer for viewer in VIEWERS}


def _report(as_json: bool, work: Callable[P, Result], *args: P.args, **kwargs: P.kwargs) -> Result:
    """What an agent prints goes to stderr, so that stdout holds the result alone."""
    with contextlib.redirect_stdout(sys.stderr):
        result = work(*args, **kwargs)
    print(result.to_json().rstrip() if as_json else printable(str(result)))
    return result


def _show_version(asked: bool) -> None:
    if asked:
        print(f"duwang {__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None: ...


@app.command(epilog="Example: duwang study --set potion_heal=1 --out runs/weak-potions")
def study(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    games: options.Games = DEFAULT_GAMES,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent and write a balance report.

    Training takes 4 minutes by default, and the matches about one more.
    """
    _report(
        as_json,
        duwang_training.study,
        out,
        minutes=minutes,
        steps=steps,
        games=games,
        seed=seed,
        rules=rules_from(rules, changes),
        settings=settings_from(tuning),
        device=device,
        threads=threads,
        resume=resume,
        progress=True,
    )


@app.command(epilog="Example: duwang train --minutes 3 --out runs/mine")
def train(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent by self-play, for 3 minutes by default."""
    _report(
        as_json,
        duwang_training.train,
        out,
        minutes=minutes,
        steps=steps,
        seed=seed,
        rules=rules_from(rules, changes),
        settings=settings_from(tuning),
        device=device,
        threads=threads,
        resume=resume,
        progress=True,
    )


@app.command(epilog="Example: duwang match runs/mine heuristic --games 10000")
def match(
    first: Annotated[str, typer.Argument(metavar="A", help=_AGENT)],
    second: Annotated[str, typer.Argument(metavar="B", help="The same choices as A.")],
    games: Annotated[
        int | None, typer.Option(help="2,000 by default. With --sprt, the limit: 100,000.")
    ] = None,
    sprt: Annotated[
        bool, typer.Option("--sprt", help="Stop as soon as the result is clear.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(help="With --sprt, how near 0.5 counts as even; 0.01 by default."),
    ] = None,
    cut_luck: Annotated[
        bool, typer.Option("--cut-luck", help="Add a narrower estimate. It pays for slow agents.")
    ] = False,
    move_timeout: options.MoveTimeout = None,
    seed: options.Seed = 0,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    out: options.ResultFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Play A against B on mirrored deals, and give A's win rate."""
    target = out and new_file(out)
    result = _report(
        as_json,
        duwang_training.match,
        first,
        second,
        games=games,
        sprt=sprt,
        margin=margin,
        cut_luck=cut_luck,
        move_timeout=move_timeout,
        seed=seed,
        rules=rules_from(rules, changes),
        progress=True,
    )
    if target:
        write_atomically(target, result.to_json())


@app.command(epilog="Example: duwang tournament runs/mine --ladder")
def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=_AGENT)],
    ladder: Annotated[
        bool, typer.Option("--ladder", help="Play the fixed ladder, for a comparable rating.")
    ] = False,
    games: Annotated[int | None, typer.Option(help="Games a pair; 2,000 by default.")] = None,
    records: Annotated[bool, typer.Option("--records", help="Keep every game for replay.")] = False,
    move_timeout: options.MoveTimeout = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    out: options.RunFolder = None,
    resume: options.Resume = False,
    as_json: options.AsJson = False,
) -> None:
    """Rate agents by a round robin, with heuristic at 1000."""
    _report(
        as_json,
        duwang_training.tournament,
        *agents,
        out=out,
        games=games,
        seed=seed,
        rules=rules_from(rules, changes),
        ladder=ladder,
        records=records,
        move_timeout=move_timeout,
        resume=resume,
        progress=True,
    )


@app.command(epilog="Example: duwang exploit runs/mine --minutes 5 --start champion")
def exploit(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=_AGENT)],
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    start: Annotated[
        str | None, typer.Option(help="A checkpoint or shipped agent to start the responder from.")
    ] = None,
    games: options.Games = DEFAULT_GAMES,
    move_timeout: options.MoveTimeout = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    as_json: options.AsJson = False,
) -> None:
    """Train a best response to AGENT, for 20 minutes by default."""
    _report(
        as_json,
        duwang_training.exploit,
        agent,
        out,
        minutes=minutes,
        steps=steps,
        games=games,
        start=start,
        seed=seed,
        rules=rules_from(rules, changes),
        settings=settings_from(tuning),
        device=device,
        threads=threads,
        move_timeout=move_timeout,
        resume=resume,
        progress=True,
    )


@app.command(epilog="Example: duwang replay tests/fixtures/example-turns-01-10.json --viewer 0")
def replay(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A game record.")],
    viewer: Annotated[
        str, typer.Option(help="Whose cards are shown: 0, 1, spectator (none) or referee (all).")
    ] = "referee",
    as_json: options.AsJson = False,
) -> None:
    """Narrate a record turn by turn, and check its checkpoints."""
    one_of("--viewer", viewer, list(_VIEWERS))
    replayed = duwang_v0.replay(file)
    if as_json:
        print(json.dumps(replayed.to_dict(_VIEWERS[viewer]), indent=2))
        return
    title = f"{replayed.title}\n\n" if replayed.title else ""
    print(printable(title + replayed.narration(_VIEWERS[viewer])))
    print(f"The record replays exactly. Checkpoints that hold: {replayed.checkpoints}.")


def _fail(message: str) -> NoReturn:
    print(f"duwang: {printable(message)}", file=sys.stderr)
    sys.exit(2)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    # For module:callable agents. It goes last, so that no file here can shadow a library.
    sys.path.append(os.getcwd())
    try:
        app(prog_name="duwang")
    except (InputError, MissingExtraError) as error:
        _fail(str(error))
