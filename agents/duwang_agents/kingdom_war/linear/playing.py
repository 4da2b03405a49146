"""The features of doing something in the Play phase, as against not doing it this turn."""

from typing import Any

from duwang_agents.kingdom_war.card_values import card_value
from duwang_agents.kingdom_war.linear.aiming import best_aim, blocked
from duwang_agents.kingdom_war.linear.scorer import Features, Scorer
from duwang_agents.kingdom_war.linear.situation import Situation
from duwang_agents.kingdom_war.properties import traits
from duwang_env.kingdom_war.definitions import SLOTS, Card, CardKind, Conversion, Skill

_EQUIPPED = 6  # the value of a card that a conversion must take from outside the hand


def _may_slash(view: Situation) -> bool:
    return not view.seats["slashes"][0] or view.mark("tianyi_won") or _unlimited(view)


def _unlimited(view: Situation) -> bool:
    return "slash_limit" in view.traits(0)


def _equipment(view: Situation, kind: CardKind) -> Features:
    worn = next((each for each in view.on_table(0) if each.category == kind.category), None)
    if worn is None:
        return {"equip": 1, f"equip {kind.name}": 1, "equip: spare": view.spare}
    new, old = ({word for s in each.skills for word in traits(s)} for each in (kind, worn))
    distances = [view.seats["distance"][seat] for seat in view.enemies]
    now, after = (sum(each <= weapon.reach for each in distances) for weapon in (worn, kind))
    more_slashes = ("slash_limit" in new) - ("slash_limit" in old)
    return {
        "replace": 1,
        "replace: spare": view.spare,
        "replace: reach": (kind.reach > worn.reach) - (kind.reach < worn.reach),
        "replace: targets": min(after, 3) - min(now, 3),
        "replace: slashes": more_slashes * bool(after) * min(max(view.holds["slash"] - 1, 0), 3),
        "replace: heals": bool(worn.on_leaving and view.wounds(0)),
        f"equip {kind.name}": 1,
        f"remove {worn.name}": 1,
    }


def _attack(view: Situation, kind: CardKind, cards: list[Card], scorer: Scorer) -> Features | None:
    name, black = kind.counts_as, bool(cards) and all(card.black for card in cards)
    if (best := best_aim(view, kind, black, scorer)) is None:
        return None
    found = {"attack": 1, "attack: aim": best, "attack: spare": view.spare, f"{name}: aim": best}
    if name == "fire_attack":
        found["fire_attack: suits"] = len({each.suit for each in view.hand if each not in cards})
    elif name in ("slash", "duel"):
        found[f"{name}: slashes"] = min(view.holds["slash"], 3) - 1
    return found


def _area(view: Situation, kind: CardKind) -> Features:
    name = kind.counts_as
    if kind.intent >= 0:
        wounded = (seat for seat in view.living if view.wounds(seat))
        return {
            f"{name}: wounded": -sum(map(view.stake, wounded)),
            f"{name}: sides": -sum(map(view.stake, view.living)),
        }
    stakes = {s: view.stake(s) for s in view.living[1:] if not blocked(view, s, kind)}
    return {
        "area": 1,
        "area: spare": view.spare,
        "area: enemies": sum(stake for stake in stakes.values() if stake > 0),
        "area: allies": -sum(stake for stake in stakes.values() if stake < 0),
        "area: kills": sum(stake for s, stake in stakes.items() if view.hp[s] <= 1 and stake > 0),
        "area: risks": -sum(stake for s, stake in stakes.items() if view.hp[s] <= 1 and stake < 0),
    }


def _other(view: Situation, kind: CardKind, wanted: bool, scorer: Scorer) -> Features:
    name, found = kind.counts_as, dict[str, float](play=1, **{"play: wanted": wanted})
    if not kind.picks:
        found |= _area(view, kind)
    elif kind.travels:
        found[f"{name}: sides"] = sum(map(view.stake, view.living))
    elif name == "wine" and view.holds["slash"] and _may_slash(view):
        found["wine: aim"] = best_aim(view, view.content.kinds["slash"], False, scorer) or 0
    elif name == "peach":
        found["peach: ally low"] = any(view.hp[seat] <= 1 for seat in view.friends)
        found["peach: scratch"] = view.wounds(0) == 1 and not view.spare
    return found


def _use(
    view: Situation, kind: CardKind, cards: list[Card], wanted: bool, scorer: Scorer
) -> Features | None:
    name, found = kind.counts_as, None
    if kind.category in SLOTS:
        return _equipment(view, kind)
    if kind.intent >= 0 or kind.travels:
        found = _other(view, kind, wanted, scorer)
    else:
        found = _attack(view, kind, cards, scorer) if kind.picks else _area(view, kind)
    shared = {"use": 1, "wanted": wanted, "spare": view.spare, "low": view.low}
    return found and found | {f"{name}: {word}": value for word, value in shared.items()}


def kind_now(view: Situation, card: Card) -> CardKind:
    """K42."""
    peach = view.table["last_stand"] and card.kind.counts_as == "peach"
    return view.content.kinds["wine"] if peach else card.kind


def _card(view: Situation, card: Card, wanted: bool, scorer: Scorer) -> Features | None:
    """A card that can be given or recast is offered even when it cannot be used."""
    kind = kind_now(view, card)
    unusable = {
        "slash": card.gift and not _may_slash(view),
        "peach": not view.wounds(0),
        "wine": view.flag(0, "had_wine"),
    }
    inert = kind.effect is None and kind.category not in SLOTS
    if inert or unusable.get(kind.counts_as) or view.flag(0, "silenced"):
        return None
    return _use(view, kind, [card], wanted, scorer)


def _material(view: Situation, conversion: Conversion) -> list[Card]:
    fitting = [] if conversion.pile else filter(conversion.fits, view.hand)
    return sorted(fitting, key=lambda card: card_value(card, view))[: conversion.count]


def _skill(view: Situation, skill: Skill, wanted: bool, scorer: Scorer) -> Features | None:
    kinds = view.content.kinds
    way = next((each for each in skill.converts if kinds[each.kind].effect), None)
    if way is None or kinds[way.kind].recast:
        found: Features = {"action": 1, "action: wanted": wanted, "action: spare": view.spare}
        found |= {"action: low": view.low, "action: friends": bool(view.friends)}
        return found | {f"action {word}: wanted {wanted}": 1 for word in traits(skill)}
    cards = _material(view, way)
    cost = sum(card_value(card, view) for card in cards)
    cost += 0 if way.pile else _EQUIPPED * (way.count - len(cards))
    made = _use(view, kinds[way.kind], cards, wanted, scorer)
    extra = {"convert": 1, "convert: cost": cost / 5 - 1, "convert: wanted": wanted}
    return made and made | extra | {f"convert to {way.kind}": 1, "convert: spare": view.spare}


def play_features(view: Situation, option: Any, wanted: bool, scorer: Scorer) -> Features | None:
    """None for what cannot be used. `wanted` is whether the heuristic would use it."""
    if isinstance(option, Card):
        return _card(view, option, wanted, scorer)
    if isinstance(option, Skill):
        return _skill(view, option, wanted, scorer)
    details = {"use": 1, "spare": view.spare, "low": view.low, "hand": min(view.held[0], 5) - 2}
    found = {f"{option}: {word}": value for word, value in details.items()}
    return found | {"play": 1, "play: wanted": wanted}
