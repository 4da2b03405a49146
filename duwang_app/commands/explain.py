"""The command that draws a strategy guide from an agent."""

from typing import Annotated

from typer import Argument, Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_training.guides.explain import DEFAULT_GAMES, DEFAULT_RULES


@command("duwang explain master --out runs/guide")
def explain(
    agent: Annotated[
        str,
        Argument(
            metavar="AGENT",
            help="Any agent that match takes. A guide's file is measured and printed as it is.",
        ),
    ],
    out: options.RunFolder = None,
    max_rules: Annotated[
        int | None, Option(help=f"The most rules in the guide; {DEFAULT_RULES} by default.")
    ] = None,
    games: options.Games = DEFAULT_GAMES,
    seed: options.Seed = 0,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    game: Annotated[str | None, Option(help="Only duwang has guides.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a one-page strategy guide from an agent's play, and measure it as a player.

    To finish it after a stop, run the same command again.
    """
    report(
        as_json,
        duwang_training.explain,
        agent,
        out,
        games=games,
        max_rules=max_rules,
        seed=seed,
        progress=True,
        **options.game_from(game, rules, changes, None, None, [agent]),
    )
