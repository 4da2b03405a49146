"""When and how the heuristic uses the classic roster's skills. One not named is always used."""

import functools
from collections.abc import Callable
from typing import Any

from duwang_agents.kingdom_war.card_values import card_value, kind_value, spare_cards
from duwang_agents.kingdom_war.observation import DecodedView
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Skill
from duwang_env.kingdom_war.options import RANKS

View = DecodedView
_SURE_POINTS = 9  # a 10 or better
# Whether a judged card suits the seat that judges, by the skill that it judges for.
LUCKY: dict[str, Callable[[Card], bool]] = {
    **dict.fromkeys(("eight_trigrams", "bazhen", "tieqi", "beige"), lambda card: card.red),
    "luoshen": lambda card: card.black,
    "ganglie": lambda card: card.suit != "H",
    "leiji": lambda card: card.suit != "S",
}


def _hp(view: View, seat: int = 0) -> float:
    return view.seats["hp"][seat]


def _wounds(view: View, seat: int = 0) -> float:
    return view.seats["max_hp"][seat] - _hp(view, seat)


def _held(view: View, seat: int) -> float:
    return view.seats["hand_size"][seat]


def _surplus(view: View) -> float:
    return len(view.hand) - _hp(view)


def _hostile(view: View, role: str = "is_target") -> bool:
    return view.trust_in(role) < 0


def _armed_enemies(view: View) -> list[int]:
    return [seat for seat in view.enemies if _held(view, seat)]


def _near_enemies(view: View) -> list[int]:
    return [seat for seat in view.enemies if view.seats["in_my_range"][seat]]


def _delayed(view: View, seat: int) -> list[CardKind]:
    return [kind for kind in view.on_table(seat) if kind.category == "delayed"]


def _holds(view: View, *kinds: str) -> int:
    return sum(card.kind.counts_as in kinds for card in view.hand)


def _can_win_points(view: View) -> bool:
    high = any(RANKS.index(card.rank) >= _SURE_POINTS for card in view.hand)
    return high and bool(_armed_enemies(view))


def _men(view: View, seats: list[int]) -> list[int]:
    return [seat for seat in seats if view.flag(seat, "male")]


def _suits_us(card: Card, view: View) -> bool | None:
    """Whether we want this card to be the judgement; None if we cannot tell what it is for."""
    judged = view.seat_marked("is_target") or 0
    cause = next((each.name for each in view.chosen if isinstance(each, Skill)), None)
    if cause in LUCKY:
        return LUCKY[cause](card) == (view.trust[judged] > 0)
    if cause is None and (waiting := _delayed(view, judged)):
        return waiting[-1].strikes(card) != (view.trust[judged] > 0)
    return None


def _retries(view: View, cards: list[Card]) -> bool:
    judged = next(each for each in view.chosen if isinstance(each, Card))
    return _suits_us(judged, view) is False and any(_suits_us(card, view) for card in cards)


def _qiaobian(view: View) -> object:
    wanted = {
        "judge": any(not kind.travels for kind in _delayed(view, 0)),
        "draw": spare_cards(view) and len(_armed_enemies(view)) > 1,
        "discard": _surplus(view) > 1,
    }
    return wanted.get(view.phase)


def _shensu(view: View) -> object:
    last_blow = any(_hp(view, seat) == 1 and _held(view, seat) < 2 for seat in view.enemies)
    return last_blow or (view.phase == "judge" and _delayed(view, 0) and view.enemies)


def _fangquan(view: View) -> object:
    return view.friends and view.hand and (view.phase != "play" or _surplus(view) <= 1)


def _lends(view: View) -> object:
    """Half of a hand of more than 5 goes to a seat with the fewest cards."""
    fewest = min(_held(view, seat) for seat in view.living[1:])
    return len(view.hand) < 2 or any(_held(view, seat) == fewest for seat in view.friends)


