"""Decks as the values of a grid or a search, and the hand sizes that they bound."""

import itertools
import re
from collections.abc import Mapping
from typing import Any

from duwang_env import InputError
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.rules import FULL_DECK, checked_value

_SIZES = ("first_hand", "second_hand", "refill_to", "trim_to", "hand_limit", "deck")


def written(deck: str) -> str:
    """A large deck is told by the cards that it lacks."""
    cards = deck.split()
    absent = [card for card in FULL_DECK.split() if card not in cards]
    if len(cards) <= len(absent):
        return deck
    return f"without {' '.join(absent)}" if absent else "all cards"


def rejoined(values: list[Any]) -> list[Any]:
    """The command line cuts values at commas and spaces, so there a semicolon ends each deck."""
    if not all(isinstance(each, str) and len(re.split(r"[,\s]", each)) == 1 for each in values):
        return values
    typed = re.split("[;\uff1b]", " ".join(values))
    try:
        return [checked_value("deck", deck) for deck in typed if deck.strip()]
    except InputError as error:
        raise InputError(f"grid: {error} (a semicolon goes between two decks)") from None


def check_sizes(game: GameSpec, allowed: Mapping[str, list[Any]]) -> None:
    """The hands and the deck bound one another, so each must fit some choice of the rest."""
    base = game.rules
    choices = {each: sorted({getattr(base, each), *allowed.get(each, ())}) for each in _SIZES}
    # Opening hands and the refill only ever need to be small, and the deck large.
    for each in ("first_hand", "second_hand", "refill_to"):
        choices[each] = choices[each][:1]
    choices["deck"] = [max(choices["deck"], key=lambda deck: len(deck.split()))]
    for name in _SIZES:
        values, cause = [v for v in allowed.get(name, ()) if v != getattr(base, name)], None
        if name == "deck":  # only its size matters
            values = list({len(deck.split()): deck for deck in values}.values())
        for sizes in itertools.product(*(choices | {name: values}).values()):
            try:
                game.with_changes(dict(zip(choices, sizes, strict=True)))
                break
            except InputError as error:
                cause = cause or error
        else:
            if cause:
                raise InputError(f"search.{name}: none of its values fits the other rules: {cause}")
