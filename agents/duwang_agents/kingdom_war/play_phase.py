"""The heuristic's Play phase. An action scores above 0 if it is worth taking, the best first."""

from typing import Any

from duwang_agents.kingdom_war.card_values import card_worth, favour
from duwang_agents.kingdom_war.observation import Reading
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Skill
from duwang_env.kingdom_war.engine.play_phase import MOST_GIFTS

_SPARE = 5  # a card worth no more than this may pay for a skill
_ALWAYS = {"windfall": 95, "rest": 70, "distant_friend": 90, "harvest": 20}


def _holds(now: Reading, name: str) -> int:
    return sum(card.kind.counts_as == name for card in now.hand)


def _can_slash(now: Reading) -> bool:
    lifted = [skill for kind in now.on_table(0) for skill in kind.skills]
    lifted += [skill for general in now.generals(0) for skill in general.skills]
    unlimited = any(skill.moment == "slash_limit" for skill in lifted)
    in_range = any(now.of["in_my_range"][seat] for seat in now.enemies)
    return in_range and (unlimited or not now.of["slashes"][0])


def _equipment(kind: CardKind, now: Reading) -> float:
    worn = next((each for each in now.on_table(0) if each.category == kind.category), None)
    return 88 if worn is None or kind.reach > worn.reach else -1


def _sweep(kind: CardKind, now: Reading) -> float:
    """How a card aimed at everyone nets out."""
    of = now.of
    if kind.intent > 0:
        return sum(now.liking[seat] for seat in now.living if of["hp"][seat] < of["max_hp"][seat])
    return sum(-now.liking[seat] * (1 + (of["hp"][seat] == 1)) for seat in now.living[1:])


def kind_score(kind: CardKind, now: Reading) -> float:
    name, of, enemies = kind.counts_as, now.of, now.enemies
    if kind.category in SLOTS:
        return _equipment(kind, now)
    if name in _ALWAYS:
        return _ALWAYS[name]
    if kind.effect is None or kind.recast or name == "lightning":
        return -1
    if name == "peach":
        return 80 if of["hp"][0] < of["max_hp"][0] else -1
    if name in ("slash", "wine"):
        drinks = _holds(now, "slash") and not now.flag(0, "had_wine") and of["hp"][0] > 1
        return (40 if name == "slash" else 41 if drinks else -1) if _can_slash(now) else -1
    if not kind.picks:
        return 55 if _sweep(kind, now) > 0 else -1
    if name in ("snatch", "shortage"):
        enemies = [seat for seat in enemies if of["distance"][seat] == 1]
    if name in ("snatch", "dismantle", "fire_attack"):
        enemies = [seat for seat in enemies if of["hand_size"][seat]]
    if name == "borrowed_blade":
        enemies = [s for s in enemies if any(k.category == "weapon" for k in now.on_table(s))]
    if kind.category == "delayed":
        enemies = [seat for seat in enemies if kind not in now.on_table(seat)]
    return (50 if name == "duel" else 60) if enemies or kind.intent >= 0 else -1


def _skill_score(skill: Skill, now: Reading, kinds: dict[str, CardKind]) -> float:
    spare = [card for card in now.hand if card_worth(card, now) <= _SPARE]
    hp, surplus = now.of["hp"][0], len(now.hand) - now.of["hp"][0]
    if skill.converts:
        return max(
            kind_score(kinds[each.kind], now) - 5
            if sum(map(each.fits, spare)) >= each.count or surplus >= each.count
            else -1
            for each in skill.converts
        )
    wise = {
        "huang_gai": hp > 2,
        "liu_bei": (now.friends and surplus > 0) or (hp < now.of["max_hp"][0] and len(spare) > 1),
        "zhuge_liang": False,  # an exiled enemy cannot be hurt
        "sun_quan": any(favour(card, now) > 0 for card in now.hand),
        "xu_chu": spare and now.enemies,
        "shi_xie": len(spare) > 1,
        "huang_yueying": any(card.kind.category != "basic" for card in spare),
    }
    return 30 if wise.get(skill.name, skill.intent >= 0 or now.enemies) else -1


def gift_score(card: Card, now: Reading) -> float:
    """What would otherwise be discarded, or cannot be worn, goes to a friend."""
    if not (card.gift and now.friends and now.of["gifts"][0] < MOST_GIFTS):
        return -2
    if card.kind.category in SLOTS:
        return 2
    surplus = len(now.hand) - round(now.of["hp"][0])
    cheaper = sum(card_worth(each, now) < card_worth(card, now) for each in now.hand)
    return 2 if cheaper < surplus else -2


def play_score(option: Any, now: Reading, kinds: dict[str, CardKind]) -> float:
    if isinstance(option, Card):
        kind = option.kind
        if now.table["last_stand"] and kind.name == "peach":
            return -1  # as a Wine it can still save its holder
        return 65 if kind.recast else max(kind_score(kind, now), gift_score(option, now))
    if isinstance(option, Skill):
        return _skill_score(option, now, kinds)
    wounds = now.of["max_hp"][0] - now.of["hp"][0]
    scores = {
        "pass": 0,
        "vanguard": 10 if len(now.hand) < 3 else -1,
        "yin_yang": 5 if len(now.hand) < now.of["hp"][0] else -1,
        "pair_draw": -1,  # it is kept as a Peach
        "pair_peach": 4 if wounds > 1 else -1,
    }
    return scores.get(option, 99)  # a reveal
