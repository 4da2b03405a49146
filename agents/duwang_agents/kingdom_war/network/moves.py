"""The features of each legal move. Compiled code."""

from typing import Any

import numpy as np

from duwang_agents.kingdom_war.network import aiming
from duwang_agents.kingdom_war.network.aiming import WORN
from duwang_agents.kingdom_war.network.catalogue import AS_DODGE, AS_OTHER, AS_SLASH, Tables
from duwang_agents.kingdom_war.network.names import HELD
from duwang_agents.kingdom_war.network.records import BITS, GENERAL, KIND, SECOND, SKILL, SUBJECT
from duwang_agents.kingdom_war.network.seats import (
    ARMOUR,
    DISTANCE,
    IS_TARGET,
    NOBODY,
    SEATS,
    TRAVELS,
    WEAPON,
    View,
    has,
    is_one,
    marked,
    number,
    table,
)
from duwang_agents.kingdom_war.network.situation import card_value, luck, share
from duwang_env.core.jit import compiled
from duwang_env.kingdom_war.engine.asking import QUESTIONS, WORDS
from duwang_env.kingdom_war.options import MOST_SEATS, RANKS, SUITS

_PLAY, _HOW, _VICTIM, _DRAFT_MAIN, _COMMAND = map(
    QUESTIONS.index, ("play", "how", "victim", "draft_main", "command")
)
_PASS, _USE, _GIFT = (1 + WORDS.index(word) for word in ("pass", "use", "gift"))  # as things
_SPADE, _HEART, _DIAMOND = map(SUITS.index, "SHD")
_WINE, _CAREERIST = HELD.index("wine"), BITS["careerist"]
_FIRST_RANK, _FIRST_SUIT = 3, 3 + len(RANKS)  # in the observation's `options`
_WORN_VALUE = 6  # of a card that a conversion must take from outside the hand


@compiled
def _is_black(view: View, card: int) -> bool:
    return card >= 0 and view.cards[card]["suit"] != _HEART and view.cards[card]["suit"] != _DIAMOND


@compiled
def _aim_at(view: View, move: Any, seat: int, kind: Any, black: bool) -> int:
    if seat == NOBODY:
        move["no_target"] = 1
    else:
        move["aim"] = 2 * aiming.aim(view, seat, kind, black)
        move["blocked"] = aiming.blocked(view, seat, kind, black)
        move["frees"] = aiming.frees(view, seat, kind)
        move["spreads"] = aiming.spreads(view, seat, kind)
    return seat


@compiled
def _area(view: View, move: Any, kind: Any, black: bool) -> None:
    for seat in range(MOST_SEATS):
        it, stake = view.seats[seat], view.seats[seat]["stake"]
        move["heals"] -= stake * (it["wounds"] > 0) * (kind["intent"] > 0)
        spared = seat == 0 and kind["intent"] < 0 and not has(kind["flags"], TRAVELS)
        if not (spared or it["exiled"] or aiming.blocked(view, seat, kind, black)):
            move["enemies_hit"] += max(stake, 0) / 2
            move["allies_hit"] += max(-stake, 0) / 2
            move["kills"] += max(stake, 0) * it["dying"]
            move["risks"] += max(-stake, 0) * it["dying"]


@compiled
def _equipment(view: View, move: Any, kind: Any) -> None:
    me = view.facts[0]
    move["replaces"] = has(me["flags"], kind["flags"] & WORN)
    if has(kind["flags"], WEAPON):
        now = view.things[me["weapon"]]["reach"] if me["weapon"] else 1
        move["reach"] = min(max(kind["reach"] - now, -2), 2) / 2
        for seat in range(1, MOST_SEATS):
            distance = number(view, seat, DISTANCE)
            if view.seats[seat]["trust"] < 0:
                move["targets"] += (int(distance <= kind["reach"]) - int(distance <= now)) / 2


@compiled
def _use(view: View, tables: Tables, move: Any, thing: int, card: int) -> int:
    """Of using a kind of card, or a skill, in Play. Give the seat that it would be aimed at."""
    kind, black = view.things[thing], _is_black(view, card)
    if has(kind["flags"], WORN):
        _equipment(view, move, kind)
        return NOBODY
    if kind["sort"] == KIND and (kind["picks"] == 0 or has(kind["flags"], TRAVELS)):
        _area(view, move, kind, black)
        return NOBODY
    if kind["group"] == _WINE:
        kind = view.things[view.at["slash"]]
    if kind["group"] == aiming.FIRE_ATTACK:
        suits = 0
        for other in range(len(view.cards)):
            if view.seen[view.at["hand"] + other] and other != card:
                move["suits"] += 0.5 * (not has(suits, 1 << view.cards[other]["suit"]))
                suits |= 1 << view.cards[other]["suit"]
    if kind["intent"] < 0 or kind["group"] == aiming.CHAIN or kind["sort"] == SKILL:
        return _aim_at(view, move, aiming.best_target(view, kind, black), kind, black)
    return NOBODY


