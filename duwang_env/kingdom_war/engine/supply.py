"""The ways in which a seat can come up with a card: from hand, by a conversion, or by a marker."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import Card, CardKind, Conversion, Flow, Moment, Skill, Use
from duwang_env.kingdom_war.engine.asking import PASS, About, ask, pick_cards
from duwang_env.kingdom_war.engine.moments import announce, settle, trigger, usable
from duwang_env.kingdom_war.engine.seat import NO_MOMENT, Ability, Seat
from duwang_env.kingdom_war.engine.states import has_marker, spend_marker
from duwang_env.kingdom_war.engine.zones import release, to_discards

Wanted = Callable[[CardKind], object]


def _material(seat: Seat, conversion: Conversion, wanted: Wanted) -> list[Card]:
    """The cards that could make a `wanted` one by this conversion."""
    kind, fits, read = seat.table.content.kinds[conversion.kind], conversion.fits, seat.read
    held: Sequence[Card]
    held = seat.pile(conversion.pile) if conversion.pile else () if seat.silenced else seat.hand
    if "forbids_card" in seat.abilities and not conversion.pile:
        held = [card for card in held if not seat._barred(card)]
    if "suit" in seat.abilities:
        cards = [card for card in held if fits(read(card))]
    else:
        cards = list(filter(fits, held))
    worn = [c for c in seat.equipment.values() if fits(read(c))] if conversion.equipment else []
    if not ((cards or worn) and seat.table.can_make(kind) and wanted(kind)):
        return []
    if conversion.pile:  # its cards may give reach, as equipment does
        cards, worn = [], cards + worn
    for card in worn:
        with seat._without([card]):  # a weapon gives no range to the Slash that it becomes
            if wanted(kind):
                cards.append(card)
    if conversion.same_suit:
        suits = Counter(read(card).suit for card in cards)
        cards = [card for card in cards if suits[read(card).suit] >= conversion.count]
    return cards if len(cards) >= conversion.count else []


def _conversion(seat: Seat, ability: Ability, wanted: Wanted) -> Conversion | None:
    for conversion in ability.part.converts if usable(seat, ability, NO_MOMENT) else ():
        if _material(seat, conversion, wanted):
            return conversion
    return None


def conversion_by(seat: Seat, skill: Skill, wanted: Wanted) -> tuple[Ability, Conversion]:
    """The way in which a skill that `substitutes` gave makes the card."""
    held = (each for each in seat.abilities["as"] if each.skill is skill)
    return next((each, way) for each in held if (way := _conversion(seat, each, wanted)))


def substitutes(seat: Seat, wanted: Wanted) -> list[Any]:
    """The skills and markers that can stand in for a `wanted` card."""
    found: list[Any] = []
    if "as" in seat.abilities:
        for ability in seat.abilities["as"]:
            if ability.skill not in found and _conversion(seat, ability, wanted):
                found.append(ability.skill)
    if seat.markers and has_marker(seat, "pair") and wanted(seat.table.content.kinds["peach"]):
        found.append("pair_peach")
    return found


def card_from(seat: Seat, way: Any, wanted: Wanted) -> Flow[Use]:
    """The card that a chosen way gives. Its real cards are still the seat's."""
    kinds = seat.table.content.kinds
    if isinstance(way, Card):
        return Use(seat.table.kind_of(way), seat, [way])
    if way == "pair_peach":
        spend_marker(seat, "pair")
        return Use(kinds["peach"], seat)
    ability, conversion = conversion_by(seat, way, wanted)
    material, count = _material(seat, conversion, wanted), conversion.count
    first: list[Card] = []
    if conversion.same_suit:
        first = [(yield from ask(seat, "convert", material, way, count=count))]
        suit = seat.read(first[0]).suit
        material = [each for each in material if seat.read(each).suit == suit and each not in first]
    cards = yield from pick_cards(seat, "convert", material, count - len(first), way, None, first)
    announce(seat, ability)
    return Use(kinds[conversion.kind], seat, cards)


def may_supply(seat: Seat, name: str) -> bool:
    """A quick test that spares most seats the search of `supply`. It is not for a Peach or Wine."""
    if "as" in seat.abilities and name in seat.table.content._convertible:
        return True
    for card in seat.hand:  # noqa: SIM110  (`any` would take twice as long)
        if card.kind.counts_as == name:
            return True
    return False


def supply(
    seat: Seat,
    question: str,
    names: Sequence[str],
    about: About,
    source: Seat | None,
    target: Seat | None,
    count: int = 0,
    *,
    played: bool = False,
) -> Flow[Use | None]:
    """Ask for a card that counts as one of `names`. A seat that has none is not asked."""
    if not seat.present:
        return None
    table, kind_of = seat.table, seat.table.kind_of

    def wanted(kind: CardKind) -> bool:
        return kind.counts_as in names and not (
            "forbids" in table.moments and table.forbidden(Use(kind, seat, played=played), target)
        )

    ways: list[Any] = []
    for card in () if seat.silenced else seat.hand:
        if kind_of(card).counts_as in names:
            ways.append(card)
    if "forbids" in table.moments:
        ways = [card for card in ways if wanted(kind_of(card))]
    if "forbids_card" in seat.abilities:
        ways = [card for card in ways if not seat._barred(card)]
    if seat.markers or "as" in seat.abilities:
        ways += substitutes(seat, wanted)
    if not ways:
        return None
    for each in ways if table.usage else ():
        if table.usage and isinstance(each, Skill):
            table.usage.offered(seat, each)
    way = yield from ask(seat, question, [PASS, *ways], about, source, target, count)
    if way == PASS:
        return None
    use = yield from card_from(seat, way, wanted)
    use.played = played
    return use


def spend(use: Use, how: str, targets: Sequence[Seat] = ()) -> Flow[None]:
    """Show a card whose whole effect is to have been used or played."""
    table = use.user.table
    table.note(how, use.user, targets, use.kind.name, use.cards)
    release(use.user, use.cards)
    if table.pending or "used" in table.moments:
        yield from settle(table)
        yield from trigger(use.user, "used", Moment(use.user, use=use))
    to_discards(table, use.cards)


def question_for(seat: Seat, name: str, own_questions: Sequence[str]) -> str:
    """The question that asks for a card which counts as `name`."""
    if name in own_questions:
        return name
    if not any(kind.counts_as == name for kind in seat.table.content.kinds.values()):
        raise InputError(f"no card counts as {name}, which counts as {seat.kind(name).counts_as}")
    return "pay"


def ask_to_play(
    seat: Seat, name: str, about: About = None, source: Seat | None = None
) -> Flow[bool]:
    """Ask `seat` to answer `source` with a card that counts as `name`, and return whether it did.
    A skill of `source` may call for more than one."""
    table, kind = seat.table, seat.kind(name)
    use = table.at_work[-1] if table.at_work and isinstance(table.at_work[-1], Use) else None
    needed = 1
    if source and "answers" in source.abilities:
        needed = source.modified("answers", needed, Moment(source, seat, use=use))
    for _ in range(needed):
        if name == "dodge" and "need_dodge" in table.moments:
            need = Moment(source, seat, use=use)
            yield from trigger(seat, "need_dodge", need, armour=not (use and use.pierces))
            if need.cancelled:
                yield from trigger(seat, "used", Moment(seat, use=Use(kind, seat, played=True)))
                continue
        question = question_for(seat, name, ("dodge", "slash"))
        if question != "pay" and not may_supply(seat, name):
            return False
        answer = yield from supply(seat, question, [name], about, source, seat, played=True)
        if not answer:
            return False
        yield from spend(answer, "play")
    return True
