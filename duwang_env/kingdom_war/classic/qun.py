"""Qun's skills."""

from collections import Counter
from typing import Any

from duwang_env.kingdom_war.standard.common import (
    Event,
    cancel,
    cast_off,
    converting,
    gear,
    in_phase,
    is_a,
    is_black,
    is_red,
    is_trick,
    marked,
    others,
    rivals,
    true,
    wounds,
)
from duwang_env.kingdom_war_v0 import Card, Conversion, Seat, Skill, skill
from duwang_env.kingdom_war_v0 import effects as do


def _patients(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.everyone() if wounds(each) and me.hand]


@skill("play", when=_patients, intent=1, chinese="青囊")
def qingnang(me: Seat, event: Event) -> Any:
    patient = yield from do.choose_seat(me, _patients(me, event))
    yield from do.discard_some(me, 1, among=me.hand)
    do.heal(patient)


jijiu = converting(
    "jijiu", "急救", Conversion("peach", is_red, equipment=True), when=lambda me, _: not me.in_turn
)


@skill("answers", when=lambda me, event: is_a(event.use, "slash", "duel"), chinese="无双")
def wushuang(me: Seat, needed: int) -> int:
    return max(needed, 2)


def _men(me: Seat) -> list[Seat]:
    return [each for each in me.others() if each.female is False]


@skill("play", when=lambda me, event: me.cards and len(_men(me)) >= 2, intent=-1, chinese="离间")
def lijian(me: Seat, event: Event) -> Any:
    target = yield from do.choose_seat(me, _men(me), kind="victim")
    user = yield from do.choose_seat(me, [each for each in _men(me) if each is not target])
    yield from do.discard_some(me, 1)
    yield from do.use_virtual(user, "duel", [target])


@skill("end", chinese="闭月")
def biyue(me: Seat, event: Event) -> None:
    do.draw(me, 1)


luanji = converting("luanji", "乱击", Conversion("volley", count=2, same_suit=True))
_SHUANGXIONG = (
    converting("shuangxiong", "", Conversion("duel", is_black), when=marked("judged_red")),
    converting("shuangxiong", "", Conversion("duel", is_red), when=marked("judged_black")),
)


@skill(
    "before_phase",
    when=in_phase("draw"),
    marks=("judged_red", "judged_black"),
    also=_SHUANGXIONG,
    chinese="双雄",
)
def shuangxiong(me: Seat, event: Event) -> Any:
    event.cancelled = True
    card = yield from do.judgement(me, keep=True)
    do.gain(me, [card])
    do.mark(me, "judged_red" if card.red else "judged_black")


def _bystander(me: Seat, event: Event) -> bool:
    dying = event.source is event.target and event.source.hp < 1
    return me.in_turn and is_a(event.use, "peach") and not (event.source is me or dying)


wansha = Skill("wansha", "forbids", true, when=_bystander, chinese="完杀")


@skill("play", once_a_game=True, when=others, intent=-1, chinese="乱武")
def luanwu(me: Seat, event: Event) -> Any:
    for seat in me.others():
        least = min(map(seat.distance, seat.others()), default=0)
        nearest = [each for each in seat.in_range() if seat.distance(each) == least]
        if not (yield from do.ask_to_use(seat, "slash", nearest, source=me)):
            yield from do.lose_hp(seat)


def _black_trick(me: Seat, event: Event) -> bool:
    return event.target is me and is_trick(event.use) and event.use.black


# Only a Lightning that moves on has its cards when `forbids` is asked.
_WEIMU = (Skill("weimu", "forbids", true, when=_black_trick),)
weimu = Skill(
    "weimu", "named", cancel, passive=True, when=_black_trick, also=_WEIMU, chinese="帷幕"
)


@skill("dodged", when=lambda me, event: event.target.cards, intent=-1, chinese="猛进")
def mengjin(me: Seat, event: Event) -> Any:
    yield from do.strip(me, event.target)


@skill("used", when=lambda me, event: is_a(event.use, "dodge"), intent=-1, chinese="雷击")
def leiji(me: Seat, event: Event) -> Any:
    target = yield from do.choose_seat(me, me.everyone())
    if (yield from do.judgement(target)).suit == "S":
        yield from do.damage(me, target, 2, "thunder")


def _black_cards(me: Seat, event: Event) -> list[Card]:
    playable = me.equipment.values() if me.silenced else me.cards
    return [card for card in playable if me.read(card).black]


@skill("judging", whose="anyone", when=_black_cards, chinese="鬼道")
def guidao(me: Seat, event: Event) -> Any:
    cards = _black_cards(me, event)
    card = yield from do.ask(me, "pay", cards, target=event.seat, shown=[event.cause])
    do.retry(me, event, card, exchange=True)


