"""Seven generals of the official Kingdom War expansions, written on the public interface alone.

What each does, its HP and its companions were checked against the skill texts of two open-source
versions of the game: Mogara/QSanguosha-For-Hegemony and lysair/hegemony, on GitHub. Where
editions differ, Xu Sheng's skill answers only a Slash on an ally, Li Dian arranges the pile and
then draws as usual, and Jiang Wei's Yizhi counts a hidden main's Guanxing.
"""

from duwang_env.kingdom_war_v0 import CardKind, Content, Conversion, Skill, effects, skill

CLASSIC = Content.classic()


# Deng Ai


@skill("distance_to")
def _fields_bring_near(me, steps):
    return steps - len(me.pile("fields"))


@skill(
    "lost",
    when=lambda me, event: not me.in_turn,
    piles={"fields": "田"},
    also=(_fields_bring_near,),
    chinese="屯田",
)
def tuntian(me, event):
    card = yield from effects.judgement(me, keep=True)
    if card.suit != "H" and (yield from effects.agrees(me, "skill")):
        effects.put_aside(me, "fields", [card])


jixi = Skill(
    "jixi",
    "as",
    converts=(Conversion("snatch", pile="fields"),),
    only_as="main",
    hp=-1,
    chinese="急袭",
)


def _to_an_ally(me, event):
    return event.seat in me.allies()


@skill(
    "hurt",
    whose="anyone",
    when=lambda me, event: _to_an_ally(me, event) and me.pile("fields"),
    only_as="deputy",
    chinese="资粮",
)
def ziliang(me, event):
    cards = yield from effects.pick_cards(me, "give", me.pile("fields"), 1, target=event.seat)
    effects.hand_over(me, event.seat, cards)


# Jiang Wei


def _can_reach_me(me, event):
    return [each for each in me.others() if me in each.in_range()]


@skill("play", when=_can_reach_me, intent=-1, chinese="挑衅")
def tiaoxin(me, event):
    other = yield from effects.choose_seat(me, _can_reach_me(me, event))
    if not (yield from effects.ask_to_use(other, "slash", [me], source=me)):
        yield from effects.strip(me, other)


def _main_gazes(me):
    return me.main.general and any(each.name == "guanxing" for each in me.main.general.skills)


@skill("start", chinese="观星")
def guanxing(me, event):
    """Zhuge Liang's, which Yizhi strengthens."""
    yield from effects.arrange(me, 5 if me.has_skill("yizhi") else min(len(me.living()), 5))


@skill("start", when=lambda me, _: not _main_gazes(me), only_as="deputy", hp=-1, chinese="遗志")
def yizhi(me, event):
    yield from effects.arrange(me, min(len(me.living()), 5))


tianfu = Skill(
    "tianfu",
    "as",
    converts=(Conversion("nullify", lambda card: card.black),),
    when=lambda me, event: any(each.in_turn for each in me.queue()),
    only_as="main",
    chinese="天覆",
)


# Jiang Wan and Fei Yi


def _was_peaceful(me, event):
    dealt = (each.kind == "damage" and me.index in each.targets for each in me.events())
    return event.phase == "discard" and not any(dealt)


@skill("before_phase", when=_was_peaceful, chinese="生息")
def shengxi(me, event):
    effects.draw(me, 2)


@skill(
    "emptied",
    whose="anyone",
    when=lambda me, event: _to_an_ally(me, event) and not event.seat.in_turn,
    chinese="守成",
)
def shoucheng(me, event):
    effects.draw(event.seat, 1)


# Xu Sheng


@skill("targeted", whose="anyone", when=_to_an_ally, chinese="疑城")
def yicheng(me, event):
    effects.draw(event.seat, 1)
    yield from effects.discard_some(event.seat, 1)


# Li Dian


@skill("draw", chinese="恂恂")
def xunxun(me, event):
    yield from effects.arrange(me, 4, least=2, most=2)


def _other_party(me, event):
    other = event.source if event.target is me else event.target
    return other if other in me.others() else None


def _make_peace(me, event):
    for point in range(event.amount):
        if point and not (yield from effects.agrees(me, "skill")):
            break
        for each in me.everyone():
            if each is me or each is _other_party(me, event):
                effects.draw(each, 1)


wangxi = Skill(
    "wangxi",
    "dealt",
    _make_peace,
    when=_other_party,
    also=(Skill("wangxi_hurt", "hurt", _make_peace, when=_other_party),),
    chinese="忘隙",
)


# Xun You

TRICKS = tuple(
    name for name, kind in CLASSIC.kinds.items() if kind.category == "trick" and kind.effect
)


