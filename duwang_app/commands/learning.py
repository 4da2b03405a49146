"""The commands that train an agent."""

from pathlib import Path
from typing import Annotated

from typer import Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_app.options import assignments, game_from
from duwang_training.ppo.train import game_sources


@command("duwang train --minutes 3 --out runs/mine")
def train(
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    seed: options.RunSeed = None,
    seeds: Annotated[
        int | None, Option(help="Make this many runs, 2 to 100, each with the whole budget.")
    ] = None,
    start: Annotated[
        str | None, Option(metavar="AGENT", help="A checkpoint or shipped agent to go on from.")
    ] = None,
    opponent: Annotated[
        list[str] | None,
        Option(metavar="AGENT", help="Train against this agent, not itself. Repeat it for a pool."),
    ] = None,
    vary: Annotated[
        Path | None,
        Option(metavar="FILE", help="For duwang: draw each game's rules from this range."),
    ] = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    exact: Annotated[
        bool, Option("--exact", help="On a small game, put exact exploitability on the curve.")
    ] = False,
    game: options.AnyGame = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Train an agent by PPO, for 3 minutes by default, or 20 for kingdom-war."""
    sources = game_sources(out, resume, start, opponent)
    report(
        as_json,
        duwang_training.train,
        out,
        minutes=minutes,
        steps=steps,
        seed=seed,
        seeds=seeds,
        start=start,
        opponent=opponent or None,
        vary=vary,
        settings=assignments("--setting", tuning) or None,
        device=device,
        threads=threads,
        resume=resume,
        exact=exact,
        progress=True,
        **game_from(game, rules, changes, seats, content, sources),
    )
