"""The Play phase: cards, gifts, skills and markers (K7, K18, K36)."""

from collections.abc import Sequence
from typing import Any

from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Flow, Moment, Skill, Use
from duwang_env.kingdom_war.engine.asking import PASS, ask
from duwang_env.kingdom_war.engine.generals import may_reveal, reveal
from duwang_env.kingdom_war.engine.moments import perform, settle, trigger, usable
from duwang_env.kingdom_war.engine.seat import NO_MOMENT, Ability, Post, Seat
from duwang_env.kingdom_war.engine.states import has_marker, spend_marker
from duwang_env.kingdom_war.engine.supply import card_from, conversion_by, substitutes
from duwang_env.kingdom_war.engine.using import use_card
from duwang_env.kingdom_war.engine.zones import draw, equip, hand_over, look, release, to_discards

MOST_ACTIONS = 200
_MARKER_ACTIONS = {"vanguard": "vanguard", "yin_yang": "yin_yang", "pair_draw": "pair"}


def _can_give(seat: Seat) -> bool:
    return seat.gifts < seat.table.options.gift_limit and bool(seat.others())


def _has_passive(seat: Seat, post: Post) -> bool:
    for abilities in seat.abilities.values():
        for each in abilities:
            if each.post is post and each.skill.passive:
                return True
    return False


def _usable_actions(seat: Seat) -> list[Ability]:
    return [each for each in seat.abilities.get("play", ()) if usable(seat, each, NO_MOMENT)]


def actions(seat: Seat) -> list[Any]:
    found: list[Any] = [PASS]
    usable_kinds: dict[CardKind, object] = {}  # finding targets is most of a game's work
    may_bar = "forbids_card" in seat.abilities
    for card in seat.hand:
        if may_bar and seat._barred(card):
            able: object = card.kind.recast
        elif (able := usable_kinds.get(card.kind)) is None:
            kind = seat.table.kind_of(card) if seat.table.last_stand else card.kind
            aimed = not seat.silenced and (kind.targets or kind.category in SLOTS)
            able = usable_kinds[card.kind] = kind.recast or bool(aimed and seat.targets(kind))
        if able or (card.gift and _can_give(seat)):
            found.append(card)
    if seat.markers or "as" in seat.abilities:
        found += substitutes(seat, seat.targets)
    for each in _usable_actions(seat) if "play" in seat.abilities else ():
        if each.skill not in found:
            found.append(each.skill)
    if usage := seat.table.usage:
        for skill in (each for each in found if isinstance(each, Skill)):
            usage.available(seat, skill)
    if seat.markers:
        found += [word for word, marker in _MARKER_ACTIONS.items() if has_marker(seat, marker)]
    for post in seat.posts:
        if not post.revealed and _has_passive(seat, post) and may_reveal(seat):
            found.append(post.name)
    return found


def play_phase(seat: Seat, taken: int | None = None) -> Flow[None]:
    """From its start, or from where so many actions have been `taken`."""
    table = seat.table
    if "play_starts" in table.moments and taken is None:
        yield from trigger(seat, "play_starts", Moment())
    for number in range(taken or 0, MOST_ACTIONS):
        if table.pending:
            yield from settle(table)
        table.pause(number)
        if not seat.present or "play" in seat.skips:
            return
        if (action := (yield from ask(seat, "play", actions(seat)))) == PASS:
            return
        yield from _act(seat, action)


def _act(seat: Seat, action: Any) -> Flow[None]:
    if isinstance(action, Card):
        kind = seat.table.kind_of(action)
        barred = seat.silenced or ("forbids_card" in seat.abilities and seat._barred(action))
        among = [] if barred else seat.targets(kind)
        how = "use"
        if kind.recast or action.gift:
            uses = ["use"] if among else []
            if kind.recast:
                uses.append("recast")
            if action.gift and _can_give(seat):
                uses.append("gift")
            how = yield from ask(seat, "how", uses, kind, chosen=(action,))
        if how == "recast":
            _recast(seat, [action])
        elif how == "gift":
            yield from _gift(seat, action)
        else:
            seat.slashes += kind.counts_as == "slash"
            yield from use_card(Use(kind, seat, [action]), among)
    elif action in ("main", "deputy"):
        reveal(seat, getattr(seat, action))
    elif action in _MARKER_ACTIONS:
        yield from _spend(seat, _MARKER_ACTIONS[action])
    elif ability := next((each for each in _usable_actions(seat) if each.skill is action), None):
        yield from perform(seat, ability, Moment(seat=seat))
    else:
        yield from _use_substitute(seat, action)


def _use_substitute(seat: Seat, way: Any) -> Flow[None]:
    converted = conversion_by(seat, way, seat.targets) if isinstance(way, Skill) else None
    use = yield from card_from(seat, way, seat.targets)
    if converted and converted[1].recast:
        how = yield from ask(seat, "how", ["use", "recast"], use.kind, chosen=tuple(use.cards))
        if how == "recast":
            return _recast(seat, use.cards)
    if converted and converted[1].equipment:
        with seat._without(use.cards):
            among = seat.targets(use.kind)
    else:
        among = seat.targets(use.kind)
    seat.slashes += use.kind.counts_as == "slash"
    yield from use_card(use, among)


def _recast(seat: Seat, cards: Sequence[Card]) -> None:
    seat.table.note("recast", seat, cards=cards)
    release(seat, cards)
    to_discards(seat.table, cards)
    draw(seat, 1)


def _gift(seat: Seat, card: Card) -> Flow[None]:
    table = seat.table
    other = yield from ask(seat, "target", seat.others(), chosen=(card,))
    seat.gifts += 1
    table.note_deed(seat, other, 1)
    if card.kind.category in SLOTS:
        table.note("gift", seat, [other], cards=[card], amount=1)
        release(seat, [card])
        equip(other, card)
    else:
        hand_over(seat, other, [card], "gift")
    big = table.big()
    if seat.faction and other.faction and (seat.faction in big) != (other.faction in big):
        draw(seat, table.options.gift_draw)


def _spend(seat: Seat, marker: str) -> Flow[None]:
    spend_marker(seat, marker)
    draw(seat, {"vanguard": 4 - len(seat.hand), "yin_yang": 1, "pair": 2}[marker])
    if marker == "vanguard":
        hiding = [each for each in seat.others() if not all(p.revealed for p in each.posts)]
        if other := (yield from ask(seat, "look", hiding)):
            yield from look(seat, other, at=("main", "deputy"))
