"""Wu's skills."""

import math
from typing import Any

from duwang_env.kingdom_war.standard.common import (
    Event,
    cancel,
    cast_off,
    converting,
    gear,
    is_a,
    is_black,
    is_red,
    marked,
    rivals,
    true,
    wounds,
)
from duwang_env.kingdom_war_v0 import Card, Conversion, Seat, Skill, skill
from duwang_env.kingdom_war_v0 import effects as do

_SUITS = {"spades": "S", "hearts": "H", "diamonds": "D", "clubs": "C"}


@skill("play", when=lambda me, event: me.cards, chinese="制衡")
def zhiheng(me: Seat, event: Event) -> Any:
    cards = yield from do.pick_cards(me, "discard", me.cards, me.max_hp, least=1)
    do.discard(me, cards)
    do.draw(me, len(cards))


qixi = converting("qixi", "奇袭", Conversion("dismantle", is_black, equipment=True))


def _held_back(me: Seat, event: Event) -> bool:
    if event.phase != "discard" or len(me.hand) <= me.hand_limit:
        return False
    mine = [e for e in me.events() if e.seat == me.index and e.kind in ("use", "play")]
    return all(me.kind(each.name or "").counts_as != "slash" for each in mine)


keji = Skill("keji", "before_phase", cancel, when=_held_back, chinese="克己")


@skill("play", per_turn=0, chinese="苦肉")
def kurou(me: Seat, event: Event) -> Any:
    yield from do.lose_hp(me)
    do.draw(me, 2)


@skill("draw", chinese="英姿")
def yingzi(me: Seat, event: Event) -> None:
    event.amount += 1