@compiled
def _card(view: View, tables: Tables, it: Any, move: Any, card: int) -> None:
    at, me, facts = view.at, view.facts[0], view.cards[card]
    kind = view.things[facts["thing"]]
    if view.seen[at["hand"] + card]:
        move["in_hand"], value = 1, card_value(it, kind)
    elif view.seen[at["placed_with"] + card]:
        move["mine"] = view.seen[at["placed_with"] + card] * MOST_SEATS < 1.5
        value = 7.0 if has(kind["flags"], ARMOUR) else 5.5 if has(kind["flags"], WORN) else 0.0
    else:
        value = kind["value"]
    move["value"], move["copies"] = (value - 5) / 2, it["hand"][kind["group"]]
    move["red"], move["rank"] = not _is_black(view, card), facts["rank"] / 6 - 1
    move["spade"], move["heart"] = facts["suit"] == _SPADE, facts["suit"] == _HEART
    move["gift"], move["replaces"] = facts["gift"], has(me["flags"], kind["flags"] & WORN)
    fits = tables.fits[me["main"], card] | tables.fits[me["deputy"], card]
    move["as_slash"], move["as_dodge"] = has(fits, AS_SLASH), has(fits, AS_DODGE)
    move["as_other"] = has(fits, AS_OTHER)
    if it["question"][_COMMAND]:
        for cell in (_FIRST_RANK + facts["rank"], _FIRST_SUIT + facts["suit"]):
            effect = int(10 * view.seen[at["options"] + cell] + 0.5) % len(tables.order_costs)
            move["order_cost"] += tables.order_costs[effect] / 3


@compiled
def _conversion_cost(view: View, tables: Tables, it: Any, skill: int) -> float:
    """Roughly the value of the cheapest cards that would do."""
    cheapest = float(_WORN_VALUE)
    found = False
    for card in range(len(view.cards)):
        if view.seen[view.at["hand"] + card] and tables.fits[skill, card]:
            value = card_value(it, view.things[view.cards[card]["thing"]])
            cheapest, found = min(cheapest, value) if found else value, True
    return (cheapest * max(view.things[skill]["cards"], 1) - 5) / 3


@compiled
def _pair(view: View, tables: Tables, move: Any, first: int, second: int) -> float:
    """Fill in a main and a deputy, and give a rough score for them."""
    main, deputy, seats = view.things[first], view.things[second], table(view, SEATS)
    shared, hp = main["kingdoms"] & deputy["kingdoms"], main["hp"] + deputy["hp"]
    move["hp"], move["odd_hp"] = min(hp // 2, 8) - 3, hp % 2
    move["companions"] = tables.companions[main["general"], deputy["general"]]
    move["allies"] = share(view, tables, shared) * (seats - 1) * (seats > 3)
    move["no_kingdom"], move["skills"] = not is_one(shared), main["value"] + deputy["value"] - 1.5
    score = 2.6 * move["hp"] + move["odd_hp"] + 0.6 * move["companions"] + 1.8 * move["skills"]
    return score + 7.7 * move["allies"]


@compiled
def _best_deputy(view: View, tables: Tables, move: Any, main: int) -> int:
    at, best, most = view.at, 0, -np.inf
    for general in range(at["generals"]):
        if view.seen[at["offer"] + general] and general != view.things[main]["general"]:
            thing = at["first_general"] + at["generals"] + general
            one, other = view.things[main], view.things[thing]
            fit = has(one["flags"], _CAREERIST) or has(one["kingdoms"], other["kingdoms"])  # K1
            if fit and not has(other["flags"], _CAREERIST):
                score = _pair(view, tables, move, main, thing)
                if score > most:
                    best, most = thing, score
    return best


@compiled
def _general(view: View, tables: Tables, it: Any, move: Any, links: Any, earlier: int) -> None:
    """A pick of the draft is judged as the pair that it leads to."""
    if it["question"][_DRAFT_MAIN]:
        links[SECOND] = _best_deputy(view, tables, move, links[SUBJECT])
    else:
        main = earlier if view.things[earlier]["sort"] == GENERAL else view.facts[0]["main"]
        links[SUBJECT], links[SECOND] = main, links[SUBJECT] + view.at["generals"]
    _pair(view, tables, move, links[SUBJECT], links[SECOND])


@compiled
def read_move(
    view: View,
    tables: Tables,
    it: Any,
    topics: Any,
    picked: int,
    action: Any,
    move: Any,
    links: Any,
) -> int:
    """Fill `move`, but for its seat, which is given back. `picked` is an earlier card, or -1."""
    thing, card, about = action["thing"], action["card"], topics[0]
    sort, playing = view.things[thing]["sort"], it["question"][_PLAY] != 0
    move["legal"], links[SUBJECT] = 1, thing
    if thing == _PASS:
        return NOBODY
    links[SECOND] = about
    if action["seat"] >= 0:
        move["is_seat"] = 1
        if picked >= 0 and not about and not it["question"][_VICTIM]:  # a gift's recipient
            links[SUBJECT], links[SECOND] = _GIFT, topics[3]
        aimed = view.at["slash"] if it["question"][_VICTIM] else about
        return _aim_at(view, move, action["seat"], view.things[aimed], _is_black(view, picked))
    if sort == GENERAL:
        _general(view, tables, it, move, links, topics[3])
        return NOBODY
    skill = thing if sort == SKILL else about if card < 0 else 0
    is_own = view.things[skill]["sort"] == SKILL and view.things[skill]["general"] != 0
    move["reveals"] = it["hidden"] * is_own
    if sort == SKILL:
        makes = view.things[thing]["makes"]
        if makes or not playing:
            move["cost"] = _conversion_cost(view, tables, it, thing)
        if playing:
            links[SECOND] = makes
            return _use(view, tables, move, makes if makes else thing, -1)
    if it["question"][_HOW] and picked >= 0:
        card = picked
    if card >= 0:
        _card(view, tables, it, move, card)
        if picked >= 0:
            move["lucky"] = luck(view, tables, topics[3], card)
        if playing or thing == _USE:
            seat = _use(view, tables, move, thing if playing else about, card)
            if seat != NOBODY or not (playing and move["gift"]):
                return seat
            return aiming.best_recipient(view)
    return aiming.best_recipient(view) if thing == _GIFT else marked(view, IS_TARGET)
