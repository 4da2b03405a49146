"""The commands that play agents off."""

from typing import Annotated, Any

import typer

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_app.options import is_war, refuse_with, rules_from, settings_from, war_setup
from duwang_env.core.files import write_atomically
from duwang_training import kingdom_war
from duwang_training.ppo.exploit import DEFAULT_GAMES
from duwang_training.reports.results import new_file


@command("duwang match runs/mine heuristic --games 10000")
def match(
    first: Annotated[str, typer.Argument(metavar="A", help=options.AGENT)],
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
    game: options.GameName = "duwang",
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Play A against B on mirrored deals, and give A's win rate.

    In kingdom-war, A takes each seat in turn at a table of B, for 100 deals by default.
    """
    target = out and new_file(out)
    play: dict[str, Any] = {"games": games, "seed": seed, "progress": True}
    extras = {"sprt": sprt, "margin": margin, "cut_luck": cut_luck, "move_timeout": move_timeout}
    if is_war(game, seats, content):
        refuse_with("--game kingdom-war", **extras)
        play |= war_setup(rules, changes, seats, content)
        result = report(as_json, kingdom_war.match, first, second, **play)
    else:
        play |= extras | {"rules": rules_from(rules, changes)}
        result = report(as_json, duwang_training.match, first, second, **play)
    if target:
        write_atomically(target, result.to_json())


@command("duwang tournament runs/mine --ladder")
def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=options.AGENT)],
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
    workers: options.Workers = None,
    ray: options.Ray = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate agents by a round robin, with heuristic at 1000."""
    report(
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
        workers=workers,
        ray=ray,
        progress=True,
    )


@command("duwang exploit runs/mine --minutes 5 --start champion")
def exploit(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT)],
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
    report(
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
