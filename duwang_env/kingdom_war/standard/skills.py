"""The generals' skills (K49, K51). Each is named after its general."""

import math
from collections.abc import Callable
from typing import Any

from duwang_env.kingdom_war.standard.common import (
    Event,
    has_source,
    is_black,
    is_red,
    is_trick,
    other_allies,
    others,
)
from duwang_env.kingdom_war_v0 import Card, Conversion, Seat, Skill
from duwang_env.kingdom_war_v0 import effects as do

SKILLS: list[Skill] = []


def define(name: str, moment: str, effect: Any = None, **details: Any) -> Skill:
    SKILLS.append(Skill(name, moment, effect, **details))
    return SKILLS[-1]


def skill(moment: str, **details: Any) -> Callable[[Callable[[Seat, Event], Any]], Skill]:
    return lambda effect: define(effect.__name__, moment, effect, **details)


def _draws(count: int) -> Callable[[Seat, Event], None]:
    return lambda me, event: do.draw(me, count)


def _converts(name: str, kind: str, fits: Callable[[Card], bool], **details: Any) -> None:
    define(name, "as", converts=(Conversion(kind, fits),), **details)


def _is_lone(me: Seat, event: Event) -> bool:
    return me.is_lone()


def _in_cavalry(me: Seat, event: Event) -> bool:
    return me.in_cavalry()


def _queue(me: Seat, event: Event) -> list[Seat]:
    return me.queue()


def _besieges_target(me: Seat, event: Event) -> bool:
    return me in event.target.besiegers()


def _may_change_deputy(seat: Seat) -> Any:
    if seat.present and (yield from do.agrees(seat, "change_deputy")):
        yield from do.change_deputy(seat)


def _each_draws(seats: list[Seat]) -> None:
    for seat in seats:
        do.draw(seat, 1)


def _swap(me: Seat, event: Event) -> Any:
    partner = yield from do.choose_seat(me, do.swap_partners(me))
    do.swap_deputies(me, partner)
    _each_draws([each for each in me.everyone() if each in (me, partner)])


# Wei


@skill("play", when=others, intent=-1)
def cao_cao(me: Seat, event: Event) -> Any:
    target = yield from do.choose_seat(me, me.others())
    yield from do.command(me, target, refusal=lambda: do.steal(me, target))


@skill("hurt", when=lambda me, event: has_source(me, event) and event.source.cards)
def sima_yi(me: Seat, event: Event) -> Any:
    return do.steal(me, event.source)


@skill("hurt", when=has_source)
def xiahou_dun(me: Seat, event: Event) -> Any:
    if (yield from do.judgement(me)).black:
        yield from do.damage(me, event.source)


@skill("aim", when=lambda me, event: _besieges_target(me, event) and event.target.cards)
def zhang_liao(me: Seat, event: Event) -> Any:
    return do.steal(me, event.target)


@skill("play", when=lambda me, event: me.cards and me.others())
def xu_chu(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 1)
    yield from do.use_virtual(me, "duel")


@skill("end")
def cao_ren(me: Seat, event: Event) -> None:
    do.draw(me, 3)
    do.flip(me)


@skill("play", once_a_game=True, intent=1)
def xun_you(me: Seat, event: Event) -> Any:
    ally = yield from do.choose_seat(me, me.allies())
    do.draw(ally, 2)
    yield from _may_change_deputy(ally)


define("guo_jia", "hurt", _draws(2))
define("cao_chun", "end", lambda me, event: _each_draws(me.all_allies()), when=_in_cavalry)
_converts("zhen_ji", "dodge", is_black)

# Shu


@skill("play", when=lambda me, event: len(me.hand) >= 2 and me.others(), intent=1)
def liu_bei(me: Seat, event: Event) -> Any:
    other = yield from do.choose_seat(me, me.others())
    do.hand_over(me, other, (yield from do.pick_cards(me, "give", me.hand, 2, target=other)))
    do.heal(me)


@skill("play", when=lambda me, event: me.cards and me.others())
def zhuge_liang(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 1)
    do.exile((yield from do.choose_seat(me, me.others())))


@skill("aim", when=_in_cavalry)
def ma_chao(me: Seat, event: Event) -> None:
    event.use.dodgeable = False


def _tricks(me: Seat, event: Event) -> list[Card]:
    return [card for card in me.hand if is_trick(card)]


@skill("play", when=_tricks)
def huang_yueying(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 1, among=_tricks(me, event))
    do.draw(me, 2)


@skill("hurt", when=has_source)
def fa_zheng(me: Seat, event: Event) -> Any:
    return do.command(me, event.source, refusal=lambda: do.lose_hp(event.source))


@skill("end", when=_queue, only_as="deputy")
def jiang_wei(me: Seat, event: Event) -> None:
    _each_draws(_queue(me, event))


