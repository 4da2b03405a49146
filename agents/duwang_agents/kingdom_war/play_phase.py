"""The heuristic's Play phase. An action scores above 0 if it is worth taking, the best first."""

from typing import Any

from duwang_agents.kingdom_war import classic
from duwang_agents.kingdom_war.card_values import card_value, command_gain, spare_cards
from duwang_agents.kingdom_war.observation import DecodedView
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Skill

_FIXED_SCORES = {"windfall": 95, "rest": 70, "distant_friend": 90, "harvest": 20}


def _holds(view: DecodedView, name: str) -> int:
    return sum(card.kind.counts_as == name for card in view.hand)


def _can_slash(view: DecodedView) -> bool:
    skills = [skill for kind in view.on_table(0) for skill in kind.skills]
    skills += [skill for general in view.generals(0) for skill in general.skills]
    unlimited = any(skill.moment == "slash_limit" for skill in skills)
    if view.mark("tianyi_won"):  # any Slash that is legal then reaches every seat
        return bool(view.enemies)
    near = (seat for seat in view.enemies if view.seats["in_my_range"][seat])
    in_range = any(not classic.cancels(view, seat, view.content.kinds["slash"]) for seat in near)
    return in_range and (unlimited or not view.seats["slashes"][0])


def _equipment(kind: CardKind, view: DecodedView) -> float:
    worn = next((each for each in view.on_table(0) if kind._shares_slot(each)), None)
    return 88 if worn is None or kind.reach > worn.reach else -1


def _area_effect(kind: CardKind, view: DecodedView) -> float:
    """The net gain from a card that affects every seat."""
    seats = view.seats
    if kind.intent > 0:
        return sum(
            view.trust[seat] for seat in view.living if seats["hp"][seat] < seats["max_hp"][seat]
        )
    return sum(-view.trust[seat] * (1 + (seats["hp"][seat] == 1)) for seat in view.living[1:])


def kind_score(kind: CardKind, view: DecodedView) -> float:
    name, seats, enemies = kind.counts_as, view.seats, view.enemies
    if kind.category in SLOTS:
        return _equipment(kind, view)
    if name in _FIXED_SCORES:
        return _FIXED_SCORES[name]
    if kind.effect is None or kind.recast or name == "lightning":
        return -1
    if name == "peach":
        return 80 if seats["hp"][0] < seats["max_hp"][0] else -1
    if name in ("slash", "wine"):
        drinks = _holds(view, "slash") and not view.flag(0, "had_wine") and seats["hp"][0] > 1
        return (40 if name == "slash" else 41 if drinks else -1) if _can_slash(view) else -1
    if not kind.picks:
        return 55 if _area_effect(kind, view) > 0 else -1
    enemies = [seat for seat in enemies if not classic.cancels(view, seat, kind)]
    if name in ("snatch", "shortage"):
        enemies = [seat for seat in enemies if seats["distance"][seat] == 1]
    if name in ("snatch", "dismantle", "fire_attack"):
        enemies = [seat for seat in enemies if seats["hand_size"][seat]]
    if name == "borrowed_blade":
        enemies = [s for s in enemies if any(k.category == "weapon" for k in view.on_table(s))]
    if kind.category == "delayed":
        enemies = [seat for seat in enemies if kind not in view.on_table(seat)]
    return (50 if name == "duel" else 60) if enemies or kind.intent >= 0 else -1


def _skill_score(skill: Skill, view: DecodedView, kinds: dict[str, CardKind]) -> float:
    spare = spare_cards(view)
    hp, surplus = view.seats["hp"][0], len(view.hand) - view.seats["hp"][0]
    if wanted := classic.WANTED.get(skill.name):
        return (75 if skill.name in classic.EARLY else 30) if wanted(view) else -1
    if skill.converts:
        return max(
            kind_score(kinds[each.kind], view) - 5
            if sum(map(each.fits, spare)) >= each.count
            or (surplus >= each.count and (any(map(each.fits, view.hand)) or not each.equipment))
            else -1
            for each in skill.converts
        )
    worthwhile = {
        "huang_gai": hp > 2,
        "liu_bei": (view.friends and surplus > 0)
        or (hp < view.seats["max_hp"][0] and len(spare) > 1),
        "zhuge_liang": False,  # an exiled enemy cannot be hurt
        "sun_quan": any(command_gain(card, view) > 0 for card in view.hand),
        "xu_chu": spare and view.enemies,
        "shi_xie": len(spare) > 1,
        "huang_yueying": any(card.kind.category != "basic" for card in spare),
    }
    return 30 if worthwhile.get(skill.name, skill.intent >= 0 or view.enemies) else -1


def gift_score(card: Card, view: DecodedView) -> float:
    """What would otherwise be discarded, or cannot be worn, goes to a friend."""
    if not (card.gift and view.friends and view.seats["gifts"][0] < view.gift_limit):
        return -2
    if card.kind.category in SLOTS:
        return 2
    surplus = len(view.hand) - round(view.seats["hp"][0])
    cheaper = sum(card_value(each, view) < card_value(card, view) for each in view.hand)
    return 2 if cheaper < surplus else -2


def play_score(option: Any, view: DecodedView, kinds: dict[str, CardKind]) -> float:
    if isinstance(option, Card):
        kind = option.kind
        if view.table["last_stand"] and kind.counts_as == "peach":
            return -1  # as a Wine it can still save its holder
        return 65 if kind.recast else max(kind_score(kind, view), gift_score(option, view))
    if isinstance(option, Skill):
        return _skill_score(option, view, kinds)
    wounds = view.seats["max_hp"][0] - view.seats["hp"][0]
    scores = {
        "pass": 0,
        "vanguard": 10 if len(view.hand) < 3 else -1,
        "yin_yang": 5 if len(view.hand) < view.seats["hp"][0] else -1,
        "pair_draw": -1,  # it is kept as a Peach
        "pair_peach": 4 if wounds > 1 else -1,
    }
    return scores.get(option, 99)  # a reveal
