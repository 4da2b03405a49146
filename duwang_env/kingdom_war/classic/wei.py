"""Wei's skills."""

from typing import Any

from duwang_env.kingdom_war.standard.common import (
    Event,
    basics,
    converting,
    gear,
    has_source,
    is_a,
    is_black,
    is_trick,
    others,
    rivals,
    with_hands,
    wounds,
)
from duwang_env.kingdom_war_v0 import Card, Conversion, Seat, Use, skill
from duwang_env.kingdom_war_v0 import effects as do


def _by_cards(me: Seat, event: Event) -> object:
    return isinstance(event.cause, Use) and event.cause.cards


@skill("hurt", when=_by_cards, chinese="奸雄")
def jianxiong(me: Seat, event: Event) -> None:
    do.gain(me, event.cause.cards)


@skill("hurt", when=lambda me, e: e.source in me.others() and e.source.cards, chinese="反馈")
def fankui(me: Seat, event: Event) -> Any:
    yield from do.steal(me, event.source)


@skill("judging", whose="anyone", when=lambda me, _: me.hand and not me.silenced, chinese="鬼才")
def guicai(me: Seat, event: Event) -> Any:
    card = yield from do.ask(me, "pay", me.hand, target=event.seat, shown=[event.cause])
    do.retry(me, event, card)


@skill(
    "hurt",
    when=has_source,
    chinese="刚烈",
    choices=("discard_two", "take_damage"),
)
def ganglie(me: Seat, event: Event) -> Any:
    source = event.source
    if (yield from do.judgement(me)).suit == "H" or not source.present:
        return
    choices = ["discard_two", "take_damage"] if len(source.hand) >= 2 else ["take_damage"]
    if (yield from do.choose(source, choices)) == "discard_two":
        yield from do.discard_some(source, 2, among=source.hand)
    else:
        yield from do.damage(me, source)


def _raid(me: Seat, least: int) -> Any:
    for each in (yield from do.choose_seats(me, with_hands(me), 2, least=least, kind="victim")):
        yield from do.steal(me, each, hand_only=True)


@skill(
    "before_phase",
    when=lambda me, e: e.phase == "draw" and with_hands(me),
    intent=-1,
    chinese="突袭",
)
def tuxi(me: Seat, event: Event) -> Any:
    event.cancelled = True
    yield from _raid(me, 1)


def _bare_chested(me: Seat, event: Event) -> object:
    mine = is_a(event.cause, "slash", "duel") and event.cause.user is me
    return me.marks["luoyi"] and mine and event.target in event.cause.targets


@skill("before_dealing", passive=True, when=_bare_chested)
def _luoyi_damage(me: Seat, event: Event) -> None:
    event.amount += 1


@skill("draw", marks=("luoyi",), also=(_luoyi_damage,), chinese="裸衣")
def luoyi(me: Seat, event: Event) -> None:
    event.amount -= 1
    do.mark(me, "luoyi")


@skill("judged", chinese="天妒")
def tiandu(me: Seat, event: Event) -> None:
    do.gain(me, event.cards)


@skill("hurt", intent=1, chinese="遗计")
def yiji(me: Seat, event: Event) -> Any:
    for _ in range(event.amount):
        for card in do.peek(me, 2):
            (taker,) = yield from do.choose_seats(me, me.everyone(), 1, shown=[card])
            do.gain(taker, [card])


qingguo = converting("qingguo", "倾国", Conversion("dodge", is_black))


@skill("start", chinese="洛神")
def luoshen(me: Seat, event: Event) -> Any:
    black = []
    while (card := (yield from do.judgement(me, keep=True))).black:
        black.append(card)
        if not (me.present and (yield from do.agrees(me, "skill"))):
            break
    do.gain(me, black)


def _can_dash(me: Seat, event: Event) -> object:
    able = event.phase == "judge" or (event.phase == "play" and gear(me))
    return able and me.targets("slash", me.others())


@skill("before_phase", when=_can_dash, intent=-1, chinese="神速")
def shensu(me: Seat, event: Event) -> Any:
    event.cancelled = True
    if event.phase == "judge":
        do.skip(me, "draw")
    else:
        yield from do.discard_some(me, 1, among=gear(me))
    yield from do.use_virtual(me, "slash", me.others())


