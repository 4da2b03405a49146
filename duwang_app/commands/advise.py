"""The command that advises a player at a real table."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import duwang_training
from duwang_app import options
from duwang_app.commands import command, report
from duwang_env import InputError
from duwang_env.core.files import read_mapping


@command('duwang advise --hand "S4 H5 D5 SJ C10" --hp 12 --opponent-hp 9 --opponent-cards 6')
def advise(
    file: Annotated[
        Path | None,
        Argument(metavar="[FILE]", help="A position in TOML or JSON. The options override it."),
    ] = None,
    hand: Annotated[str | None, Option(metavar="CARDS", help="The cards you hold now.")] = None,
    opponent_cards: Annotated[int | None, Option(help="How many your opponent holds now.")] = None,
    hp: Annotated[int | None, Option(help="Your HP now; full by default.")] = None,
    opponent_hp: Annotated[int | None, Option(help="Their HP now; full by default.")] = None,
    decision: Annotated[
        str | None,
        Option(
            help="What you must decide: main (the default), defend, heavy, chain, break, "
            "after_combo, clash, clash_reply, counter, trim, potion, stance_cost or mulligan."
        ),
    ] = None,
    attack: Annotated[
        str | None,
        Option(metavar="CARDS", help="The attack's face-up cards in order, with any breaks."),
    ] = None,
    discards: Annotated[
        str | None, Option(metavar="CARDS", help="The other face-up discards.")
    ] = None,
    stance: Annotated[
        bool, Option("--stance", help="The player whose turn it is not is in the stance.")
    ] = False,
    potions: Annotated[int | None, Option(help="Potions drunk so far in this turn.")] = None,
    coach: Annotated[str, Option(help="The shipped agent or checkpoint that advises.")] = "master",
    rules: options.RulesFile = None,
    changes: options.Changes = None,
    game: Annotated[str | None, Option(help="Only duwang has a coach.")] = None,
    as_json: options.AsJson = False,
) -> None:
    """Advise on a position at a real table, where the opponent's cards are unknown."""
    if file is None and None in (hand, opponent_cards):
        raise InputError("give a position's file, or at least --hand and --opponent-cards")
    given = {
        "hand": hand,
        "opponent_cards": opponent_cards,
        "hp": hp,
        "opponent_hp": opponent_hp,
        "decision": decision,
        "attack": attack,
        "discards": discards,
        "stance": stance or None,
        "potions": potions,
    }
    position = read_mapping(file) if file else {}
    position |= {name: value for name, value in given.items() if value is not None}
    chosen = options.game_from(game, rules, changes, None, None, [coach])
    report(as_json, duwang_training.advise, position, coach=coach, **chosen)
