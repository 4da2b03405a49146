"""The ways in which a seat can come up with a card: from hand, by a conversion, or by a marker."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from duwang_env.kingdom_war.definitions import Card, CardKind, Conversion, Flow, Skill, Use
from duwang_env.kingdom_war.engine.asking import PASS, About, ask, pick_cards
from duwang_env.kingdom_war.engine.moments import announce, usable
from duwang_env.kingdom_war.engine.states import has_marker, spend_marker
from duwang_env.kingdom_war.engine.table import NO_MOMENT, Seat
from duwang_env.kingdom_war.engine.zones import release, to_discards

Wanted = Callable[[CardKind], object]


def _convertible_cards(seat: Seat, conversion: Conversion) -> list[Card]:
    cards = [card for card in seat.hand if conversion.fits(card)]
    if conversion.same_suit:
        suits = Counter(card.suit for card in cards)
        cards = [card for card in cards if suits[card.suit] >= conversion.count]
    return cards if len(cards) >= conversion.count else []


def _conversion(seat: Seat, skill: Skill, wanted: Wanted) -> Conversion | None:
    table = seat.table
    for each in skill.converts:
        blocked = table.last_stand and each.kind == "peach"  # K42
        if (
            not blocked
            and _convertible_cards(seat, each)
            and wanted(table.content.kinds[each.kind])
        ):
            return each
    return None


def substitutes(seat: Seat, wanted: Wanted) -> list[Any]:
    """The skills and markers that can stand in for a `wanted` card."""
    found: list[Any] = []
    if "as" in seat.abilities and not seat.silenced:
        found += dict.fromkeys(
            each.skill
            for each in seat.abilities["as"]
            if usable(seat, each, NO_MOMENT) and _conversion(seat, each.skill, wanted)
        )
    if seat.markers and has_marker(seat, "pair") and wanted(seat.table.content.kinds["peach"]):
        found.append("pair_peach")
    return found


def card_from(seat: Seat, way: Any, wanted: Wanted) -> Flow[Use]:
    """The card that a chosen way gives. Its real cards are still in hand."""
    kinds = seat.table.content.kinds
    if isinstance(way, Card):
        return Use(seat.table.kind_of(way), seat, [way])
    if way == "pair_peach":
        spend_marker(seat, "pair")
        return Use(kinds["peach"], seat)
    conversion = _conversion(seat, way, wanted)
    assert conversion is not None
    material, count = _convertible_cards(seat, conversion), conversion.count
    first: list[Card] = []
    if conversion.same_suit:
        first = [(yield from ask(seat, "convert", material, way, count=count))]
        material = [each for each in material if each.suit == first[0].suit and each not in first]
    cards = yield from pick_cards(seat, "convert", material, count - len(first), way, None, first)
    announce(seat, next(each for each in seat.abilities["as"] if each.skill is way))
    return Use(kinds[conversion.kind], seat, cards)


def supply(
    seat: Seat,
    question: str,
    names: Sequence[str],
    about: About,
    source: Seat | None,
    target: Seat | None,
    count: int = 0,
) -> Flow[Use | None]:
    """Ask for a card that counts as one of `names`. A seat that has none is not asked."""
    if not seat.present:
        return None

    def wanted(kind: CardKind) -> bool:
        return kind.counts_as in names

    kind_of = seat.table.kind_of
    ways = [] if seat.silenced else [card for card in seat.hand if kind_of(card).counts_as in names]
    if not (ways := ways + substitutes(seat, wanted)):
        return None
    way = yield from ask(seat, question, [PASS, *ways], about, source, target, count)
    return None if way == PASS else (yield from card_from(seat, way, wanted))


def spend(use: Use, how: str, targets: Sequence[Seat] = ()) -> None:
    """Show a card whose whole effect is to have been used or played."""
    use.user.table.note(how, use.user, targets, use.kind.name, use.cards)
    release(use.user, use.cards)
    to_discards(use.user.table, use.cards)


def plays(seat: Seat, name: str, about: About, source: Seat | None) -> Flow[bool]:
    """Whether the seat answers with a Dodge or a Slash."""
    use = yield from supply(seat, name, [name], about, source, seat)
    if use:
        spend(use, "play")
    return use is not None
