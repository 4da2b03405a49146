"""What an observation says of each seat, and whose side it is on. Seats count from the mover.

Compiled code. `view` holds the observation, the content's tables and what is worked out here.
"""

from typing import Any, NamedTuple

import numpy as np

from duwang_agents.kingdom_war.network.names import HELD
from duwang_agents.kingdom_war.network.records import BITS
from duwang_env.core.jit import compiled
from duwang_env.kingdom_war.factions import KINGDOMS
from duwang_env.kingdom_war.fields import DEED_DIVISOR, SEAT_FLAGS, SEAT_NUMBERS, TABLE_NUMBERS
from duwang_env.kingdom_war.options import MOST_SEATS


def _cells(divisors: dict[str, int], names: str) -> list[tuple[int, int]]:
    return [(list(divisors).index(name), divisors[name]) for name in names.split()]


ALIVE, HP, MAX_HP, HAND, ALLY, BIG = _cells(SEAT_NUMBERS, "alive hp max_hp hand_size ally big")
MAIN, DEPUTY, SLASHES, GIFTS = _cells(SEAT_NUMBERS, "main_revealed deputy_revealed slashes gifts")
DISTANCE, IN_RANGE, RANGE = _cells(SEAT_NUMBERS, "distance in_my_range range")
OWNS_TURN, IS_SOURCE, IS_TARGET = _cells(SEAT_NUMBERS, "owns_turn is_source is_target")
SEATS, TURN, LAST_STAND, COUNT = _cells(TABLE_NUMBERS, "seats turn last_stand count")
BONUS, FIRST_KINGDOM = _cells(TABLE_NUMBERS, "damage_bonus wei")
_CHAINED, _FACE_DOWN, _EXILED, _MALE, _AIMED_AT = map(
    SEAT_FLAGS.index, ("chained", "face_down", "exiled", "male", "aimed_at")
)
WEAPON, ARMOUR, DELAYED, TRAVELS, VINE = (
    BITS[name] for name in ("weapon", "armour", "delayed", "travels", "vine")
)
_PLUS, _MINUS, _REACTS, _DODGES, _WARY = (
    BITS[name] for name in ("plus_mount", "minus_mount", "reacts", "dodges", "wary")
)
DODGE, PEACH = map(HELD.index, ("dodge", "peach"))
_NUMBERS, _FLAGS, _KINGDOMS = len(SEAT_NUMBERS), len(SEAT_FLAGS), len(KINGDOMS)
NOBODY = MOST_SEATS  # its features are all 0


class View(NamedTuple):
    seen: np.ndarray
    at: Any  # `records.PLACES`
    things: np.ndarray
    cards: np.ndarray
    seats: np.ndarray
    facts: np.ndarray


@compiled
def number(view: View, seat: int, cell: tuple[int, int]) -> int:
    return int(view.seen[view.at["seat_numbers"] + seat * _NUMBERS + cell[0]] * cell[1] + 0.5)


@compiled
def table(view: View, cell: tuple[int, int]) -> int:
    return int(view.seen[view.at["table"] + cell[0]] * cell[1] + 0.5)


@compiled
def flag(view: View, seat: int, cell: int) -> float:
    return view.seen[view.at["seat_flags"] + seat * _FLAGS + cell]


@compiled
def has(flags: int, bits: int) -> bool:
    return flags & bits != 0


@compiled
def is_one(bits: int) -> bool:
    return bits != 0 and bits & (bits - 1) == 0


@compiled
def first_set(seen: np.ndarray, start: int, size: int) -> int:
    """The first cell of a field that is not 0, or -1."""
    for cell in range(size):
        if seen[start + cell]:
            return cell
    return -1


@compiled
def marked(view: View, cell: tuple[int, int]) -> int:
    for seat in range(MOST_SEATS):
        if number(view, seat, cell):
            return seat
    return NOBODY


