"""Weapons, armour, mounts and the Jade Seal (K21)."""

import math
from typing import Any

from duwang_env.kingdom_war.standard.common import Event, true
from duwang_env.kingdom_war_v0 import CardKind, Conversion, Seat, Skill
from duwang_env.kingdom_war_v0 import effects as do


def _opposite_genders(me: Seat, event: Event) -> bool:
    return event.target.present and {me.female, event.target.female} == {True, False}


def _twin_swords(me: Seat, event: Event) -> Any:
    options, about = ["pass", *event.target.hand], me.kind("twin_swords")
    card = yield from do.ask(event.target, "pay", options, about, me, event.target)
    if card == "pass":
        do.draw(me, 1)
    else:
        do.discard(event.target, [card])


def _ice_sword(me: Seat, event: Event) -> Any:
    event.cancelled = True
    for _ in range(2):
        yield from do.strip(me, event.target, me.kind("ice_sword"))


def _pierce(me: Seat, event: Event) -> None:
    event.use.pierces = True


def _besides_weapon(me: Seat) -> list[Any]:
    return [card for card in me.cards if card is not me.equipment["weapon"]]


def _axe(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 2, me.kind("axe"), _besides_weapon(me))
    event.cancelled = True


def _beside_target(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.others() if event.target.distance(each) == 1]


def _trident(me: Seat, event: Event) -> Any:
    third = yield from do.choose_seat(me, _beside_target(me, event))
    yield from do.discard_some(me, 1, among=me.hand)
    yield from do.damage(me, third)


def _fan(me: Seat, event: Event) -> None:
    event.use.kind = me.kind("fire_slash")


def _mounts(seat: Seat) -> list[Any]:
    return [card for slot, card in seat.equipment.items() if slot.endswith("mount")]


def _kirin_bow(me: Seat, event: Event) -> Any:
    mounts, about = _mounts(event.target), me.kind("kirin_bow")
    mount = yield from do.ask(me, "take", mounts, about, me, event.target)
    do.discard(event.target, [mount], me)


def _eight_trigrams(me: Seat, event: Event) -> Any:
    event.cancelled = (yield from do.judgement(me)).red


def _one_more(me: Seat, event: Event) -> None:
    event.amount += 1


def _plus_one(me: Seat, value: int) -> int:
    return value + 1


def _has_faction(me: Seat, event: Event) -> bool:
    return me.faction is not None


def _can_scout(me: Seat, event: Event) -> bool:
    return bool(me.faction and me.targets("scout"))


def _among_allies(me: Seat, event: Event) -> bool:
    other = event.target
    if other.faction and "/" in other.faction:  # only a fence-sitter needs the slow test
        return other in me.all_allies()
    return other.alive and me.is_ally(other)


def _weapon(name: str, chinese: str, reach: int, *skill: Any, **details: Any) -> CardKind:
    own = Skill(name, *skill, **details)
    return CardKind(name, "weapon", reach=reach, skills=(own,), chinese=chinese)


# fmt: off
_TRIDENT = Skill("trident", "hit", _trident, intent=-1,
                 when=lambda me, event: me.hand and _beside_target(me, event))

KINDS = (
    _weapon("crossbow", "诸葛连弩", 1, "slash_limit", lambda me, limit: math.inf),
    _weapon("twin_swords", "雌雄双股剑", 2, "aim", _twin_swords, when=_opposite_genders),
    _weapon("ice_sword", "寒冰剑", 2, "dealing", _ice_sword,
            when=lambda me, event: event.target.cards),
    _weapon("blue_steel", "青釭剑", 2, "slash", _pierce, passive=True),
    _weapon("six_swords", "吴六剑", 2, "others_range", _plus_one, when=_among_allies),
    _weapon("spear", "丈八蛇矛", 3, "as", converts=(Conversion("slash", count=2),)),
    _weapon("axe", "贯石斧", 3, "dodged", _axe,
            when=lambda me, event: len(_besides_weapon(me)) >= 2),
    CardKind("trident", "weapon", reach=3, skills=(_TRIDENT,), chinese="三尖两刃刀"),
    _weapon("fan", "朱雀羽扇", 4, "slash", _fan,
            when=lambda me, event: event.use.kind.name == "slash"),
    _weapon("kirin_bow", "麒麟弓", 5, "dealing", _kirin_bow,
            when=lambda me, event: _mounts(event.target)),
    CardKind("eight_trigrams", "armour", chinese="八卦阵", skills=(
        Skill("eight_trigrams", "need_dodge", _eight_trigrams),)),
    CardKind("shield", "armour", chinese="仁王盾", skills=(
        Skill("shield", "immune", true, when=lambda me, event: event.use
              and event.use.black and event.use.kind.counts_as == "slash"),)),
    CardKind("vine", "armour", chinese="藤甲", skills=(
        Skill("vine", "immune", true, when=lambda me, event: event.use
              and event.use.kind.name in ("slash", "barbarians", "volley")),
        Skill("vine_burns", "damage_taken", _plus_one,
              when=lambda me, event: event.element == "fire"))),
    CardKind("silver_lion", "armour", chinese="白银狮子", on_leaving=do.heal, skills=(
        Skill("silver_lion", "damage_taken", lambda me, amount: min(amount, 1)),)),
    CardKind("plus_mount", "plus_mount", chinese="+1坐骑", skills=(
        Skill("plus_mount", "distance_from", _plus_one),)),
    CardKind("minus_mount", "minus_mount", chinese="-1坐骑", skills=(
        Skill("minus_mount", "distance_to", lambda me, steps: steps - 1),)),
    CardKind("jade_seal", "treasure", chinese="玉玺", skills=(
        Skill("jade_seal", "only_big", true, when=_has_faction),
        Skill("jade_seal_draw", "draw", _one_more, passive=True, when=_has_faction),
        Skill("jade_seal_scout", "play_starts", lambda me, event: do.use_virtual(me, "scout"),
              passive=True, when=_can_scout))),
)
# fmt: on
