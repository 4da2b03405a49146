"""The command that advises a player at a real table."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument

import duwang_training
from duwang_app import options
from duwang_app.commands import tool
from duwang_app.options import arguments, option, switch
from duwang_env import InputError
from duwang_env.core.files import read_mapping
from duwang_training.reports.results import Result

_POSITION = {
    "hand": option(str, "The cards you hold now.", "CARDS"),
    "opponent_cards": option(int, "How many your opponent holds now."),
    "hp": option(int, "Your HP now; full by default."),
    "opponent_hp": option(int, "Their HP now; full by default."),
    "decision": option(
        str,
        "What you must decide: main (the default), defend, heavy, chain, break, "
        "after_combo, clash, clash_reply, counter, trim, potion, stance_cost or mulligan.",
    ),
    "attack": option(str, "The attack's face-up cards in order, with any breaks.", "CARDS"),
    "discards": option(str, "The other face-up discards.", "CARDS"),
    "stance": switch("--stance", "The player whose turn it is not is in the stance."),
    "potions": option(int, "Potions drunk so far in this turn."),
}


@tool(
    'duwang advise --hand "S4 H5 D5 SJ C10" --hp 12 --opponent-hp 9 --opponent-cards 6',
    **_POSITION,
    coach=option(str, "The shipped agent or checkpoint that advises; master by default."),
    **options.RULES,
)
def advise(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="A position in TOML or JSON. The options override it."),
    ] = None,
    **given: Any,
) -> Result:
    """Advise on a position at a real table of Duwang, where the opponent's cards are unknown."""
    if file is None and not ("hand" in given and "opponent_cards" in given):
        raise InputError("give a position's file, or at least --hand and --opponent-cards")
    position = read_mapping(file) if file else {}
    position |= {name: given.pop(name) for name in _POSITION if name in given}
    return duwang_training.advise(position, **arguments(given, [given.get("coach")]))
