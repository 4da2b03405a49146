"""The commands that show games to a person."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from duwang_app import options
from duwang_app.commands import command
from duwang_app.options import printable
from duwang_env import duwang_v0
from duwang_env.duwang.views import VIEWERS
from duwang_env.errors import one_of

_VIEWERS: dict[str, Any] = {str(viewer): viewer for viewer in VIEWERS}


@command("duwang replay tests/fixtures/example-turns-01-10.json --viewer 0")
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