@skill(
    "hurt",
    whose="anyone",
    when=lambda me, e: e.use and e.seat.present and me.cards,
    intent=1,
    chinese="悲歌",
)
def beige(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 1)
    suit = (yield from do.judgement(event.seat)).suit
    if suit == "H":
        do.heal(event.seat)
    elif suit == "D":
        do.draw(event.seat, 2)
    elif suit == "C":
        yield from do.discard_some(event.use.user, 2)
    else:
        do.flip(event.use.user)


def _posts(seat: Seat) -> dict[str, Any]:
    """Those that hold a general, and not a soldier."""
    return {post.name: post for post in (seat.main, seat.deputy) if post.general}


@skill(
    "dies",
    passive=True,
    when=lambda me, e: e.source in me.others() and _posts(e.source),
    marks=("lost_main", "lost_deputy"),
    intent=-1,
    chinese="断肠",
)
def duanchang(me: Seat, event: Event) -> Any:
    posts = _posts(event.source)
    do.lose_skills(
        event.source, posts[(yield from do.choose(me, list(posts), target=event.source))]
    )


@skill("play", once_a_game=True, intent=1, chinese="雄异")
def xiongyi(me: Seat, event: Event) -> None:
    for ally in me.all_allies():
        do.draw(ally, 3)
    sizes = Counter(each.faction for each in me.living() if each.faction)
    if sizes[me.faction or ""] == min(sizes.values()):
        do.heal(me)


def _half_hidden(me: Seat, event: Event) -> bool:
    source = event.source
    return (
        bool(source) and not event.spread and not (source.main.revealed and source.deputy.revealed)
    )


@skill("before_hurt", passive=True, when=_half_hidden, chinese="名士")
def mingshi(me: Seat, event: Event) -> None:
    event.amount -= 1


@skill("discarded", when=lambda me, e: me.others() and cast_off(me, e), intent=1, chinese="礼让")
def lirang(me: Seat, event: Event) -> Any:
    for card in cast_off(me, event):
        for taker in (yield from do.choose_seats(me, me.others(), 1, least=0, shown=[card])):
            do.gain(taker, [card])


@skill("play_starts", when=rivals, intent=-1, chinese="双刃")
def shuangren(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, rivals(me))
    if (yield from do.point_fight(me, other)):
        yield from do.use_virtual(me, "slash", [each for each in other.allies() if each is not me])
    else:
        do.skip(me, "play")


def _with_cards(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.others() if each.cards]


@skill("emptied", when=_with_cards, intent=-1, chinese="死谏")
def sijian(me: Seat, event: Event) -> Any:
    yield from do.strip(me, (yield from do.choose_seat(me, _with_cards(me, event))))


@skill("dies", whose="others", passive=True, when=lambda me, event: me.is_ally(event.seat))
def _suishi_grief(me: Seat, event: Event) -> Any:
    yield from do.lose_hp(me)


@skill(
    "dying",
    whose="others",
    passive=True,
    when=lambda me, e: e.source and me.is_ally(e.source),
    also=(_suishi_grief,),
    chinese="随势",
)
def suishi(me: Seat, event: Event) -> None:
    do.draw(me, 1)


@skill(
    "hit",
    when=lambda me, event: event.target.present and event.target.equipment,
    choices=("equip_it", "discard_it"),
    intent=-1,
    chinese="狂斧",
)
def kuangfu(me: Seat, event: Event) -> Any:
    other = event.target
    card = yield from do.ask(me, "take", other.equipment.values(), source=me, target=other)
    if me.has_room(card) and (yield from do.choose(me, ["equip_it", "discard_it"])) == "equip_it":
        do.move_card(other, me, card)
    else:
        do.discard(other, [card], me)


def _in_my_turn(me: Seat, event: Event) -> bool:
    return me.in_turn and event.target is not me


huoshui = Skill("huoshui", "forbids_reveal", true, when=_in_my_turn, chinese="祸水")


def _in_plain_sight(me: Seat, event: Event) -> list[Seat]:
    shown = (each for each in me.others() if each.main.revealed and each.deputy.revealed)
    return [each for each in shown if _posts(each) and gear(me)]


@skill("play", per_turn=0, when=_in_plain_sight, intent=-1, chinese="倾城")
def qingcheng(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, _in_plain_sight(me, event))
    yield from do.discard_some(me, 1, among=gear(me))
    posts = _posts(other)
    do.hide_general(other, posts[(yield from do.choose(me, list(posts), target=other))])