def _plans(me, event=None):
    """The tricks that need no more targets than it has hand cards."""
    needed = {name: len(me.targets(name)) for name in TRICKS}
    needed = {name: min(n, 1) if me.kind(name).picks else n for name, n in needed.items()}
    return [name for name in TRICKS if 0 < needed[name] <= len(me.hand)]


@skill("play", when=_plans, choices=TRICKS, marks={"changed": "已变更"}, chinese="奇策")
def qice(me, event):
    trick = yield from effects.choose(me, _plans(me))
    among = None
    if me.kind(trick).picks > len(me.hand):  # one card makes an Iron Chain for one seat
        among = [(yield from effects.choose_seat(me, me.targets(trick)))]
    yield from effects.use_as(me, trick, me.hand, among)
    if me.present and not me.marks["changed"] and (yield from effects.agrees(me, "change_deputy")):
        effects.mark(me, "changed", lasting=True)
        yield from effects.change_deputy(me)


@skill("hurt", chinese="智愚")
def zhiyu(me, event):
    effects.draw(me, 1)
    effects.show(me, me.hand)
    if event.source and len({me.read(card).red for card in me.hand}) == 1:
        yield from effects.discard_some(event.source, 1, among=event.source.hand)


# Fa Zheng


def _is_given_a_peach(me, event):
    return event.use.kind.counts_as == "peach" and me in event.use.targets


@skill("used", whose="others", passive=True, when=_is_given_a_peach)
def _gratitude(me, event):
    effects.draw(event.seat, 1)


@skill(
    "hurt",
    passive=True,
    when=lambda me, event: event.source in me.others(),
    also=(_gratitude,),
    chinese="恩怨",
)
def enyuan(me, event):
    source = event.source
    card = yield from effects.ask(source, "give", ["pass", *source.hand], target=me)
    if card == "pass":
        yield from effects.lose_hp(source)
    else:
        effects.hand_over(source, me, [card])


TIGERS = ("wusheng", "paoxiao", "longdan", "tieqi", "liegong", "kuanggu")


def _unclaimed(me):
    return [name for name in TIGERS if not any(each.has_skill(name) for each in me.living())]


def _can_be_dazzled(me, event):
    ally = event.seat
    return me.is_ally(ally) and ally.hand and len(ally.cards) > 1 and _unclaimed(me)


@skill(
    "play",
    whose="others",
    when=_can_be_dazzled,
    choices=TIGERS,
    grants=TIGERS,
    intent=1,
    chinese="眩惑",
)
def xuanhuo(me, event):
    ally = event.seat
    given = yield from effects.pick_cards(ally, "give", ally.hand, 1, target=me)
    effects.hand_over(ally, me, given)
    yield from effects.discard_some(ally, 1)
    effects.grant_skill(ally, (yield from effects.choose(ally, _unclaimed(me))))


CHARIOT = CardKind(
    "chariot",
    "plus_mount",
    also_fills=("minus_mount",),
    skills=(
        Skill("chariot_flees", "distance_from", lambda me, steps: steps + 1),
        Skill("chariot_chases", "distance_to", lambda me, steps: steps - 1),
    ),
)


def _general(chinese, faction, hp, skills, *companions):
    row = {"chinese": chinese, "factions": [faction], "hp": hp, "companions": list(companions)}
    return row | {"skills": [each.name for each in skills]}


SEVEN = {
    "deng_ai": _general("邓艾", "wei", 4, [tuntian, jixi, ziliang]),
    "jiang_wei": _general("姜维", "shu", 4, [tiaoxin, yizhi, tianfu], "zhuge_liang"),
    "jiang_wan_fei_yi": _general("蒋琬费祎", "shu", 3, [shengxi, shoucheng], "zhuge_liang"),
    "xu_sheng": _general("徐盛", "wu", 4, [yicheng], "ding_feng"),
    "li_dian": _general("李典", "wei", 3, [xunxun, wangxi], "yue_jin"),
    "xun_you": _general("荀攸", "wei", 3, [qice, zhiyu], "xun_yu"),
    "fa_zheng": _general("法正", "shu", 3, [enyuan, xuanhuo], "liu_bei"),
}
content = CLASSIC.extended(
    {"generals": SEVEN, "deck": {"chariot": "HK"}},
    skills=[
        *(tuntian, jixi, ziliang, tiaoxin, guanxing, yizhi, tianfu, shengxi, shoucheng),
        *(yicheng, xunxun, wangxi, qice, zhiyu, enyuan, xuanhuo),
    ],
    kinds=[CHARIOT],
)
