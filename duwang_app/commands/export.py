"""The command that writes an agent as an ONNX file."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_training.onnx_export import DEFAULT_FILE


@command("duwang export master --out agent.onnx")
def export(
    agent: Annotated[
        str,
        Argument(
            metavar="AGENT",
            help="A shipped network or a checkpoint, perhaps +greedy; or level1 to level9.",
        ),
    ],
    out: Annotated[
        Path, Option(metavar="FILE", help="A new .onnx file, which is then an agent.")
    ] = Path(DEFAULT_FILE),
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    game: options.AnyGame = None,
    seats: options.Seats = None,
    content: options.ContentFile = None,
    as_json: options.AsJson = False,
) -> None:
    """Write a network as one ONNX file, to play in another language or engine."""
    chosen = options.game_from(game, rules, changes, seats, content, [agent])
    report(as_json, duwang_training.export, agent, out, **chosen)
