"""The command that solves a small game."""

from pathlib import Path
from typing import Annotated

from typer import Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_training.solver.solve import DEFAULT_ITERATIONS, DEFAULT_TARGET


@command("duwang solve --rules examples/miniature.toml --out solved.safetensors")
def solve(
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help="Save the strategy in this new file, which is then an agent."),
    ] = None,
    without: Annotated[
        str | None,
        Option(metavar="MECHANIC", help="Deny --seat a mechanic, such as links; give its cost."),
    ] = None,
    seat: Annotated[int | None, Option(help="The seat for --without: 0 or 1.")] = None,
    target: Annotated[float, Option(help="Stop at this exploitability.")] = DEFAULT_TARGET,
    iterations: Annotated[int, Option(help="Stop after this many anyway.")] = DEFAULT_ITERATIONS,
    max_nodes: options.MaxNodes = None,
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    game: Annotated[str, Option(help="duwang or openspiel:NAME.")] = "duwang",
    as_json: options.AsJson = False,
) -> None:
    """Find the value and an equilibrium of a small game of two seats."""
    report(
        as_json,
        duwang_training.solve,
        out,
        without=without,
        seat=seat,
        target=target,
        iterations=iterations,
        max_nodes=max_nodes,
        progress=True,
        **options.game_from(game, rules, changes, None, None),
    )
