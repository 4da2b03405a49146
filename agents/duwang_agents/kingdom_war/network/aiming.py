"""A rough score for aiming a card at a seat. Compiled code.

The mask shows a card's targets only once it is picked, so this guesses the best one beforehand.
The scores, in HP, are rounded from the weights of `linear`.
"""

from typing import Any

from duwang_agents.kingdom_war.network.names import HELD
from duwang_agents.kingdom_war.network.records import BITS, KIND
from duwang_agents.kingdom_war.network.seats import DELAYED, NOBODY, View, has
from duwang_env.core.jit import compiled
from duwang_env.kingdom_war.options import MOST_SEATS

SLASH, DUEL, DISMANTLE, SNATCH, FIRE_ATTACK = map(
    HELD.index, ("slash", "duel", "dismantle", "snatch", "fire_attack")
)
_BORROW, _INDULGENCE, _SHORTAGE, CHAIN = map(
    HELD.index, ("borrowed_blade", "indulgence", "shortage", "iron_chain")
)
_FIRE, _PLAIN, _TRICK, _SHIELD, _BLUE_STEEL, _FAN = (
    BITS[name] for name in ("fire", "plain", "trick", "shield", "blue_steel", "fan")
)
_KONGCHENG, _QIANXUN, _WEIMU = (BITS[name] for name in ("kongcheng", "qianxun", "weimu"))
ELEMENTAL = BITS["fire"] | BITS["thunder"]
WORN = sum(BITS[name] for name in ("weapon", "armour", "plus_mount", "minus_mount", "treasure"))


@compiled
def strips(kind: Any) -> bool:
    return kind["group"] == DISMANTLE or kind["group"] == SNATCH


@compiled
def blocked(view: View, seat: int, kind: Any, black: bool) -> bool:
    """Whether the seat's armour or a known skill would stop a card of this kind."""
    it, theirs, mine = view.seats[seat], view.facts[seat]["flags"], view.facts[0]["flags"]
    group = kind["group"]
    if kind["sort"] != KIND:
        return False
    immune = it["vine"] != 0 and has(kind["flags"], _PLAIN)
    if group == SLASH:
        immune = (immune and not has(mine, _FAN)) or (black and has(theirs, _SHIELD))
        immune = immune and not has(mine, _BLUE_STEEL)
    return (
        immune
        or (has(theirs, _KONGCHENG) and it["no_hand"] != 0 and group in (SLASH, DUEL))
        or (has(theirs, _QIANXUN) and group in (SNATCH, _INDULGENCE))
        or (has(theirs, _WEIMU) and black and has(kind["flags"], _TRICK))
    )


@compiled
def frees(view: View, seat: int, kind: Any) -> bool:
    return strips(kind) and view.seats[seat]["trust"] > 0 and view.seats[seat]["delayed"] > 0


@compiled
def spreads(view: View, seat: int, kind: Any) -> float:
    """The stake in the other seats that a chain would carry the damage to."""
    total = 0.0
    if has(kind["flags"], ELEMENTAL) and view.seats[seat]["chained"]:
        for other in range(MOST_SEATS):
            total += view.seats[other]["chained"] * view.seats[other]["stake"] * (other != seat)
    return total


@compiled
def aim(view: View, seat: int, kind: Any, black: bool) -> float:
    it, group, trust = view.seats[seat], kind["group"], view.seats[seat]["trust"]
    if group == CHAIN:
        return 0.5 * it["stake"] * (1 - 2 * it["chained"])
    if kind["intent"] >= 0:
        return trust * (0.5 + 0.1 * it["wounds"]) * kind["intent"]
    if frees(view, seat, kind):
        return 0.6 * trust
    bare = it["no_hand"] and not has(view.facts[seat]["flags"], WORN)
    if blocked(view, seat, kind, black) or (strips(kind) and bare):
        return -0.25
    if trust > 0:
        return -trust * (0.9 + 0.6 * it["dying"])
    if kind["sort"] != KIND or strips(kind) or has(kind["flags"], DELAYED) or group == _BORROW:
        score = 0.25 + 0.35 * it["threat"] - 0.15 * it["face_down"]
        score += 0.1 * it["armour"] * strips(kind) + 0.15 * it["held"] * (group == _INDULGENCE)
    else:
        score = 0.07 + 0.75 * it["threat"] - 0.06 * it["hp"] + 0.2 * it["dying"]
        score += 0.4 * (it["vine"] * has(kind["flags"], _FIRE) + spreads(view, seat, kind))
        score -= 0.17 * it["reacts"] * (1 - it["dying"]) + 0.28 * it["held"] * (group == DUEL)
        score -= (0.12 * it["dodges"] + 0.25 * it["wary"] + 0.05 * it["held"]) * (group == SLASH)
    return -trust * (score + 0.09 * it["stranger"])


@compiled
def _reaches(view: View, seat: int, kind: Any) -> bool:
    it, group = view.seats[seat], kind["group"]
    if not it["alive"] or it["exiled"]:
        return False
    if group in (SNATCH, _SHORTAGE) and not it["adjacent"]:
        return False
    if group == SLASH:
        return it["in_range"] != 0
    if strips(kind):
        return not it["no_hand"] or has(view.facts[seat]["flags"], WORN | DELAYED)
    if group == FIRE_ATTACK:
        return not it["no_hand"]
    if group == _BORROW:
        return it["weapon"] != 0
    if has(kind["flags"], DELAYED):
        return not view.seen[view.at["seat_cards"] + seat * view.at["lasting"] + kind["cell"]]
    return True


@compiled
def best_target(view: View, kind: Any, black: bool) -> int:
    """Of the other seats, for a kind of card or a skill."""
    best, most = NOBODY, -99.0
    for seat in range(1, MOST_SEATS):
        score = aim(view, seat, kind, black) if _reaches(view, seat, kind) else most
        if score > most:
            best, most = seat, score
    return best


@compiled
def best_recipient(view: View) -> int:
    """Of a gift: a friend, and rather one that earns the draw."""
    best, most = NOBODY, -99.0
    for seat in range(1, MOST_SEATS):
        it = view.seats[seat]
        score = it["trust"] + 1.5 * it["earns_draw"] - 0.1 * it["hp"] - 0.2 * it["stake"]
        if it["alive"] and not it["exiled"] and score > most:
            best, most = seat, score
    return best