def _movable(me: Seat) -> dict[Card, Seat]:
    """The cards on the table that another seat has room for, and who has each."""
    return {
        card: holder
        for holder in me.everyone()
        for card in (*holder.equipment.values(), *(c for d in holder.judge_zone for c in d.cards))
        if any(each.has_room(card) for each in me.everyone())
    }


def _can_dodge_phase(me: Seat, event: Event) -> object:
    useful = me.judge_zone if event.phase == "judge" else event.phase not in ("start", "end")
    return me.hand and useful


@skill("before_phase", when=_can_dodge_phase, chinese="巧变")
def qiaobian(me: Seat, event: Event) -> Any:
    event.cancelled = True
    yield from do.discard_some(me, 1, among=me.hand)
    if event.phase == "draw":
        yield from _raid(me, 0)
    elif event.phase == "play":
        holders = _movable(me)
        if (card := (yield from do.ask(me, "pick", ["pass", *holders]))) != "pass":
            takers = [each for each in me.everyone() if each.has_room(card)]
            (taker,) = yield from do.choose_seats(me, takers, 1, shown=[card])
            do.move_card(holders[card], taker, card)


@skill("reach", when=lambda me, event: is_a(event.use, "shortage"))
def _duanliang_reach(me: Seat, distance: int) -> int:
    return max(distance, 2)


duanliang = converting(
    "duanliang",
    "断粮",
    Conversion("shortage", lambda card: card.black and not is_trick(card), equipment=True),
    also=(_duanliang_reach,),
)


@skill("end", chinese="据守")
def jushou(me: Seat, event: Event) -> None:
    do.draw(me, 3)
    do.flip(me)


@skill("play", when=lambda me, event: me.in_range(), intent=-1, chinese="强袭")
def qiangxi(me: Seat, event: Event) -> Any:
    target = yield from do.choose_seat(me, me.in_range())
    weapons = [c for c in me.cards if c.kind.category == "weapon" and target in me.in_range(c)]
    if (weapon := (yield from do.ask(me, "pay", ["pass", *weapons], target=target))) == "pass":
        yield from do.lose_hp(me)
    else:
        do.discard(me, [weapon])
    yield from do.damage(me, target)


def _tigers(me: Seat, event: Event) -> list[Seat]:
    return [each for each in rivals(me) if each.hp > me.hp]


@skill("play", when=_tigers, intent=-1, chinese="驱虎")
def quhu(me: Seat, event: Event) -> Any:
    tiger = yield from do.choose_seat(me, _tigers(me, event))
    if not (yield from do.point_fight(me, tiger)):
        yield from do.damage(tiger, me)
    elif wolves := tiger.in_range():
        yield from do.damage(tiger, (yield from do.choose_seat(me, wolves, kind="victim")))


def _lacking(seat: Seat) -> int:
    return min(seat.max_hp, 5) - len(seat.hand)


def _short_handed(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.everyone() if _lacking(each) > 0]


@skill("hurt", when=_short_handed, intent=1, chinese="节命")
def jieming(me: Seat, event: Event) -> Any:
    for point in range(event.amount):
        for each in (yield from do.choose_seats(me, _short_handed(me, event), 1, least=not point)):
            do.draw(each, _lacking(each))


@skill("dies", whose="others", when=lambda me, event: event.seat.cards, chinese="行殇")
def xingshang(me: Seat, event: Event) -> None:
    do.hand_over(event.seat, me, event.seat.cards)


@skill("hurt", when=others, intent=-1, chinese="放逐")
def fangzhu(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    do.draw(other, wounds(me))
    do.flip(other)


@skill(
    "end",
    whose="others",
    when=lambda me, e: basics(me) and e.seat.present,
    intent=-1,
    chinese="骁果",
)
def xiaoguo(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, [event.seat])
    yield from do.discard_some(me, 1, among=basics(me))
    if (card := (yield from do.ask(other, "pay", ["pass", *gear(other)], source=me))) == "pass":
        yield from do.damage(me, other)
    else:
        do.discard(other, [card])
