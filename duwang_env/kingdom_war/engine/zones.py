"""Moving cards. On its way between two zones a card is always in `table.in_play`."""

from collections.abc import Sequence

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.definitions import Card, Flow
from duwang_env.kingdom_war.engine.asking import About, ask, pick_cards
from duwang_env.kingdom_war.engine.seat import Delayed, Seat
from duwang_env.kingdom_war.engine.table import GameOverError, Table


def reshuffle(table: Table) -> None:
    """K9, K41. The discards go under whatever is left of the pile."""
    table.reshuffled = tuple(table.discards)
    table.peeked = {place + len(table.discards): seats for place, seats in table.peeked.items()}
    table.pile, table.discards = table.shuffled(table.discards) + table.pile, []
    table.reshuffles += 1
    count = table.reshuffles * table.options.last_stand_per_reshuffle
    table.last_stand_due |= count >= len(table.in_order)
    table.note("reshuffle", amount=table.reshuffles)


def from_pile(table: Table) -> Card:
    if not table.pile:
        if not table.discards:
            raise GameOverError("no_cards")
        reshuffle(table)
    table.in_play.append(card := table.pile.pop())
    if table.peeked:
        table.peeked.pop(len(table.pile), None)
    return card


def pull(table: Table, place: int) -> list[Seat]:
    """Take a card from within the pile, and say which seats knew what it was."""
    table.in_play.append(table.pile.pop(place))
    viewers = table.peeked.pop(place, ())
    table.peeked = {at - (at > place): seats for at, seats in table.peeked.items()}
    return [table.seats[index] for index in viewers]


def release(seat: Seat, cards: Sequence[Card], *, secretly: bool = False) -> None:
    """Take cards out of any of a seat's zones or piles."""
    table = seat.table
    for card in cards:
        table.in_play.append(card)
        if card in seat.hand:
            seat.hand.remove(card)
            if "lost" in table.moments:
                table.notify(seat, "lost", (card,))
            if not secretly:
                table.sightings.pop(card, None)
            if not seat.hand:
                forget_hand(seat, table.seats)
                table.notify(seat, "emptied", (card,))
        elif card in seat.equipment.values():
            del seat.equipment[card.kind.category]
            seat.refresh()
            table.notify(seat, "lost", (card,))
            table.notify(seat, "lost_equipment", (card,))
            if card.kind.on_leaving and seat.present:
                card.kind.on_leaving(seat)
        else:
            seat.judge_zone = [each for each in seat.judge_zone if card not in each.cards]
            left = {
                name: tuple(c for c in pile if c is not card) for name, pile in seat._piles.items()
            }
            seat._piles = {name: pile for name, pile in left.items() if pile}


def all_cards(seat: Seat) -> list[Card]:
    """Those in its zones and its piles."""
    waiting = [card for each in seat.judge_zone for card in each.cards]
    return seat.cards + waiting + [card for pile in seat._piles.values() for card in pile]


def to_discards(table: Table, cards: Sequence[Card]) -> None:
    """Discard those of `cards` that are still in play."""
    for card in cards:
        if card in table.in_play:
            table.in_play.remove(card)
            table.sightings.pop(card, None)
            table.discards.append(card)


def mark_seen(holder: Seat, cards: Sequence[Card], viewers: Sequence[Seat]) -> None:
    for card in cards:
        known = holder.table.sightings.setdefault(card, {})
        known.update((viewer.index, holder.index) for viewer in viewers)


def forget_hand(holder: Seat, viewers: Sequence[Seat]) -> None:
    for known in holder.table.sightings.values():
        if holder.index in known.values():
            for viewer in viewers:
                if known.get(viewer.index) == holder.index:
                    del known[viewer.index]


def receive(seat: Seat, cards: Sequence[Card], seen_by: Sequence[Seat] = ()) -> None:
    """Into its hand, unless its zones are frozen (K39) or it is dead."""
    if not seat.present:
        if cards:
            seat.table.note("discard", seat, cards=cards)
        return to_discards(seat.table, cards)
    for card in cards:
        seat.table.in_play.remove(card)
    seat.hand += cards
    seat.table.notify(seat, "gained", cards)
    if seen_by:
        mark_seen(seat, cards, seen_by)


def draw(seat: Seat, count: int) -> None:
    """Have `seat` draw `count` cards."""
    if count < 1 or not seat.alive:
        return
    table, cards = seat.table, []
    if seat.present and count <= len(table.pile) and not table.peeked:  # nearly always
        cards = table.pile[: -count - 1 : -1]
        del table.pile[-count:]
        seat.hand += cards
    for _ in range(count - len(cards)):
        viewers = table.peeked.get(len(table.pile) - 1)
        cards.append(from_pile(table))
        if seat.present:  # at once, so that no card is on show if the deck runs out
            seat.hand.append(table.in_play.pop())
            if viewers:
                mark_seen(seat, cards[-1:], [table.seats[index] for index in viewers])
    table.note("draw", seat, cards=cards, amount=count, seen_by=[seat])
    if seat.present:
        table.notify(seat, "gained", cards)
    else:
        receive(seat, cards)


def discard(seat: Seat, cards: Sequence[Card], by: Seat | None = None) -> None:
    """From the seat's own zones, at its own choice or that of `by`."""
    if cards and not seat.exiled:
        if by:
            seat.table.note("strip", by, [seat], cards=cards)
        else:
            seat.table.note("discard", seat, cards=cards)
        if "discarded" in seat.table.moments and (own := [c for c in cards if c in seat.cards]):
            seat.table.notify(seat, "discarded", own)
        release(seat, cards)
        to_discards(seat.table, cards)


