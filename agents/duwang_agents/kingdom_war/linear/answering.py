"""The features of answering a question, as against passing, and of picking a card."""

from typing import Any

from duwang_agents.kingdom_war.card_values import card_value
from duwang_agents.kingdom_war.linear.scorer import Features
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_agents.kingdom_war.properties import traits
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Skill

_ANSWER_TO = {"volley": "dodge", "barbarians": "slash", "duel": "slash"}


def _nullify(view: Situation) -> Features:
    kind, target = view.about, view.seat_marked("is_target") or 0
    assert kind is not None
    gain = kind.intent * view.stake(target) * (-1) ** view.table["count"]
    if gain <= 0:
        return {"nullify: no gain": 1}
    name = kind.counts_as if isinstance(kind, CardKind) else "skill"
    answer = _ANSWER_TO.get(name)
    return {
        "nullify": 1,
        "nullify: spare": view.spare,
        "nullify: gain": gain,
        "nullify: me": gain * (not target),
        "nullify: lethal": gain * bool(answer and view.hp[target] <= 1),
        "nullify: can answer": gain * bool(answer and not target and view.holds[answer]),
        f"nullify {name}": gain,
    }


def _rescue(view: Situation) -> Features:
    target = view.seat_marked("is_target") or 0
    if (trust := view.trust[target]) <= 0:
        return {"rescue an enemy": 1, "rescue an enemy: side": trust}
    held = view.holds["peach"] + view.holds["wine"] * (not target)
    return {
        "rescue": 1,
        "rescue: side": trust,
        "rescue: me": not target,
        "rescue: low": bool(target and view.low),
        "rescue: short": view.table["count"] > max(held, 1),
    }


def _trigger(view: Situation, skill: Skill, wanted: bool) -> Features:
    other = view.seat_marked("is_target") or view.seat_marked("is_source")
    found: Features = {"trigger": 1, "trigger: wanted": wanted}
    # The equipment is the deck's, which every roster shares.
    words = traits(skill) if skill in view.own_skills else (f"of {skill.name}",)
    for word in words:
        found[f"trigger {word}: wanted {wanted}"] = 1
        found[f"trigger {word}: side"] = view.trust[other] if other else 0
        found[f"trigger {word}: low"] = view.low
        found[f"trigger {word}: spare"] = view.spare
    return found


def answer_features(view: Situation, option: Any, wanted: bool) -> Features:
    """`option` is the cheapest answer, and `wanted` is whether the heuristic would give one."""
    question, about = view.question, view.about
    if question == "skill" and isinstance(about, Skill):
        return _trigger(view, about, wanted)
    if question in ("nullify", "rescue"):
        found = _nullify(view) if question == "nullify" else _rescue(view)
        return found | {f"{question}: converted": not isinstance(option, Card)}
    name = f"{question} for {about.counts_as if isinstance(about, CardKind) else 'a skill'}"
    target = view.seat_marked("is_target") or 0
    return {
        "answer": 1,
        "answer: wanted": wanted,
        f"{name}: wanted {wanted}": 1,
        f"{name}: lethal": wanted and view.hp[target] <= 1,
        f"{name}: cost": card_value(option, view) / 5 - 1 if isinstance(option, Card) else 0,
        f"{question}: healthy": view.hp[0] > 2 and not view.spare,
    }


def card_name(kind: CardKind) -> str:
    return kind.category if kind.category in SLOTS else kind.counts_as


def parting_features(view: Situation, card: Card) -> Features:
    """Of a card to discard, convert or show."""
    name = card_name(card.kind) if card in view.hand else f"worn {card.kind.category}"
    copies = sum(e.kind.counts_as == card.kind.counts_as for e in view.hand if e not in view.chosen)
    return {
        "lose: value": card_value(card, view),
        f"lose {name}": 1,
        f"lose {name}: a copy": copies > 1,
        f"lose {name}: low": view.low,
    }


def taking_features(view: Situation, option: Any) -> Features:
    """Of an enemy's card, or of one from its hand."""
    target = view.seat_marked("is_target") or 0
    if not isinstance(option, Card):
        return {"take hand": 1, "take hand: last": view.held[target] == 1}
    name = option.kind.category if option.kind.category in SLOTS else "delayed"
    mine = any(each.category == name for each in view.on_table(0))
    return {f"take {name}": 1, f"take {name}: I have one": mine, f"take {option.kind.name} card": 1}


def harvest_features(view: Situation, card: Card, rule_of_thumb: float) -> Features:
    name = card_name(card.kind)
    had = view.holds[name] or any(each.category == name for each in view.on_table(0))
    return {"gain: value": rule_of_thumb, f"gain {name}": 1, "gain: a copy": bool(had)}
