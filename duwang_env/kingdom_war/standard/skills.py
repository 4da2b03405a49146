"""The generals' skills (K49, K51). Each is named after its general."""

from collections.abc import Callable
from typing import Any

from duwang_env.kingdom_war import effects as do
from duwang_env.kingdom_war import formations
from duwang_env.kingdom_war.definitions import Card, Conversion, Effect, Flow, Skill
from duwang_env.kingdom_war.engine.generals import may_change_deputy
from duwang_env.kingdom_war.engine.slashes import lift_limit
from duwang_env.kingdom_war.engine.states import can_gain
from duwang_env.kingdom_war.engine.table import Seat

Event = Any  # a Moment, whose fields at these moments are never None
SKILLS: list[Skill] = []


def define(name: str, moment: str, effect: Any = None, **details: Any) -> Skill:
    SKILLS.append(Skill(name, moment, effect, **details))
    return SKILLS[-1]


def skill(moment: str, **details: Any) -> Callable[[Callable[[Seat, Event], Effect]], Skill]:
    return lambda effect: define(effect.__name__, moment, effect, **details)


def _draws(count: int) -> Callable[[Seat, Event], None]:
    return lambda me, event: do.draw(me, count)


def _converts(name: str, kind: str, fits: Callable[[Card], bool], **details: Any) -> None:
    define(name, "as", converts=(Conversion(kind, fits),), **details)


def _others(me: Seat, event: Event) -> list[Seat]:
    return me.others()


def _other_allies(me: Seat, event: Event) -> list[Seat]:
    return [each for each in me.allies() if each is not me]


def _has_source(me: Seat, event: Event) -> bool:
    return event.source in me.others()


def _is_lone(me: Seat, event: Event) -> bool:
    return formations.lone_soldier(me.table.seats) == me.index


def _in_cavalry(me: Seat, event: Event) -> bool:
    return me.index in formations.cavalry(me.table.seats)


def _queue(me: Seat, event: Event) -> list[Seat]:
    mine = [each for each in formations.queues(me.table.seats) if me.index in each]
    return [seat for seat in me.table.in_order if any(seat.index in each for each in mine)]


def _besiegers(seat: Seat) -> list[Seat]:
    seats = seat.table.seats
    found = (each.besiegers for each in formations.sieges(seats) if each.besieged == seat.index)
    return [seats[index] for index in next(found, ())]


def _besieges_target(me: Seat, event: Event) -> bool:
    return me in _besiegers(event.target)


def _each_draws(seats: list[Seat]) -> None:
    for seat in seats:
        do.draw(seat, 1)


def _swap(me: Seat, about: Skill) -> Flow[None]:
    partner = yield from do.choose_seat(me, do.swap_partners(me), about)
    do.swap_deputies(me, partner)
    _each_draws([each for each in me.table.in_order if each in (me, partner)])


# Wei


@skill("play", when=_others, intent=-1)
def cao_cao(me: Seat, event: Event) -> Flow[None]:
    target = yield from do.choose_seat(me, me.others(), cao_cao)
    yield from do.command(me, target, cao_cao, lambda: do.steal(me, target, cao_cao))


@skill("hurt", when=lambda me, event: _has_source(me, event) and event.source.cards)
def sima_yi(me: Seat, event: Event) -> Effect:
    return do.steal(me, event.source, sima_yi)


@skill("hurt", when=_has_source)
def xiahou_dun(me: Seat, event: Event) -> Effect:
    return do.damage(me, event.source) if do.judge(me).black else None


@skill("aim", when=lambda me, event: _besieges_target(me, event) and event.target.cards)
def zhang_liao(me: Seat, event: Event) -> Effect:
    return do.steal(me, event.target, zhang_liao)


@skill("play", when=lambda me, event: me.cards and me.others())
def xu_chu(me: Seat, event: Event) -> Flow[None]:
    yield from do.discard_some(me, 1, xu_chu)
    yield from do.use_virtual(me, "duel")


