"""The features that all the moves of one decision share. Compiled code."""

from typing import Any

import numpy as np

from duwang_agents.kingdom_war.network import seats as read
from duwang_agents.kingdom_war.network.aiming import ELEMENTAL
from duwang_agents.kingdom_war.network.catalogue import Tables
from duwang_agents.kingdom_war.network.names import HELD
from duwang_agents.kingdom_war.network.records import BITS, SKILL
from duwang_agents.kingdom_war.network.seats import NOBODY, View, flag, has, number, table
from duwang_env.core.jit import compiled
from duwang_env.kingdom_war.fields import SEAT_FLAGS
from duwang_env.kingdom_war.options import MOST_SEATS

_DRUNK, _HAD_WINE, _SILENCED, _SETTLED = map(
    SEAT_FLAGS.index, ("drunk", "had_wine", "silenced", "pair_settled")
)
_VANGUARD, _YIN_YANG, _PAIR = (
    SEAT_FLAGS.index(f"{name}_marker") for name in ("vanguard", "yin_yang", "pair")
)
UNLIMITED, _PASSIVE = BITS["unlimited"], BITS["passive"]
_WINE = HELD.index("wine")
_SPARE_VALUE = 5


@compiled
def copy(source: np.ndarray, start: int, out: np.ndarray) -> None:
    for cell in range(len(out)):
        out[cell] = source[start + cell]


@compiled
def card_value(it: Any, kind: Any) -> float:
    """As the heuristic's, of a card in hand: each further copy is worth less."""
    return kind["value"] - max(2 * it["hand"][kind["group"]] - 1, 0) * (kind["group"] != read.PEACH)


@compiled
def share(view: View, tables: Tables, kingdoms: int) -> float:
    """The chance that another seat is of this one kingdom, given the generals that I have seen."""
    if not read.is_one(kingdoms):
        return 0.0
    kingdom, me = 0, view.facts[0]
    while kingdoms >> kingdom != 1:
        kingdom += 1
    chance = tables.popularity[0, kingdom]
    for general in range(view.at["generals"]):
        chance += view.seen[view.at["offer"] + general] * tables.popularity[1 + general, kingdom]
    for thing in (me["main"], me["deputy"]):
        if thing:
            chance += tables.popularity[1 + view.things[thing]["general"], kingdom]
    return min(max(chance, 0.0), 0.99)


@compiled
def _risk(view: View, chance: float, unknown: int) -> float:
    """The chance that the hidden seats take my kingdom's last places (K5)."""
    left, total, exactly = 0, 0.0, (1 - chance) ** unknown
    for kingdom in range(view.at["kingdoms"]):
        if view.facts[0]["kingdoms"] == 1 << kingdom:
            left = read.places_left(view, kingdom)
    for count in range(1, unknown + 1):
        exactly *= (unknown - count + 1) / count * chance / (1 - chance)
        total += exactly * (count >= left)
    return total


@compiled
def _read_hand(view: View, it: Any) -> None:
    at, last_stand = view.at, table(view, read.LAST_STAND)
    for card in range(len(view.cards)):
        if view.seen[at["hand"] + card] and not view.seen[at["chosen"] + at["first_card"] + card]:
            kind = view.things[view.cards[card]["thing"]]
            group = _WINE if last_stand and kind["group"] == read.PEACH else kind["group"]  # K42
            it["hand"][group] = min(it["hand"][group] + 0.5, 2.5)
            it["elemental"] = max(it["elemental"], has(kind["flags"], ELEMENTAL))
            it["spare_cards"] += (
                card_value(it, kind) <= _SPARE_VALUE and it["spare_cards"] < 2
            ) / 2


@compiled
def _read_others(view: View, it: Any) -> None:
    ours, everyone, free = 0.0, 1.0, read.open_kingdoms(view)
    for seat in range(MOST_SEATS):
        other = view.seats[seat]
        if not other["alive"]:
            continue
        ours += read.strength(view, seat) * (1 + other["trust"]) / 2
        everyone += read.strength(view, seat)
        it["living"] += 0.25
        it["chained_stake"] += other["chained"] * other["stake"]
        if not seat or other["exiled"]:
            continue
        friend, enemy = other["trust"] > 0.5, other["trust"] < 0
        it["friends"] += friend / 2
        it["enemies"] += enemy / 4
        it["strangers"] += other["stranger"] / 4
        it["near_enemies"] += enemy * other["in_range"] / 2
        it["armed_enemies"] += enemy * (1 - other["no_hand"]) / 2
        it["attackers"] += enemy * other["reaches_me"] / 2
        it["friend_low"] = max(it["friend_low"], friend * other["dying"])
        it["friend_wounded"] = max(it["friend_wounded"], friend * (other["wounds"] > 0))
        it["enemy_low"] = max(it["enemy_low"], enemy * other["dying"])
        it["rival"] = max(it["rival"], enemy * other["faction_size"])
        it["gift_draw"] = max(it["gift_draw"], other["earns_draw"])
        if enemy and not other["stranger"]:
            # A seat whose kingdom is full knows that no hidden seat is its ally.
            it["unsure"] += has(view.facts[seat]["kingdoms"], free) / 3
            it["factions"] += 0.5 / (1 + 2 * other["faction_size"])
    it["strength"] = 3 * ours / everyone - 1