def discard_some(
    seat: Seat, count: int, about: About = None, among: Sequence[Card] | None = None
) -> Flow[list[Card]]:
    """Have `seat` choose `count` of its cards, or of `among`, discard them, and return them."""
    if count < 1 or not seat.present:
        return []
    cards = seat.cards if among is None else among
    discard(seat, chosen := (yield from pick_cards(seat, "discard", cards, count, about)))
    return chosen


def hand_over(giver: Seat, taker: Seat, cards: Sequence[Card], how: str = "give") -> None:
    """A hand card is seen by the two alone (K53); any other was on show."""
    table = giver.table
    for card in () if giver.exiled else cards:
        seen_by = [giver, taker] if card in giver.hand and how != "gift" else None
        doer, other = (taker, giver) if how == "steal" else (giver, taker)
        table.note(how, doer, [other], cards=[card], amount=1, seen_by=seen_by)
        release(giver, [card], secretly=seen_by is not None)
        receive(taker, [card], seen_by or table.seats)


def swap_hands(one: Seat, other: Seat) -> None:
    """Have `one` and `other` exchange their hands, which only they see."""
    if not (one.present and other.present) or one is other:
        return
    moves = (one, other, list(one.hand)), (other, one, list(other.hand))
    for giver, taker, cards in moves:
        if cards:
            one.table.note("give", giver, [taker], None, cards, len(cards), [one, other])
        release(giver, cards, secretly=True)
    for _, taker, cards in moves:
        if cards:
            receive(taker, cards, [one, other])


def move_card(holder: Seat, taker: Seat, card: Card) -> None:
    """Move `card` from the judge zone of `holder` to that of `taker`, or equipment that `holder`
    has, in hand or equipped, to the slot of `taker`. See `Seat.has_room`."""
    if not (holder.present and taker.present):
        return
    table, waiting = holder.table, next((d for d in holder.judge_zone if card in d.cards), None)
    if not (waiting or (card in holder.cards and card.kind.category != "delayed")):
        raise InputError(f"{card} is not equipment of {holder}, nor in its judge zone")
    if not taker.has_room(card):
        raise InputError(f"{taker} has no room for {card}; see Seat.has_room")
    table.note("move", holder, [taker], cards=waiting.cards if waiting else [card])
    release(holder, waiting.cards if waiting else [card])
    return place_delayed(taker, waiting) if waiting else equip(taker, card)


def place_delayed(seat: Seat, delayed: Delayed) -> None:
    for card in delayed.cards:
        seat.table.in_play.remove(card)
    seat.judge_zone.append(delayed)


def equip(seat: Seat, card: Card) -> None:
    """K8."""
    if not seat.present:
        return to_discards(seat.table, [card])
    if seat.equipment:
        discard(seat, seat._displaced_by(card.kind))
    seat.table.in_play.remove(card)
    seat.equipment[card.kind.category] = card
    seat.refresh()


def show(seat: Seat, cards: Sequence[Card]) -> None:
    """Have `seat` show everyone those of `cards` that are in its hand."""
    if seat.present and (held := [card for card in cards if card in seat.hand]):
        seat.table.note("show", seat, cards=held)
        mark_seen(seat, held, seat.table.seats)


def look(me: Seat, other: Seat, about: About = None, *, at: Sequence[str]) -> Flow[None]:
    """K53."""
    secrets = ["hand"] if other.hand else []
    secrets += [post.name for post in other.posts if not post.revealed]
    options = [each for each in secrets if each in at and not other.exiled]
    table, choice = me.table, (yield from ask(me, "look", options, about, me, other))
    if choice == "hand":
        forget_hand(other, [me])
        mark_seen(other, other.hand, [me])
        hand = sorted(other.hand, key=lambda card: card.index)
        table.note("view_hand", me, [other], cards=hand, seen_by=[me, other])
    elif choice:
        me.viewed.add(post := getattr(other, choice))
        table.note(f"view_{choice}", me, [other], post.general.name, seen_by=[me, other])


def _pick_from(
    me: Seat, other: Seat, about: About, any_zone: bool, hand_only: bool
) -> Flow[Card | None]:
    """A visible card or a random hand card (K8), if there is one that can be lost."""
    options: list[object] = ["hand"] if other.hand else []
    if not hand_only:
        options += other.equipment.values()
        options += [card for each in other.judge_zone for card in each.cards if any_zone]
    if not (me.alive and other.present):
        return None
    choice = yield from ask(me, "take", options, about, me, other)
    if choice != "hand":
        return choice
    return sorted(other.hand, key=lambda card: card.index)[me.table.below(len(other.hand))]


def steal(
    me: Seat, other: Seat, about: About = None, *, any_zone: bool = False, hand_only: bool = False
) -> Flow[Card | None]:
    """Have `me` take a card from `other`, and return it. `any_zone` adds the judge zone,
    and `hand_only` leaves out equipment."""
    if card := (yield from _pick_from(me, other, about, any_zone, hand_only)):
        hand_over(other, me, [card], "steal")
    return card


def strip(
    me: Seat, other: Seat, about: About = None, *, any_zone: bool = False, hand_only: bool = False
) -> Flow[Card | None]:
    """Have `me` discard a card of `other`, and return it. `any_zone` adds the judge zone,
    and `hand_only` leaves out equipment."""
    if card := (yield from _pick_from(me, other, about, any_zone, hand_only)):
        discard(other, [card], me)
    return card
