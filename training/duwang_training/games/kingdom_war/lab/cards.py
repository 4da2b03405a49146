"""Counting what becomes of each kind of card, and changing how many there are."""

import itertools
from collections import Counter

from duwang_env import InputError
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.names import names_of
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.lab.counts import Counts, share
from duwang_training.lab.figures import NUMBER, SHARE, Figure


def card_counts(game: Game) -> Counter[str]:
    kinds = {card.name: card.kind.name for card in game.content.cards}
    counts = Counter[str]()
    for event, _ in game._table.log:
        if event.kind in ("use", "play"):
            counts[f"card.{event.name}.uses"] += 1
            counts.update(f"card.{kinds[card]}.spent" for card in event.cards)
        elif event.kind == "recast":
            counts.update(f"card.{kinds[card]}.recasts" for card in event.cards)
        elif event.kind == "discard":
            counts.update(f"card.{kinds[card]}.discarded" for card in event.cards)
    return counts


def card_kinds(content: Content) -> list[str]:
    return list(dict.fromkeys(card.kind.name for card in content.cards))


def card_figures(counts: Counts, game: KingdomWarSpec) -> dict[str, Figure]:
    figures = {}
    for kind in card_kinds(game.content):
        spent, recast, lost = (
            counts[f"card.{kind}.{name}"] for name in ("spent", "recasts", "discarded")
        )
        figures[f"card.{kind}.uses"] = Figure(NUMBER, counts.per_game(f"card.{kind}.uses"))
        if recast.any() or game.content.kinds[kind].recast:
            name = f"card.{kind}.recasts"
            figures[name] = Figure(NUMBER, counts.per_game(name))
        figures[f"card.{kind}.discarded"] = Figure(SHARE, share(lost, lost + spent + recast))
    return figures


def kind_in_deck(content: Content, typed: str) -> str:
    """The kind of card that a user means, by any of its names."""
    kind = names_of("kind of card", content.kinds.values(), "kinds")[typed]
    if kind not in card_kinds(content):
        raise InputError(f"the deck has no copy of {kind}")
    return kind


def with_copies(content: Content, typed: str, count: int) -> Content:
    """Fewer are picked evenly from the copies that there are, and more repeat those in turn."""
    faces = content.to_dict()["deck"][kind := kind_in_deck(content, typed)]
    if count < len(faces):
        faces = [faces[at * len(faces) // count] for at in range(count)]
    return content.extended({"deck": {kind: list(itertools.islice(itertools.cycle(faces), count))}})