define("pang_tong", "end", _swap, when=lambda me, event: do.swap_partners(me), intent=1)
_converts("guan_yu", "slash", is_red)
define("zhang_fei", "slash_limit", lambda me, limit: math.inf)
define(
    "zhao_yun",
    "as",
    converts=(
        Conversion("dodge", lambda card: card.kind.counts_as == "slash"),
        Conversion("slash", lambda card: card.kind.name == "dodge"),
    ),
)

# Wu


@skill("play", when=other_allies, intent=1)
def sun_quan(me: Seat, event: Event) -> Any:
    ally = yield from do.choose_seat(me, other_allies(me, event))
    yield from do.command(me, ally)


@skill("start", once_a_game=True)
def lu_meng(me: Seat, event: Event) -> Any:
    yield from do.change_deputy(me)
    do.draw(me, 2)


@skill("play")
def huang_gai(me: Seat, event: Event) -> Any:
    yield from do.lose_hp(me)
    do.draw(me, 3)


@skill("draw")
def zhou_yu(me: Seat, event: Event) -> None:
    event.amount += 1


@skill("hurt", when=lambda me, event: not me.in_turn)
def lu_xun(me: Seat, event: Event) -> None:
    do.draw(me, 1)
    do.exile(me)


define("lu_su", "hurt", _swap, when=lambda me, event: do.swap_partners(me), intent=1)
_converts("gan_ning", "dismantle", is_black)
_converts("da_qiao", "indulgence", lambda card: card.suit == "D")
define("xu_sheng", "targeted", _draws(1), when=_queue)
define("sun_ce", "aim", _draws(1), only_as="main")

# Qun


@skill("start", when=lambda me, event: me.deputy.general, only_as="main")
def dong_zhuo(me: Seat, event: Event) -> None:
    do.remove_general(me, me.deputy)
    do.heal(me, 2)
    do.draw(me, 3)


@skill("play", when=others, intent=-1)
def jia_xu(me: Seat, event: Event) -> Any:
    target = yield from do.choose_seat(me, me.others())
    yield from do.command(me, target, refusal=lambda: do.draw(me, 2))


@skill("start", when=others)
def zuo_ci(me: Seat, event: Event) -> Any:
    do.exile((yield from do.choose_seat(me, me.others())))


@skill("targeted", when=has_source)
def zhang_jiao(me: Seat, event: Event) -> Any:
    if (yield from do.judgement(me)).suit == "S":
        yield from do.damage(me, event.source, 2, "thunder")


@skill("hit", once_a_game=True, when=lambda me, e: e.target.present and e.target.deputy.general)
def zhang_ren(me: Seat, event: Event) -> None:
    do.remove_general(event.target, event.target.deputy)


_converts("hua_tuo", "peach", is_red, when=lambda me, _: not me.in_turn)
define("lu_bu", "slash_damage", lambda me, amount: amount + 1, when=_is_lone)
define("diao_chan", "end", _draws(1))
define("yuan_shao", "as", converts=(Conversion("volley", count=2, same_suit=True),))
define("ma_teng", "distance_to", lambda me, steps: steps - 1)

# Two kingdoms


@skill("hurt")
def meng_da(me: Seat, event: Event) -> Any:
    do.draw(me, 1)
    yield from _may_change_deputy(me)


@skill("start", when=lambda me, event: me.besiegers())
def xiahou_ba(me: Seat, event: Event) -> Any:
    return do.use_virtual(me, "slash", me.besiegers())


@skill("hurt", when=lambda me, event: me.can_gain("yin_yang"))
def liu_qi(me: Seat, event: Event) -> None:
    do.gain_marker(me, "yin_yang")


@skill("play", when=lambda me, event: len(me.cards) >= 2, intent=1)
def shi_xie(me: Seat, event: Event) -> Any:
    yield from do.discard_some(me, 2)
    do.gain_marker((yield from do.choose_seat(me, me.allies())), "pair")


@skill("end", intent=1)
def su_fei(me: Seat, event: Event) -> Any:
    do.draw((yield from do.choose_seat(me, me.allies())), 1)


define("tang_zi", "slash_damage", lambda me, amount: amount + 1, when=_besieges_target)

# Careerists


@skill("end", when=lambda me, event: len(me.hand) < me.max_hp)
def zhong_hui(me: Seat, event: Event) -> None:
    do.draw(me, me.max_hp - len(me.hand))


@skill("draw", when=_is_lone)
def sima_zhao(me: Seat, event: Event) -> None:
    event.amount += 2


def _recruitable(me: Seat, event: Event) -> list[Seat]:
    if not event.was_lone or len(me.living()) < 3 or _is_lone(me, event):
        return []
    return [each for each in me.others() if event.target.is_ally(each)]


@skill("death", once_a_game=True, when=_recruitable, intent=1)
def recruit(me: Seat, event: Event) -> Any:
    yield from do.invite(me, (yield from do.choose_seat(me, _recruitable(me, event))))