def _dimeng(view: View) -> object:
    gaps = [_held(view, enemy) - _held(view, f) for enemy in view.enemies for f in view.friends]
    return gaps and 1 < max(gaps) <= len(view.hand)


# Whether to use a skill: as a trigger that is offered, or as an action.
WANTED: dict[str, Callable[[View], object]] = {
    "fankui": lambda view: view.trust_in("is_source") <= 0,
    "guicai": lambda view: _retries(view, view.hand),
    "ganglie": lambda view: view.trust_in("is_source") <= 0,
    "tuxi": lambda view: len(_armed_enemies(view)) > 1,
    "luoyi": lambda view: _holds(view, "duel") or (_holds(view, "slash") and _near_enemies(view)),
    "shensu": _shensu,
    "qiaobian": _qiaobian,
    "jushou": lambda view: _hp(view) < 2 and len(view.hand) < 2,
    "qiangxi": lambda view: any(_hp(view, seat) < _hp(view) > 1 for seat in _near_enemies(view)),
    "quhu": lambda view: (
        _can_win_points(view) and any(_hp(view, seat) > _hp(view) for seat in _armed_enemies(view))
    ),
    "jieming": lambda view: any(
        _held(view, seat) < view.seats["max_hp"][seat] for seat in (0, *view.friends)
    ),
    "fangzhu": lambda view: view.enemies,
    "xiaoguo": lambda view: (
        _hostile(view) and any(card.kind.category == "basic" for card in spare_cards(view))
    ),
    "rende": lambda view: view.friends and _surplus(view) > 0,
    "tieqi": _hostile,
    "liegong": _hostile,
    "lianhuan": lambda view: any(card.suit == "C" for card in spare_cards(view)),
    "fangquan": _fangquan,
    "zaiqi": lambda view: _wounds(view) > 1,
    "lieren": lambda view: _hostile(view) and _can_win_points(view),
    "shenzhi": lambda view: _wounds(view) and _hp(view) <= len(view.hand) <= 2,
    "zhiheng": spare_cards,
    "kurou": lambda view: _hp(view) > 2 and _surplus(view) < 0,
    "fanjian": lambda view: view.enemies and not _holds(view, "peach"),
    "liuli": lambda view: set(_near_enemies(view)) - {view.seat_marked("is_source")},
    "duoshi": lambda view: _surplus(view) > 0 and any(card.red for card in spare_cards(view)),
    "jieyin": lambda view: (
        (_wounds(view) or _surplus(view) > 1)
        and any(_wounds(view, seat) for seat in _men(view, view.friends))
    ),
    "yinghun": lambda view: view.friends or _wounds(view) > 1,
    "tianxiang": lambda view: view.enemies,
    "tianyi": lambda view: (
        view.mark("tianyi_won") or (_holds(view, "slash") and _can_win_points(view))
    ),
    "haoshi": _lends,
    "dimeng": _dimeng,
    "zhijian": lambda view: any(
        card.kind.category not in [kind.category for kind in view.on_table(seat)]
        for card in view.hand
        for seat in view.friends
        if card.kind.category in SLOTS
    ),
    "duanbing": lambda view: any(
        view.seats["distance"][seat] == 1 and not view.flag(seat, "aimed_at")
        for seat in view.enemies
    ),
    "fenxun": lambda view: (
        _holds(view, "slash") and len(view.hand) > 1 and view.enemies and not _near_enemies(view)
    ),
    "qingnang": lambda view: any(_wounds(view, seat) for seat in (0, *view.friends)),
    "lijian": lambda view: len(_men(view, view.enemies)) > 1,
    "shuangxiong": lambda view: view.enemies and len(spare_cards(view)) > (view.phase == "draw"),
    "luanwu": lambda view: len(view.enemies) > len(view.friends) + 1,
    "mengjin": _hostile,
    "leiji": lambda view: view.enemies,
    "guidao": lambda view: _retries(view, [card for card in view.hand if card.black]),
    "beige": lambda view: view.trust_in("is_target") > 0.5 and spare_cards(view),
    "xiongyi": lambda view: view.friends or _hp(view) < 3,
    "lirang": lambda view: view.friends,
    "shuangren": _can_win_points,
    "sijian": _armed_enemies,
    "kuangfu": _hostile,
    "qingcheng": lambda view: (
        any(card.kind.category in SLOTS for card in view.hand)
        and _surplus(view) > 0
        and any(view.seats["deputy_revealed"][s] for s in view.enemies)
    ),
}
# These come before the cards that they help, and every other action after.
EARLY = ("tianyi", "fenxun", "kurou", "xiongyi", "lijian", "qingnang", "lianhuan")


