"""The commands that play agents off."""

from typing import Annotated, Any

import typer

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_app.options import assignments, game_from
from duwang_training.ppo.train import game_sources

OpeningMoves = Annotated[
    int | None,
    typer.Option(help="In a game without chance, random moves to begin a deal; by default a few."),
]


@command("duwang match runs/mine heuristic --games 10000")
def match(
    first: Annotated[str, typer.Argument(metavar="A", help=options.AGENT)],
    second: Annotated[str, typer.Argument(metavar="B", help="The same choices as A.")],
    games: Annotated[
        int | None,
        typer.Option(help="2,000 by default, or 100 a seat at a table. With --sprt, the limit."),
    ] = None,
    sprt: Annotated[
        bool, typer.Option("--sprt", help="Stop as soon as the result is clear.")
    ] = False,
    margin: Annotated[
        float | None,
        typer.Option(
            help="With --sprt, the edge that counts as even, as a share of the usual gap between "
            "winning and losing; 0.01 by default, which is one point of win rate."
        ),
    ] = None,
    cut_luck: Annotated[
        bool, typer.Option("--cut-luck", help="Add a narrower estimate. It pays for slow agents.")
    ] = False,
    move_timeout: options.MoveTimeout = None,
    sealed: Annotated[
        bool,
        typer.Option("--sealed", help="Deal each game afresh from a secret seed, shown after."),
    ] = False,
    trust: options.Trust = False,
    opening_moves: OpeningMoves = None,
    workers: options.Workers = None,
    ray: options.Ray = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    out: options.ResultFile = None,
    game: options.AnyGame = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Play A against B on mirrored deals, and give A's win rate and mean reward.

    At a table of more than two seats, A takes each seat in turn among copies of B. In a
    cooperative game, each plays with copies of itself.
    """
    report(
        as_json,
        duwang_training.match,
        first,
        second,
        file=out,
        games=games,
        seed=seed,
        sprt=sprt,
        margin=margin,
        cut_luck=cut_luck,
        move_timeout=move_timeout,
        sealed=sealed,
        trust=trust,
        opening_moves=opening_moves,
        workers=workers,
        ray=ray,
        progress=True,
        **game_from(game, rules, changes, seats, content, [first, second]),
    )


@command("duwang tournament runs/mine --ladder")
def tournament(
    agents: Annotated[list[str], typer.Argument(metavar="AGENT...", help=options.AGENT)],
    ladder: Annotated[
        bool, typer.Option("--ladder", help="Play the fixed ladder, for a comparable rating.")
    ] = False,
    games: Annotated[
        int | None, typer.Option(help="Games a pair; 2,000 by default, or 200 a seat at a table.")
    ] = None,
    records: Annotated[bool, typer.Option("--records", help="Keep every game for replay.")] = False,
    move_timeout: options.MoveTimeout = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    out: options.RunFolder = None,
    resume: options.Resume = False,
    lang: options.ReportLanguage = "en",
    workers: options.Workers = None,
    ray: options.Ray = None,
    trust: options.Trust = False,
    opening_moves: OpeningMoves = None,
    game: options.AnyGame = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Rate agents by a round robin, with heuristic (or random, if the game has none) at 1000."""
    if resume and not (rules or changes or seats or content):
        played: dict[str, Any] = {"game": game}  # its plan has the rules
    else:
        played = game_from(game, rules, changes, seats, content, () if ladder else agents)
    report(
        as_json,
        duwang_training.tournament,
        *agents,
        out=out,
        games=games,
        seed=seed,
        ladder=ladder,
        records=records,
        move_timeout=move_timeout,
        resume=resume,
        lang=lang,
        trust=trust,
        opening_moves=opening_moves,
        workers=workers,
        ray=ray,
        progress=True,
        **played,
    )


@command("duwang exploit runs/mine --minutes 5")
def exploit(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=options.AGENT)],
    exact: Annotated[
        bool, typer.Option("--exact", help="On a small game, compute the best response instead.")
    ] = False,
    max_nodes: options.MaxNodes = None,
    out: options.RunFolder = None,
    minutes: options.Minutes = None,
    steps: options.Steps = None,
    start: Annotated[
        str | None,
        typer.Option(
            help="A checkpoint or shipped agent to start the responder from, or nothing. "
            "In duwang, master by default."
        ),
    ] = None,
    games: Annotated[
        int | None, typer.Option(help="To score the responder; 10,000, or 500 a seat at a table.")
    ] = None,
    move_timeout: options.MoveTimeout = None,
    seed: options.RunSeed = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    tuning: options.Tuning = None,
    device: options.Device = "cpu",
    threads: options.Threads = None,
    resume: options.Resume = False,
    game: options.AnyGame = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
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
        exact=exact,
        max_nodes=max_nodes,
        seed=seed,
        settings=assignments("--setting", tuning) or None,
        device=device,
        threads=threads,
        move_timeout=move_timeout,
        resume=resume,
        progress=True,
        **game_from(game, rules, changes, seats, content, game_sources(out, resume, start, agent)),
    )