@compiled
def _read_hiding(view: View, tables: Tables, it: Any) -> None:
    me, unknown = view.facts[0], int(4 * it["strangers"])
    main, deputy = view.things[me["main"]], view.things[me["deputy"]]
    chance = share(view, tables, me["kingdoms"])
    it["popularity"], it["no_kingdom"] = 4 * chance, not read.is_one(me["kingdoms"])
    it["first"] = it["strangers"] + 0.25 == it["living"]
    it["passives"] = has(main["flags"], _PASSIVE) + has(deputy["flags"], _PASSIVE)
    if view.seats[0]["stranger"]:
        it["hidden"], it["risk"] = 1, min(8 * _risk(view, chance, unknown), 3)
    if me["main"] and me["deputy"] and not flag(view, 0, _SETTLED):
        it["odd_hp"] = (main["hp"] + deputy["hp"]) % 2
        it["companions"] = tables.companions[main["general"], deputy["general"]]


@compiled
def luck(view: View, tables: Tables, cause: int, card: int) -> float:
    """Above 0 if I want this card as the judgement at work, and 0 if I cannot tell."""
    judged = read.marked(view, read.IS_TARGET) % NOBODY
    if view.things[cause]["sort"] != SKILL:
        newest = 0.0
        for cell in range(len(tables.lasting)):
            age = view.seen[view.at["seat_cards"] + judged * len(tables.lasting) + cell]
            if age > newest and has(view.things[tables.lasting[cell]]["flags"], read.DELAYED):
                cause, newest = tables.lasting[cell], age
    return tables.lucky[cause, card] * view.seats[judged]["trust"]


@compiled
def read_situation(view: View, tables: Tables, it: Any, topics: np.ndarray) -> int:
    """Fill `it`, but for its seats, and `topics`. Give the card that was picked earlier, or -1."""
    seen, at, me, picked = view.seen, view.at, view.facts[0], -1
    about = read.first_set(seen, at["about"], at["kinds"] + at["skills"])
    about = topics[0] = at["first_kind"] + about if about >= 0 else 0
    topics[1], topics[2] = me["main"], me["deputy"]
    for action in range(len(tables.actions)):
        if seen[at["chosen"] + action]:
            it["chosen"] = min(it["chosen"] + 0.5, 2)
            topics[3] = max(topics[3], tables.actions[action]["thing"])  # a skill before a card
            picked = max(picked, tables.actions[action]["card"])
    copy(seen, at["question"], it["question"])
    copy(seen, at["phase"], it["phase"])
    copy(seen, at["command"], it["command"])
    for effect in range(len(tables.order_costs)):
        it["obey_cost"] += seen[at["command"] + effect] * tables.order_costs[effect] / 3
    seats, turn = max(table(view, read.SEATS), 1), table(view, read.TURN)
    count, slashes = table(view, read.COUNT), number(view, 0, read.SLASHES)
    it["seats"], it["turn"], it["early"] = (seats - 5) / 2, min(turn / seats / 5, 2), turn <= seats
    it["last_stand"], it["bonus"] = table(view, read.LAST_STAND), table(view, read.BONUS)
    it["count"], it["odd_count"], it["slashed"] = min(count, 4) / 2, count % 2, slashes > 0
    it["may_slash"] = slashes == 0 or has(me["flags"], UNLIMITED)
    it["drunk"], it["had_wine"] = flag(view, 0, _DRUNK), flag(view, 0, _HAD_WINE)
    it["silenced"], it["gifts"] = flag(view, 0, _SILENCED), min(number(view, 0, read.GIFTS), 6) / 3
    it["vanguard"], it["yin_yang"] = flag(view, 0, _VANGUARD), flag(view, 0, _YIN_YANG)
    it["pair"], it["marks"] = (
        flag(view, 0, _PAIR),
        read.first_set(seen, at["seat_marks"], at["marks"]) >= 0,
    )
    stake = view.seats[read.marked(view, read.IS_TARGET) % NOBODY]["stake"]
    it["gain"] = view.things[about]["intent"] * stake * (1 - 2 * (count % 2))  # of a Nullify
    _read_hand(view, it)
    _read_others(view, it)
    _read_hiding(view, tables, it)
    if picked >= 0:
        it["lucky"] = luck(view, tables, topics[3], picked)
    return picked
