"""Figures for each kind of card."""

from collections import Counter

from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.spec import KingdomWarSpec
from duwang_training.lab.counts import Counts, share
from duwang_training.lab.figures import NUMBER, POINTS, SHARE, Figure
from duwang_training.stats.intervals import Estimate


def card_counts(game: Game) -> Counter[str]:
    """For a finished game."""
    assert game.outcome is not None
    kinds = {card.name: card.kind.name for card in game.content.cards}
    counts, dealing = Counter[str](), True
    counts["winners"] = sum(reward > 0 for reward in game.outcome.rewards)
    for event, _ in game._table.log:
        dealing = dealing and event.kind != "turn"
        if event.kind == "draw" and dealing:
            for card in event.cards:
                counts[f"card.{kinds[card]}.dealt"] += 1
                counts[f"card.{kinds[card]}.wins"] += game.outcome.rewards[event.seat or 0] > 0
        elif event.kind in ("use", "play"):
            counts[f"card.{event.name}.uses"] += 1
            counts.update(f"card.{kinds[card]}.spent" for card in event.cards)
        elif event.kind == "discard":
            counts.update(f"card.{kinds[card]}.discarded" for card in event.cards)
    return counts


def card_kinds(content: Content) -> list[str]:
    return list(dict.fromkeys(card.kind.name for card in content.cards))


def card_figures(counts: Counts, game: KingdomWarSpec) -> dict[str, Figure]:
    """The opening hands are dealt at random, so a kind's worth in them is cause and effect. Cards
    that are drawn later go mostly to seats that are winning already."""
    figures = {}
    usual = float(counts["winners"].mean() / game.seats)
    for kind in card_kinds(game.content):
        dealt, wins, spent, lost = (
            counts[f"card.{kind}.{name}"] for name in ("dealt", "wins", "spent", "discarded")
        )
        worth = None
        if won := share(wins, dealt):
            worth = Estimate(won.value - usual, won.low - usual, won.high - usual)
        figures[f"card.{kind}.worth"] = Figure(POINTS, worth)
        figures[f"card.{kind}.uses"] = Figure(NUMBER, counts.per_game(f"card.{kind}.uses"))
        figures[f"card.{kind}.discarded"] = Figure(SHARE, share(lost, lost + spent))
    return figures
