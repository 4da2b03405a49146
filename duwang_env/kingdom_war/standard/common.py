"""What the skills of both rosters, and of equipment, share."""

from collections.abc import Callable
from typing import Any

from duwang_env.kingdom_war_v0 import Card, Conversion, Seat, Skill, Use

Event = Any  # its fields at each skill's moment are never None


def converting(name: str, chinese: str, conversion: Conversion, **details: Any) -> Skill:
    return Skill(name, "as", converts=(conversion,), chinese=chinese, **details)


def is_red(card: Card) -> bool:
    return card.red


def is_black(card: Card) -> bool:
    return card.black


def is_trick(thing: Card | Use) -> bool:
    return thing.kind.category in ("trick", "delayed")


def is_a(use: object, *kinds: str) -> bool:
    """Whether `use` is a card, and counts as one of `kinds`."""
    return isinstance(use, Use) and use.kind.counts_as in kinds


def basics(seat: Seat) -> list[Card]:
    return [card for card in seat.hand if card.kind.category == "basic"]


def gear(seat: Seat) -> list[Card]:
    """Its equipment cards, in hand or equipped."""
    return [card for card in seat.cards if card.kind.category != "basic" and not is_trick(card)]


def wounds(seat: Seat) -> int:
    return seat.max_hp - max(seat.hp, 0)


def others(me: Seat, event: Event = None) -> list[Seat]:
    return me.others()


def other_allies(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.allies() if each is not me]


def has_source(me: Seat, event: Event) -> bool:
    return event.source in me.others()


def with_hands(me: Seat, event: Event = None) -> list[Seat]:
    return [each for each in me.others() if each.hand]


def rivals(me: Seat, event: Event = None) -> list[Seat]:
    """Those that it could fight for points."""
    return with_hands(me) if me.hand else []


def in_phase(name: str) -> Callable[[Seat, Event], bool]:
    return lambda me, event: event.phase == name


def marked(name: str) -> Callable[[Seat, Event], int]:
    return lambda me, event: me.marks[name]


def cast_off(me: Seat, event: Event) -> list[Card]:
    """The event's cards that are still in the discards."""
    return [card for card in event.cards if card in me.discards()]


def true(me: Seat, value: bool) -> bool:
    return True


def cancel(me: Seat, event: Event) -> None:
    event.cancelled = True