@skill("end")
def cao_ren(me: Seat, event: Event) -> None:
    do.draw(me, 3)
    do.flip(me)


@skill("play", once_a_game=True, intent=1)
def xun_you(me: Seat, event: Event) -> Flow[None]:
    ally = yield from do.choose_seat(me, me.allies(), xun_you)
    do.draw(ally, 2)
    yield from may_change_deputy(ally, xun_you)


define("guo_jia", "hurt", _draws(2))
define("cao_chun", "end", lambda me, event: _each_draws(me.all_allies()), when=_in_cavalry)
_converts("zhen_ji", "dodge", lambda card: card.black)

# Shu


@skill("play", when=lambda me, event: len(me.hand) >= 2 and me.others(), intent=1)
def liu_bei(me: Seat, event: Event) -> Flow[None]:
    other = yield from do.choose_seat(me, me.others(), liu_bei)
    do.hand_over(me, other, (yield from do.pick_cards(me, "give", me.hand, 2, liu_bei, other)))
    do.heal(me)


@skill("play", when=lambda me, event: me.cards and me.others())
def zhuge_liang(me: Seat, event: Event) -> Flow[None]:
    yield from do.discard_some(me, 1, zhuge_liang)
    do.exile((yield from do.choose_seat(me, me.others(), zhuge_liang)))


@skill("aim", when=_in_cavalry)
def ma_chao(me: Seat, event: Event) -> None:
    event.use.dodgeable = False


def _tricks(me: Seat, event: Event) -> list[Card]:
    return [card for card in me.hand if card.kind.category in ("trick", "delayed")]


@skill("play", when=_tricks)
def huang_yueying(me: Seat, event: Event) -> Flow[None]:
    yield from do.discard_some(me, 1, huang_yueying, _tricks(me, event))
    do.draw(me, 2)


@skill("hurt", when=_has_source)
def fa_zheng(me: Seat, event: Event) -> Effect:
    return do.command(me, event.source, fa_zheng, lambda: do.lose_hp(event.source))


@skill("end", when=_queue, only_as="deputy")
def jiang_wei(me: Seat, event: Event) -> None:
    _each_draws(_queue(me, event))


@skill("end", when=lambda me, event: do.swap_partners(me), intent=1)
def pang_tong(me: Seat, event: Event) -> Effect:
    return _swap(me, pang_tong)


_converts("guan_yu", "slash", lambda card: card.red)
define("zhang_fei", "slash_limit", lift_limit)
define(
    "zhao_yun",
    "as",
    converts=(
        Conversion("dodge", lambda card: card.kind.counts_as == "slash"),
        Conversion("slash", lambda card: card.kind.name == "dodge"),
    ),
)

# Wu


@skill("play", when=_other_allies, intent=1)
def sun_quan(me: Seat, event: Event) -> Flow[None]:
    ally = yield from do.choose_seat(me, _other_allies(me, event), sun_quan)
    yield from do.command(me, ally, sun_quan)


@skill("start", once_a_game=True)
def lu_meng(me: Seat, event: Event) -> Flow[None]:
    yield from do.change_deputy(me)
    do.draw(me, 2)


@skill("play")
def huang_gai(me: Seat, event: Event) -> Flow[None]:
    yield from do.lose_hp(me)
    do.draw(me, 3)


@skill("draw")
def zhou_yu(me: Seat, event: Event) -> None:
    event.amount += 1


@skill("hurt", when=lambda me, event: me is not me.table.owner)
def lu_xun(me: Seat, event: Event) -> None:
    do.draw(me, 1)
    do.exile(me)


@skill("hurt", when=lambda me, event: do.swap_partners(me), intent=1)
def lu_su(me: Seat, event: Event) -> Effect:
    return _swap(me, lu_su)