@compiled
def places_left(view: View, kingdom: int) -> int:
    """K5."""
    cell = view.at["table"] + FIRST_KINGDOM[0] + kingdom
    if kingdom >= _KINGDOMS:
        cell = view.at["kingdom_places"] + kingdom - _KINGDOMS
    return table(view, SEATS) // 2 - int(view.seen[cell] * FIRST_KINGDOM[1] + 0.5)


@compiled
def open_kingdoms(view: View) -> int:
    found = 0
    for kingdom in range(view.at["kingdoms"]):
        found |= (places_left(view, kingdom) > 0) << kingdom
    return found


@compiled
def _announced_kingdom(view: View, seat: int) -> int:
    added, found = view.at["kingdoms"] - _KINGDOMS, 0
    for kingdom in range(_KINGDOMS):
        found |= (flag(view, seat, kingdom) != 0) << kingdom
    for kingdom in range(added):
        is_member = view.seen[view.at["seat_kingdom"] + seat * added + kingdom] != 0
        found |= is_member << (_KINGDOMS + kingdom)
    return found if is_one(found) else 0


@compiled
def _read_generals(view: View, seat: int, possible: int) -> None:
    """A hidden seat's `kingdoms` are all those that it could be in."""
    at, fact, count = view.at, view.facts[seat], view.at["generals"]
    main = first_set(view.seen, at["seat_main"] + seat * (count + 1), count)
    deputy = first_set(view.seen, at["seat_deputy"] + seat * (count + 1), count)
    fact["main"] = at["first_general"] + main if main >= 0 else 0
    fact["deputy"] = at["first_general"] + count + deputy if deputy >= 0 else 0
    for general in (fact["main"], fact["deputy"]):
        if general:
            fact["flags"] |= view.things[general]["flags"]
            possible &= view.things[general]["kingdoms"]
            view.seats[seat]["skills"] += view.things[general]["value"] / 2
    hidden = not (number(view, seat, MAIN) or number(view, seat, DEPUTY))
    view.seats[seat]["stranger"] = hidden
    fact["kingdoms"] = possible if hidden else _announced_kingdom(view, seat)


@compiled
def _read_cards(view: View, seat: int, lasting: np.ndarray) -> None:
    it, fact = view.seats[seat], view.facts[seat]
    for cell in range(len(lasting)):
        if view.seen[view.at["seat_cards"] + seat * len(lasting) + cell]:
            flags = view.things[lasting[cell]]["flags"]
            fact["flags"] |= flags
            it["delayed"] += has(flags, DELAYED) and not has(flags, TRAVELS)
            if has(flags, WEAPON):
                fact["weapon"] = lasting[cell]
    flags = fact["flags"]
    it["weapon"], it["armour"], it["vine"] = (
        has(flags, WEAPON),
        has(flags, ARMOUR),
        has(flags, VINE),
    )
    it["mounts"] = has(flags, _PLUS) + has(flags, _MINUS)
    it["reacts"], it["dodges"] = has(flags, _REACTS), has(flags, _DODGES)
    it["wary"] = has(flags, _WARY)


@compiled
def _read_seat(view: View, seat: int) -> None:
    it, fact = view.seats[seat], view.facts[seat]
    hp = fact["hp"] = min(number(view, seat, HP), 8)
    held = fact["held"] = number(view, seat, HAND)
    distance, owner = number(view, seat, DISTANCE), marked(view, OWNS_TURN)
    it["alive"], it["me"] = 1, seat == 0
    it["hp"], it["dying"], it["weak"] = (hp - 3) / 2, hp <= 1, hp <= 2
    it["wounds"] = min(number(view, seat, MAX_HP) - number(view, seat, HP), 4) / 2
    it["held"], it["no_hand"] = (min(held, 8) - 2) / 3, held == 0
    it["surplus"] = min(max(held - hp, 0), 2) / 2 + (held > hp) / 2
    it["in_range"], it["adjacent"] = number(view, seat, IN_RANGE), distance == 1
    it["reaches_me"] = seat != 0 and number(view, seat, RANGE) >= distance
    it["chained"], it["face_down"] = flag(view, seat, _CHAINED), flag(view, seat, _FACE_DOWN)
    it["exiled"], it["male"] = flag(view, seat, _EXILED), flag(view, seat, _MALE)
    it["aimed_at"], it["big"] = flag(view, seat, _AIMED_AT), number(view, seat, BIG)
    seats = max(table(view, SEATS), 1)
    it["owns_turn"], it["wait"] = seat == owner, (seat - owner) % seats / seats
    it["harmed_me"] = min(view.seen[view.at["harm"] + seat * MOST_SEATS], 1.5)