def _pays(option: Any, view: View) -> float:
    """The cheapest card, if one is worth less than what it prevents."""
    return -8 if option == "pass" else -card_value(option, view)


def _retrial(card: Card, view: View) -> float:
    return 20 * bool(_suits_us(card, view)) - card_value(card, view)


def _arranges(option: Any, view: View) -> float:
    """First a card that spares us our delayed trick, then the best two, to draw."""
    waiting, placed = _delayed(view, 0), len(view.chosen)
    if option == "pass":
        return 3 if placed < len(waiting) + 2 else 99
    if placed < len(waiting):
        return 0 if waiting[-1 - placed].strikes(option) else 20 - kind_value(option.kind)
    return kind_value(option.kind)


def _while(wanted: Callable[[View], object]) -> Callable[[Any, View], float]:
    """Go on picking the cheapest card for as long as more are wanted."""
    return lambda option, view: (
        (-99 if wanted(view) else 99) if option == "pass" else -card_value(option, view)
    )


def _friend_by(need: Callable[[View, int], float]) -> Callable[[Any, View], float]:
    return lambda seat, view: 0 if seat == "pass" else 10 * view.trust[seat] + need(view, seat)


# How to score the options of a skill's own questions, where the usual way would not do.
SCORERS: dict[tuple[str, str], Callable[[Any, View], float]] = {
    ("guicai", "pay"): _retrial,
    ("guidao", "pay"): _retrial,
    ("xiaoguo", "pay"): _pays,
    ("xiangle", "pay"): _pays,
    ("qiangxi", "pay"): _pays,
    ("guanxing", "harvest"): _arranges,
    ("rende", "give"): _while(lambda view: len(view.chosen) < _surplus(view)),
    ("zhiheng", "discard"): _while(lambda view: set(spare_cards(view)) - set(view.chosen)),
    ("ganglie", "obey"): lambda word, view: (
        (word == "discard_two") == (_hp(view) <= len(view.hand))
    ),
    ("yinghun", "obey"): lambda word, view: (word == "draw_many") == bool(view.friends),
    ("jieming", "target"): _friend_by(lambda view, seat: -_held(view, seat)),
    ("dimeng", "target"): _friend_by(lambda view, seat: -_held(view, seat)),
    ("dimeng", "victim"): lambda seat, view: _held(view, seat) - 10 * view.trust[seat],
    ("luanwu", "slash"): lambda option, view: option != "pass",
}


@functools.lru_cache(maxsize=16)
def _can_cancel(content: Content) -> bool:
    return any(skill.name in ("kongcheng", "qianxun", "weimu") for skill in content.skills)


def cancels(view: View, seat: int, kind: CardKind, black: bool = False) -> bool:
    """Whether a revealed skill of `seat` would drop it as a target of this kind of card."""
    if not _can_cancel(view.content):
        return False
    places = (place for place in ("main", "deputy") if view.seats[f"{place}_revealed"][seat])
    skills = {skill.name for place in places for skill in view.skills(seat, place)}
    name, trick = kind.counts_as, kind.category in ("trick", "delayed")
    return (
        ("kongcheng" in skills and name in ("slash", "duel") and not _held(view, seat))
        or ("qianxun" in skills and name in ("snatch", "indulgence"))
        or ("weimu" in skills and trick and black)
    )
