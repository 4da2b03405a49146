"""Shu's skills."""

import math
from typing import Any

from duwang_env.kingdom_war.standard.common import (
    Event,
    basics,
    cancel,
    converting,
    in_phase,
    is_a,
    is_black,
    is_red,
    is_trick,
    other_allies,
    rivals,
    true,
    wounds,
)
from duwang_env.kingdom_war_v0 import Conversion, Seat, Skill, skill
from duwang_env.kingdom_war_v0 import effects as do


@skill(
    "play",
    per_turn=0,
    when=lambda me, event: me.hand and me.others(),
    marks=("rende",),
    intent=1,
    chinese="仁德",
)
def rende(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    cards = yield from do.pick_cards(me, "give", me.hand, len(me.hand), target=other, least=1)
    do.hand_over(me, other, cards)
    earlier = me.marks["rende"]
    do.mark(me, "rende", earlier + len(cards))
    if earlier < 3 <= me.marks["rende"]:
        do.heal(me)


wusheng = converting("wusheng", "武圣", Conversion("slash", is_red, equipment=True))
paoxiao = Skill("paoxiao", "slash_limit", lambda me, limit: math.inf, chinese="咆哮")


@skill("start", chinese="观星")
def guanxing(me: Seat, event: Event) -> Any:
    yield from do.arrange(me, min(len(me.living()), 5))


def _empty_city(me: Seat, event: Event) -> bool:
    return not me.hand and is_a(event.use, "slash", "duel")


kongcheng = Skill("kongcheng", "named", cancel, passive=True, when=_empty_city, chinese="空城")
longdan = Skill(
    "longdan",
    "as",
    converts=(
        Conversion("dodge", lambda card: card.kind.counts_as == "slash"),
        Conversion("slash", lambda card: card.kind.counts_as == "dodge"),
    ),
    chinese="龙胆",
)
mashu = Skill("mashu", "distance_to", lambda me, steps: steps - 1, chinese="马术")


@skill("aim", chinese="铁骑")
def tieqi(me: Seat, event: Event) -> Any:
    if (yield from do.judgement(me)).red:
        event.use.dodgeable = False


@skill("used", when=lambda me, e: e.use.kind.category == "trick" and e.use.real, chinese="集智")
def jizhi(me: Seat, event: Event) -> None:
    do.draw(me, 1)


@skill("reach", when=lambda me, event: is_trick(event.use), chinese="奇才")
def qicai(me: Seat, distance: float) -> float:
    return math.inf


def _sure_shot(me: Seat, event: Event) -> bool:
    held = len(event.target.hand)
    return me.phase == "play" and (held >= me.hp or held <= me.range())


@skill("aim", when=_sure_shot, chinese="烈弓")
def liegong(me: Seat, event: Event) -> None:
    event.use.dodgeable = False


@skill("dealt", passive=True, when=lambda me, e: e.distance <= 1 and wounds(me), chinese="狂骨")
def kuanggu(me: Seat, event: Event) -> None:
    do.heal(me, event.amount)


lianhuan = converting(
    "lianhuan", "连环", Conversion("iron_chain", lambda card: card.suit == "C", recast=True)
)


@skill("rescue", once_a_game=True, when=lambda me, event: event.target is me, chinese="涅槃")
def niepan(me: Seat, event: Event) -> None:
    do.discard(me, [*me.cards, *(card for each in me.judge_zone for card in each.cards)])
    if me.face_down:
        do.flip(me)
    if me.chained:
        do.toggle_chain(me)
    do.draw(me, 3)
    do.heal(me, 3 - me.hp)


def _unarmoured(me: Seat, event: Event) -> bool:
    return "armour" not in me.equipment and not (event.use and event.use.pierces)


@skill("need_dodge", when=_unarmoured, chinese="八阵")
def bazhen(me: Seat, event: Event) -> Any:
    event.cancelled = (yield from do.judgement(me)).red


huoji = converting("huoji", "火计", Conversion("fire_attack", is_red))
kanpo = converting("kanpo", "看破", Conversion("nullify", is_black))


@skill("targeted", passive=True, chinese="享乐")
def xiangle(me: Seat, event: Event) -> Any:
    user = event.source
    if (card := (yield from do.ask(user, "pay", ["pass", *basics(user)], target=me))) == "pass":
        event.cancelled = True
    else:
        do.discard(user, [card])


@skill("turn_ends", when=lambda me, event: me.marks["fangquan"] and me.hand and me.others())
def _fangquan_turn(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 1, among=me.hand)
    do.extra_turn((yield from do.choose_seat(me, me.others())))


@skill(
    "before_phase",
    when=in_phase("play"),
    marks=("fangquan",),
    also=(_fangquan_turn,),
    intent=1,
    chinese="放权",
)
def fangquan(me: Seat, event: Event) -> None:
    event.cancelled = True
    do.mark(me, "fangquan")


def _barbarians(me: Seat, event: Event) -> bool:
    return is_a(event.use, "barbarians")


@skill(
    "before_dealing", whose="others", passive=True, when=lambda _, e: is_a(e.cause, "barbarians")
)
def _huoshou_source(me: Seat, event: Event) -> None:
    event.source = me


huoshou = Skill(
    "huoshou", "immune", true, when=_barbarians, also=(_huoshou_source,), chinese="祸首"
)


@skill("before_phase", when=lambda me, event: event.phase == "draw" and wounds(me), chinese="再起")
def zaiqi(me: Seat, event: Event) -> None:
    event.cancelled = True
    cards = do.turn_up(me, wounds(me))
    do.heal(me, sum(card.suit == "H" for card in cards))
    do.gain(me, [card for card in cards if card.suit != "H"])


@skill(
    "resolved", whose="others", passive=True, when=lambda me, e: _barbarians(me, e) and e.use.real
)
def _juxiang_gain(me: Seat, event: Event) -> None:
    do.gain(me, event.use.cards)


juxiang = Skill("juxiang", "immune", true, when=_barbarians, also=(_juxiang_gain,), chinese="巨象")


@skill("hit", when=lambda me, event: event.target in rivals(me), intent=-1, chinese="烈刃")
def lieren(me: Seat, event: Event) -> Any:
    if (yield from do.point_fight(me, event.target)):
        yield from do.steal(me, event.target)


@skill("healed", when=other_allies, intent=1, chinese="淑慎")
def shushen(me: Seat, event: Event) -> Any:
    for point in range(event.amount):
        for ally in (yield from do.choose_seats(me, other_allies(me, event), 1, least=not point)):
            do.draw(ally, 1)


@skill("start", when=lambda me, event: me.hand, chinese="神智")
def shenzhi(me: Seat, event: Event) -> None:
    enough = len(me.hand) >= me.hp
    do.discard(me, me.hand)
    if enough:
        do.heal(me)