@compiled
def _guess_sides(view: View) -> None:
    """A stranger who helps my allies or harms my enemies is likelier to be one of us."""
    seats, facts, mine = view.seats, view.facts, view.facts[0]["kingdoms"]
    for seat in range(MOST_SEATS):
        it = seats[seat]
        if it["alive"]:
            shares = is_one(mine) and has(mine, facts[seat]["kingdoms"])
            it["ally"] = number(view, seat, ALLY) != 0 or (shares and not it["stranger"])
            it["enemy"] = not (it["ally"] or shares)
    for seat in range(MOST_SEATS):
        it, evidence = seats[seat], 0.0
        it["trust"] = it["ally"] - it["enemy"]
        if it["alive"] and not it["trust"]:
            for other in range(MOST_SEATS):
                cell = seat * MOST_SEATS + other
                net_help = view.seen[view.at["help"] + cell] - view.seen[view.at["harm"] + cell]
                evidence += DEED_DIVISOR * net_help * (seats[other]["ally"] - seats[other]["enemy"])
            prior = 0.5 if facts[seat]["main"] or facts[seat]["deputy"] else -0.4
            it["trust"] = min(max(prior + 0.15 * evidence, -0.9), 0.6)
            it["evidence"] = min(max(evidence / 3, -1.5), 1.5)


@compiled
def strength(view: View, seat: int) -> float:
    """In HP."""
    return 2 + view.facts[seat]["hp"] + 0.3 * min(view.facts[seat]["held"], 10)


@compiled
def _weigh_factions(view: View) -> None:
    seats, facts, most = view.seats, view.facts, 1.0
    for seat in range(MOST_SEATS):
        it = seats[seat]
        if not it["alive"]:
            continue
        for other in range(MOST_SEATS):
            known = seats[other]["alive"] and not (it["stranger"] or seats[other]["stranger"])
            if other == seat or (known and has(facts[seat]["kingdoms"], facts[other]["kingdoms"])):
                it["threat"] += strength(view, other)
                it["faction_size"] += (other != seat) / 2
        if it["trust"] < 0:
            most = max(most, it["threat"])
    for seat in range(MOST_SEATS):
        it, trust = seats[seat], seats[seat]["trust"]
        it["threat"] = min(it["threat"] / most, 1)
        it["stake"] = -trust * (1 if trust > 0 else 0.4 + 0.6 * it["threat"])
        it["trust_hp"], it["trust_held"] = trust * it["hp"], trust * it["held"]
        it["trust_chained"], it["trust_wounds"] = trust * it["chained"], trust * it["wounds"]
        announced = it["alive"] and not (it["stranger"] or seats[0]["stranger"])
        it["earns_draw"] = announced and it["big"] != seats[0]["big"]  # K36


@compiled
def read_seats(view: View, lasting: np.ndarray) -> None:
    """Fill `seats` and `facts`, which must be all 0."""
    possible = open_kingdoms(view)
    for seat in range(MOST_SEATS):
        if number(view, seat, ALIVE):
            _read_seat(view, seat)
            _read_generals(view, seat, possible)
            _read_cards(view, seat, lasting)
    for card in range(len(view.cards)):
        holder = int(view.seen[view.at["held_by"] + card] * MOST_SEATS + 0.5) - 1
        if 0 <= holder < MOST_SEATS:
            group = view.things[view.cards[card]["thing"]]["group"]
            view.seats[holder]["known_dodge"] += group == DODGE
            view.seats[holder]["known_peach"] += group == PEACH
    _guess_sides(view)
    _weigh_factions(view)