@skill(
    "play",
    when=lambda me, event: me.hand and me.others(),
    choices=tuple(_SUITS),
    intent=-1,
    chinese="反间",
)
def fanjian(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    guess = yield from do.choose(other, list(_SUITS), target=me)
    if card := (yield from do.steal(other, me, hand_only=True)):
        do.show(other, [card])
        if me.read(card).suit != _SUITS[guess]:
            yield from do.damage(me, other)


guose = converting(
    "guose", "国色", Conversion("indulgence", lambda card: card.suit == "D", equipment=True)
)


def _stand_ins(me: Seat, event: Event) -> dict[Seat, list[Card]]:
    """The seats that the Slash could go to, each with the cards that would pay for that."""
    found: dict[Seat, list[Card]] = {}
    for card in me.cards if is_a(event.use, "slash") else ():
        for seat in event.source.targets(event.use.kind, me.in_range(without=card)):
            if seat is not event.source:
                found.setdefault(seat, []).append(card)
    return found


@skill("named", when=_stand_ins, intent=-1, chinese="流离")
def liuli(me: Seat, event: Event) -> Any:
    payable = _stand_ins(me, event)
    event.target = yield from do.choose_seat(me, [s for s in me.others() if s in payable])
    yield from do.discard_some(me, 1, among=payable[event.target])


def _modest(me: Seat, event: Event) -> bool:
    return is_a(event.use, "snatch", "indulgence")


qianxun = Skill("qianxun", "named", cancel, passive=True, when=_modest, chinese="谦逊")
duoshi = converting("duoshi", "度势", Conversion("rest", is_red), per_turn=4)


def _grooms(me: Seat, event: Event) -> list[Seat]:
    return [s for s in me.others() if s.female is False and wounds(s) and len(me.hand) >= 2]


@skill("play", when=_grooms, intent=1, chinese="结姻")
def jieyin(me: Seat, event: Event) -> Any:
    groom = yield from do.choose_seat(me, _grooms(me, event))
    yield from do.discard_some(me, 2, among=me.hand)
    do.heal(me)
    do.heal(groom)


@skill("lost_equipment", chinese="枭姬")
def xiaoji(me: Seat, event: Event) -> None:
    do.draw(me, 2)


@skill(
    "start",
    when=lambda me, event: wounds(me) and me.others(),
    intent=1,
    chinese="英魂",
    choices=("draw_many", "discard_many"),
)
def yinghun(me: Seat, event: Event) -> Any:
    many = wounds(me)
    helps = many == 1 or (yield from do.choose(me, ["draw_many", "discard_many"])) == "draw_many"
    other = yield from do.choose_seat(me, me.others(), kind="target" if helps else "victim")
    do.draw(other, many if helps else 1)
    yield from do.discard_some(other, 1 if helps else many)


hongyan = Skill("hongyan", "suit", lambda me, suit: "H" if suit == "S" else suit, chinese="红颜")


def _hearts(me: Seat, event: Event) -> list[Card]:
    return [card for card in me.hand if me.read(card).suit == "H"]


@skill("before_hurt", when=lambda me, e: _hearts(me, e) and me.others(), intent=-1, chinese="天香")
def tianxiang(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    yield from do.discard_some(me, 1, among=_hearts(me, event))
    yield from do.pass_damage(event, other)
    do.draw(other, wounds(other))


def _unaimed(me: Seat, event: Event, seats: list[Seat]) -> list[Seat]:
    """Those of `seats` that a Slash could take as a further target."""
    allowed = me.targets(event.use.kind, seats) if is_a(event.use, "slash") else []
    return [each for each in allowed if each not in event.use.targets]


@skill("targeting", when=lambda me, e: me.marks["tianyi_won"] and _unaimed(me, e, me.others()))
def _tianyi_target(me: Seat, event: Event) -> Any:
    further = yield from do.choose_seat(me, _unaimed(me, event, me.others()))
    event.use.targets = [*event.use.targets, further]


def _triumphant(me: Seat, event: Event) -> object:
    return me.marks["tianyi_won"] and is_a(event.use, "slash")


def _defeated(me: Seat, event: Event) -> object:
    uses_slash = event.source is me and is_a(event.use, "slash") and not event.use.played
    return me.marks["tianyi_lost"] and uses_slash


_TIANYI = (
    Skill("tianyi", "slash_limit", lambda me, limit: limit + 1, when=marked("tianyi_won")),
    Skill("tianyi", "reach", lambda me, distance: math.inf, when=_triumphant),
    Skill("tianyi", "forbids", true, when=_defeated),
    _tianyi_target,
)


@skill(
    "play",
    when=rivals,
    marks=("tianyi_won", "tianyi_lost"),
    also=_TIANYI,
    intent=-1,
    chinese="天义",
)
def tianyi(me: Seat, event: Event) -> Any:
    won = yield from do.point_fight(me, (yield from do.choose_seat(me, rivals(me))))
    do.mark(me, "tianyi_won" if won else "tianyi_lost")


def _scars_due(me: Seat) -> int:
    """One for each point of HP below 1, less those that it has."""
    return max(1 - me.hp, 0) - len(me.pile("scars"))


def _unbowed(me: Seat, event: Event) -> bool:
    scars = me.pile("scars")
    return _scars_due(me) <= 0 and len({card.rank for card in scars}) == len(scars)


@skill("healed", passive=True, when=lambda me, event: _scars_due(me) < 0)
def _buqu_mend(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, -_scars_due(me), among=me.pile("scars"))


@skill(
    "before_dying",
    when=lambda me, event: _scars_due(me) > 0,
    piles=("scars",),
    chinese="不屈",
    also=(Skill("buqu", "survives", true, when=_unbowed), _buqu_mend),
)
def buqu(me: Seat, event: Event) -> None:
    do.put_aside(me, "scars", do.turn_up(me, _scars_due(me)))


def _overflowing(me: Seat, event: Event) -> object:
    return event.phase == "draw" and me.marks["haoshi"] and len(me.hand) > 5 and me.others()


@skill("phase_ends", passive=True, when=_overflowing)
def _haoshi_give(me: Seat, event: Event) -> Any:
    fewest = min(len(each.hand) for each in me.others())
    other = yield from do.choose_seat(me, [s for s in me.others() if len(s.hand) == fewest])
    cards = yield from do.pick_cards(me, "give", me.hand, len(me.hand) // 2, target=other)
    do.hand_over(me, other, cards)


@skill("draw", marks=("haoshi",), also=(_haoshi_give,), intent=1, chinese="好施")
def haoshi(me: Seat, event: Event) -> None:
    event.amount += 2
    do.mark(me, "haoshi")


def _partners(me: Seat, one: Seat) -> list[Seat]:
    """Those whose hand is near enough to that of `one` in size for `me` to pay the difference."""
    near = (s for s in me.others() if abs(len(s.hand) - len(one.hand)) <= len(me.cards))
    return [each for each in near if each is not one and (each.hand or one.hand)]


def _with_partners(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.others() if _partners(me, each)]


@skill("play", when=_with_partners, intent=1, chinese="缔盟")
def dimeng(me: Seat, event: Event) -> Any:
    one = yield from do.choose_seat(me, _with_partners(me, event))
    other = yield from do.choose_seat(me, _partners(me, one), kind="victim")
    yield from do.discard_some(me, abs(len(one.hand) - len(other.hand)))
    do.swap_hands(one, other)


def _wanted_gear(me: Seat, event: Event) -> list[Card]:
    return [c for c in gear(me) if c in me.hand and any(s.has_room(c) for s in me.others())]


@skill("play", per_turn=0, when=_wanted_gear, intent=1, chinese="直谏")
def zhijian(me: Seat, event: Event) -> Any:
    card = yield from do.ask(me, "give", _wanted_gear(me, event))
    takers = [each for each in me.others() if each.has_room(card)]
    (taker,) = yield from do.choose_seats(me, takers, 1, shown=[card])
    do.move_card(me, taker, card)
    do.draw(me, 1)


@skill("phase_ends", whose="others", when=cast_off, chinese="固政")
def guzheng(me: Seat, event: Event) -> Any:
    cards = cast_off(me, event)
    returned = yield from do.ask(me, "give", cards, target=event.seat)
    do.gain(event.seat, [returned])
    if len(cards) > 1 and (yield from do.agrees(me, "skill")):
        do.gain(me, cards)


def _adjacent(me: Seat, event: Event) -> list[Seat]:
    return _unaimed(me, event, [each for each in me.others() if me.distance(each) == 1])


@skill("targeting", when=_adjacent, intent=-1, chinese="短兵")
def duanbing(me: Seat, event: Event) -> Any:
    event.use.targets = [*event.use.targets, (yield from do.choose_seat(me, _adjacent(me, event)))]


@skill("distance_to", when=lambda me, event: me.in_turn and event.target.marks["fenxun"])
def _fenxun_distance(me: Seat, steps: float) -> float:
    return -math.inf  # no mount can add to it, and a distance is at least 1


@skill(
    "play",
    when=lambda me, event: me.cards and me.others(),
    marks=("fenxun",),
    also=(_fenxun_distance,),
    intent=-1,
    chinese="奋迅",
)
def fenxun(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    yield from do.discard_some(me, 1)
    do.mark(other, "fenxun")
