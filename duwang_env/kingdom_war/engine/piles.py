"""Cards that are not in a seat's zones: the pile's top, those turned up, and piles kept aside."""

from collections.abc import Iterable, Sequence

from duwang_env.core.errors import InputError, whole_number
from duwang_env.kingdom_war.definitions import Card, Flow
from duwang_env.kingdom_war.engine.asking import PASS, About, ask
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import Table
from duwang_env.kingdom_war.engine.zones import (
    from_pile,
    pull,
    receive,
    release,
    reshuffle,
    to_discards,
)


def turn_up(seat: Seat, count: int) -> list[Card]:
    """Have `seat` show the top `count` cards of the pile, and return them. Those that nobody takes
    are discarded when your skill or card is over."""
    cards = [from_pile(seat.table) for _ in range(count)]
    seat.table.on_offer += cards
    seat.table.note("show", seat, cards=cards)
    return cards


def peek(seat: Seat, count: int) -> list[Card]:
    """Let `seat` alone see the top `count` cards of the pile, and return them, the top one first.
    They stay where they are."""
    table = seat.table
    if count < 1 or not seat.present:
        return []
    if len(table.pile) < count and table.discards:
        reshuffle(table)
    cards = table.pile[: -count - 1 : -1]
    for place in range(len(table.pile) - len(cards), len(table.pile)):
        table.peeked[place] = tuple({*table.peeked.get(place, ()), seat.index})
    table.note("peek", seat, cards=cards, amount=len(cards), seen_by=[seat])
    return cards


def arrange(
    seat: Seat, count: int, about: About = None, *, least: int = 0, most: int | None = None
) -> Flow[None]:
    """Have `seat` look at the top `count` cards, and pick those that stay on top, from the top
    down: `least` or more, and up to `most` if that is given. The rest go to the bottom."""
    table, top = seat.table, list[Card]()
    whole_number("arrange's least", least, 0, most)
    if not (rest := peek(seat, count)):
        return
    while rest and (most is None or len(top) < most):
        options = [PASS, *rest] if len(top) >= least else [*rest]
        card = yield from ask(seat, "arrange", options, about, count=len(rest), chosen=(*top,))
        if card == PASS:
            break
        rest.remove(card)
        top.append(card)
    middle = table.pile[: -len(top) - len(rest)]
    known = {at + len(rest): seats for at, seats in table.peeked.items() if at < len(middle)}
    table.pile = [*rest, *middle, *top[::-1]]
    moved = (*range(len(rest)), *range(len(rest) + len(middle), len(table.pile)))
    table.peeked = known | dict.fromkeys(moved, (seat.index,))
    table.note("arrange", seat, amount=len(top))


def put_on_top(seat: Seat, cards: Sequence[Card]) -> None:
    table = seat.table
    for card in cards[::-1] if seat.present else ():
        viewers = [seat] if card in seat.hand else table.seats
        table.note("put_on_top", seat, cards=[card], amount=1, seen_by=viewers)
        release(seat, [card], secretly=True)
        table.in_play.remove(card)
        table.peeked[len(table.pile)] = tuple(each.index for each in viewers)
        table.pile.append(card)


def _lift(table: Table, card: Card) -> Sequence[Seat] | None:
    """Bring a card that no seat has into play, and say who knows which it is."""
    if card in table.pile:
        return pull(table, table.pile.index(card))
    if card in table.discards:
        table.discards.remove(card)
        table.in_play.append(card)
    return table.seats if card in table.in_play else None


def gain(seat: Seat, cards: Iterable[Card]) -> None:
    """Put `cards` in the hand of `seat`: ones turned up, being used, discarded, peeked at, or in a
    pile of its own. Any that have since gone elsewhere are left there."""
    table = seat.table
    for card in [table.content.cards[each.index] for each in cards] if seat.present else ():
        if name := next((name for name, pile in seat._piles.items() if card in pile), None):
            release(seat, [card], secretly=True)
            viewers = [seat] if name in table.content._secret_piles else table.seats
        elif card in table.pile and table.pile.index(card) not in table.peeked:
            continue  # it was shuffled back in
        elif (viewers := _lift(table, card)) is None:  # type: ignore[assignment]
            continue
        if viewers is table.seats:
            table.note("harvest", seat, cards=[card])
        else:
            table.note("draw", seat, cards=[card], amount=1, seen_by=[seat, *viewers])
        receive(seat, [card], viewers)


def put_aside(seat: Seat, name: str, cards: Iterable[Card]) -> None:
    """Add `cards` to the pile `name` of `seat`: its own, or any that `gain` could take."""
    table = seat.table
    if name not in table.content._piles:
        raise InputError(f"no skill has the pile {name}; add piles=({name!r},) to yours")
    secret = name in table.content._secret_piles
    for card in [table.content.cards[each.index] for each in cards]:
        if card in seat.cards:
            if seat.present:
                release(seat, [card], secretly=secret)
        elif card not in table.pile or table.pile.index(card) in table.peeked:
            _lift(table, card)
        if not seat.present:  # K39
            to_discards(table, [card])
        elif card in table.in_play:
            table.in_play.remove(card)
            seat._piles[name] = (*seat.pile(name), card)
            table.note("put_aside", seat, (), name, [card], 1, [seat] if secret else None)