_converts("gan_ning", "dismantle", lambda card: card.black)
_converts("da_qiao", "indulgence", lambda card: card.suit == "D")
define("xu_sheng", "targeted", _draws(1), when=_queue)
define("sun_ce", "aim", _draws(1), only_as="main")

# Qun


@skill("start", when=lambda me, event: me.deputy.general, only_as="main")
def dong_zhuo(me: Seat, event: Event) -> None:
    do.remove_general(me, me.deputy)
    do.heal(me, 2)
    do.draw(me, 3)


@skill("play", when=_others, intent=-1)
def jia_xu(me: Seat, event: Event) -> Flow[None]:
    target = yield from do.choose_seat(me, me.others(), jia_xu)
    yield from do.command(me, target, jia_xu, lambda: do.draw(me, 2))


@skill("start", when=_others)
def zuo_ci(me: Seat, event: Event) -> Flow[None]:
    do.exile((yield from do.choose_seat(me, me.others(), zuo_ci)))


@skill("targeted", when=_has_source)
def zhang_jiao(me: Seat, event: Event) -> Effect:
    return do.damage(me, event.source, 2, "thunder") if do.judge(me).suit == "S" else None


@skill("hit", once_a_game=True, when=lambda me, e: e.target.present and e.target.deputy.general)
def zhang_ren(me: Seat, event: Event) -> None:
    do.remove_general(event.target, event.target.deputy)


_converts("hua_tuo", "peach", lambda card: card.red, when=lambda me, _: me is not me.table.owner)
define("lu_bu", "slash_damage", lambda me, amount: amount + 1, when=_is_lone)
define("diao_chan", "end", _draws(1))
define("yuan_shao", "as", converts=(Conversion("volley", count=2, same_suit=True),))
define("ma_teng", "distance_to", lambda me, steps: steps - 1)

# Two kingdoms


@skill("hurt")
def meng_da(me: Seat, event: Event) -> Flow[None]:
    do.draw(me, 1)
    yield from may_change_deputy(me, meng_da)


@skill("start", when=lambda me, event: _besiegers(me))
def xiahou_ba(me: Seat, event: Event) -> Effect:
    return do.use_virtual(me, "slash", _besiegers(me))


@skill("hurt", when=lambda me, event: can_gain(me, "yin_yang"))
def liu_qi(me: Seat, event: Event) -> None:
    do.gain_marker(me, "yin_yang")


@skill("play", when=lambda me, event: len(me.cards) >= 2, intent=1)
def shi_xie(me: Seat, event: Event) -> Flow[None]:
    yield from do.discard_some(me, 2, shi_xie)
    do.gain_marker((yield from do.choose_seat(me, me.allies(), shi_xie)), "pair")


@skill("end", intent=1)
def su_fei(me: Seat, event: Event) -> Flow[None]:
    do.draw((yield from do.choose_seat(me, me.allies(), su_fei)), 1)


define("tang_zi", "slash_damage", lambda me, amount: amount + 1, when=_besieges_target)

# Careerists


@skill("end", when=lambda me, event: len(me.hand) < me.max_hp)
def zhong_hui(me: Seat, event: Event) -> None:
    do.draw(me, me.max_hp - len(me.hand))


@skill("draw", when=_is_lone)
def sima_zhao(me: Seat, event: Event) -> None:
    event.amount += 2


def _recruitable(me: Seat, event: Event) -> list[Seat]:
    if not event.was_lone or len(me.table.in_order) < 3 or _is_lone(me, event):
        return []
    return [each for each in me.others() if event.target.is_ally(each)]


@skill("death", once_a_game=True, when=_recruitable, intent=1)
def recruit(me: Seat, event: Event) -> Flow[None]:
    invited = yield from do.choose_seat(me, _recruitable(me, event), recruit)
    joins = yield from do.agrees(invited, "join", recruit, me, invited)
    me.table.note("join" if joins else "decline", invited, [me])
    if joins:
        invited.faction = me.faction
