"""The Play phase: cards, gifts, skills and markers (K7, K18, K36)."""

from collections.abc import Sequence
from typing import Any

from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Flow, Moment, Skill, Use
from duwang_env.kingdom_war.engine.asking import PASS, ask
from duwang_env.kingdom_war.engine.generals import may_reveal, reveal
from duwang_env.kingdom_war.engine.moments import perform, settle, trigger, usable
from duwang_env.kingdom_war.engine.seat import Ability, Post, Seat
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


def _usable_actions(seat: Seat) -> dict[Skill, tuple[Seat, Ability]]:
    """Its own, and those that others' skills give it, each with the seat that has the skill. A
    hidden general gives none, since the mask would give it away."""
    held = [(seat, each) for each in seat.abilities.get("play", ()) if each.part.whose != "others"]
    for other in seat.others() if "play" in seat.table.watched else ():
        shared = (each for each in other.abilities.get("play", ()) if each.part.whose != "mine")
        held += [(other, each) for each in shared if not each.post or each.post.revealed]
    found: dict[Skill, tuple[Seat, Ability]] = {}
    for holder, ability in held:
        if usable(holder, ability, Moment(seat=seat)):
            found.setdefault(ability.skill, (holder, ability))
    return found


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
    skills = (
        _usable_actions(seat) if "play" in seat.abilities or "play" in seat.table.watched else {}
    )
    for skill in skills:
        if skill not in found:
            found.append(skill)
    if usage := seat.table.usage:
        for skill in (each for each in found if isinstance(each, Skill)):
            usage.available(skills[skill][0] if skill in skills else seat, skill)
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


def ways_to_play(seat: Seat, card: Card) -> list[str]:
    """Those of "use", "recast" and "gift" that a hand card allows now."""
    kind = seat.table.kind_of(card)
    able = {
        "use": not (seat.silenced or seat._barred(card)) and seat.targets(kind),
        "recast": kind.recast,
        "gift": card.gift and _can_give(seat),
    }
    return [way for way in able if able[way]]


def _act(seat: Seat, action: Any) -> Flow[None]:
    if isinstance(action, Card):
        kind, how = seat.table.kind_of(action), "use"
        if kind.recast or action.gift:
            how = yield from ask(seat, "how", ways_to_play(seat, action), kind, chosen=(action,))
        if how == "recast":
            _recast(seat, [action])
        elif how == "gift":
            yield from _gift(seat, action)
        else:
            among = seat.targets(kind)
            seat.slashes += kind.counts_as == "slash"
            yield from use_card(Use(kind, seat, [action]), among)
    elif action in ("main", "deputy"):
        reveal(seat, getattr(seat, action))
    elif action in _MARKER_ACTIONS:
        yield from _spend(seat, _MARKER_ACTIONS[action])
    elif held := _usable_actions(seat).get(action):
        yield from perform(*held, Moment(seat=seat))
    else:
        yield from _use_substitute(seat, action)


def _use_substitute(seat: Seat, way: Any) -> Flow[None]:
    converted = conversion_by(seat, way, seat.targets) if isinstance(way, Skill) else None
    use = yield from card_from(seat, way, seat.targets)
    if converted and converted[1].recast:
        how = yield from ask(seat, "how", ["use", "recast"], use.kind, chosen=tuple(use.cards))
        if how == "recast":
            return _recast(seat, use.cards)
    if converted and (converted[1].equipment or converted[1].pile):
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
    if gift_earns_draw(seat, other):
        draw(seat, table.options.gift_draw)


def gift_earns_draw(seat: Seat, other: Seat) -> bool:
    """K36: both have a faction, and one is big and the other small."""
    big = seat.table.big()
    return bool(seat.faction and other.faction) and (seat.faction in big) != (other.faction in big)


def _spend(seat: Seat, marker: str) -> Flow[None]:
    spend_marker(seat, marker)
    draw(seat, {"vanguard": 4 - len(seat.hand), "yin_yang": 1, "pair": 2}[marker])
    if marker == "vanguard":
        hiding = [each for each in seat.others() if not all(p.revealed for p in each.posts)]
        if other := (yield from ask(seat, "look", hiding)):
            yield from look(seat, other, at=("main", "deputy"))
