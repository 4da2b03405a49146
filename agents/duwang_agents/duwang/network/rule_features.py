"""A network's inputs that depend on the rules: the rules themselves, and the position in their
terms. "One strike from death" means the same under any rules, where "2 HP" does not."""

import numpy as np

from duwang_agents.duwang.network.moves import RANKS, ROLES, SUITS
from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import (
    COMBOS,
    FINISHERS,
    FIRST_STRIKE,
    HEAVIES,
    STRIKES,
    Cards,
    has,
    of_rank,
    of_suit,
    rank,
    suit,
)
from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import View
from duwang_env.duwang.engine.legal import can_finish, heavies
from duwang_env.duwang.engine.state import CHARACTER_FIELDS, SEAT_RULES, RulesRecord, SeatRules
from duwang_env.duwang.rules import Rules, packed

PER_SUIT = 2 * RANKS  # the run that each strike in hand could begin, upwards and downwards
THREAT, _SIDE, _CLOCK, _ATTACK = 8, 16, 9, 6
SHARED = THREAT + 2 * _SIDE + _CLOCK + _ATTACK

# The two limits on turns are given by how near they are.
_LEFT_OUT = ("deck", "max_turns", "fatigue_from")
_NUMBERS = [name for name in SEAT_RULES.names or () if name not in _LEFT_OUT]
_GROUPS = np.array([*ROLES, *(of_rank(rank(FIRST_STRIKE) + each) for each in range(RANKS))])
RULE_INPUTS = len(_NUMBERS) + len(_GROUPS)
OPPONENT_INPUTS = len(CHARACTER_FIELDS)
_OF_A_CHARACTER = [_NUMBERS.index(name) for name in CHARACTER_FIELDS]
_DEFAULT = packed(Rules())["seats"][0, 0]


def rule_inputs(rules: np.ndarray) -> np.ndarray:
    """For an array of packed rules, by game and seat: how far each of the seat's rules is from its
    default, and then how far each of the opponent's character is from the seat's own."""
    rules = rules["seats"]
    most = {"potions_per_turn": 4}  # more are never drunk
    columns = [
        np.log2(
            (1 + rules[name].clip(0, most.get(name))) / (1 + _DEFAULT[name].clip(0, most.get(name)))
        )
        for name in _NUMBERS
    ]
    kept = np.bitwise_count(rules["deck"][..., None] & _GROUPS) / np.bitwise_count(_GROUPS)
    own = np.stack(columns, axis=-1)
    theirs = (own[:, ::-1] - own)[..., _OF_A_CHARACTER]
    return np.concatenate([own, kept - 1, theirs], axis=-1).astype(np.float32, order="C")


@compiled
def _run(hand: Cards, card: int, step: int) -> int:
    """About the most hits of a chain from this strike, by same-rank links and steps one way."""
    hits, number, entries = 0, rank(card), 1 << card
    hand = (hand | entries) & STRIKES
    while entries:
        level = hand & of_rank(number)
        hits += count(level)
        exits = level & ~entries if count(entries) == 1 and level != entries else level
        number += step
        entries = hand & of_rank(number)
        if count(exits) == 1:
            entries &= ~of_suit(suit(lowest(exits)))
    return hits


@compiled
def _share(part: int, whole: int) -> np.float32:
    return min(np.float32(part) / np.float32(max(whole, 1)), np.float32(1))


@compiled
def describe_threat(
    rules: SeatRules, hand: Cards, rage: int, target_hp: int, out: np.ndarray, at: int
) -> None:
    """What a hand could do in one attack, if nothing were blocked or broken."""
    up, down, strikes = 0, 0, hand & STRIKES
    while strikes:
        card = lowest(strikes)
        strikes &= strikes - 1
        up, down = max(up, _run(hand, card, 1)), max(down, _run(hand, card, -1))
    combos, kings = count(hand & COMBOS), count(hand & FINISHERS)
    hits = min(up + combos, count(hand & STRIKES))
    before_finisher = min(up + combos - 1, hits)
    each = rules.rage_damage if rage else rules.strike_damage
    damage = each * hits + rules.heavy_bonus * min(hits, count(hand & heavies(rules)))
    finishes = hits and combos and kings and can_finish(rules, before_finisher, combos)
    if finishes:
        damage += finisher_damage(rules, before_finisher) - each * (hits - before_finisher)
    out[at], out[at + 1], out[at + 2] = up / 3, down / 3, hits / 3
    out[at + 3], out[at + 4] = _share(damage, target_hp), damage >= target_hp
    out[at + 5], out[at + 6] = 1 if finishes else 0, 2 * _share(damage, rules.start_hp)
    out[at + 7] = min(combos, count(hand & HEAVIES)) / 2  # potions


@compiled
def _describe_side(
    rules: SeatRules, hp: int, rage: int, cards: int, target_hp: int, out: np.ndarray, at: int
) -> None:
    strike = rules.rage_damage if rage else rules.strike_damage
    finisher = finisher_damage(rules, rules.finisher_min_hits)
    for index, damage in enumerate((strike, strike + rules.heavy_bonus, finisher)):
        out[at + 2 * index] = _share(damage, target_hp)
        out[at + 2 * index + 1] = damage >= target_hp
    out[at + 6] = _share(hp, rules.start_hp)
    out[at + 7] = _share(rules.start_hp - hp, rules.potion_heal)
    out[at + 8] = _share(rules.start_hp - hp, 3 * rules.potion_heal)
    if rules.rage_threshold:
        out[at + 9] = 1 - _share(max(hp - rules.rage_threshold, 0), 6)
        out[at + 10] = rage and hp + rules.potion_heal > rules.rage_threshold
    out[at + 11] = _share(strike, 4)
    out[at + 12] = _share(max(rules.refill_to - cards, 0), 5)
    out[at + 13] = _share(max(cards - rules.trim_to, 0), 4)
    out[at + 14] = 1 - _share(rules.hand_limit - cards, 4)
    out[at + 15] = _share(cards, rules.refill_to + rules.trim_to)


@compiled
def _describe_clock(view: View, rules: RulesRecord, out: np.ndarray, at: int) -> None:
    left = rules.max_turns - view.turns_played
    if 1 <= left <= 4:
        out[at + left - 1] = 1
    out[at + 4] = 1 - _share(left, 20)
    if rules.fatigue_from:
        wait = max(rules.fatigue_from - view.turns_played - 1, 0)
        out[at + 5], out[at + 6], out[at + 7] = wait == 0, 1 - _share(wait, 8), 1 - _share(wait, 50)
    out[at + 8] = 1 - _share(view.pile_size, 6)


@compiled
def _describe_attack(view: View, rules: SeatRules, out: np.ndarray, at: int) -> None:
    """`rules` are the attacker's."""
    if view.strike and view.my_attack:
        card = lowest(view.strike)
        out[at], out[at + 1] = (
            (_run(view.hand, card, 1) - 1) / 2,
            (_run(view.hand, card, -1) - 1) / 2,
        )
    if view.strike:
        for more in range(3):
            out[at + 2 + more] = can_finish(rules, view.hits + more, view.combos + 1)
        victim_hp = view.opp_hp if view.my_attack else view.my_hp
        out[at + 5] = _share(finisher_damage(rules, view.hits), victim_hp)


@compiled
def describe_stakes(
    view: View, rules: RulesRecord, per_suit: int, out: np.ndarray, at: int
) -> None:
    """Adds to a row of zeros: to the end of each suit's columns, and `SHARED` more from `at`."""
    for card in range(FIRST_STRIKE, FIRST_STRIKE + SUITS * RANKS):
        if has(view.hand, card):
            column = (suit(card) + 1) * per_suit - PER_SUIT + rank(card) - rank(FIRST_STRIKE)
            out[column] = (_run(view.hand, card, 1) - 1) / 2
            out[column + RANKS] = (_run(view.hand, card, -1) - 1) / 2
    own, theirs = rules.seats[view.seat & 1], rules.seats[~view.seat & 1]
    describe_threat(own, view.hand, view.my_rage, view.opp_hp, out, at)
    at += THREAT
    _describe_side(own, view.my_hp, view.my_rage, view.my_hand_size, view.opp_hp, out, at)
    at += _SIDE
    _describe_side(theirs, view.opp_hp, view.opp_rage, view.opp_hand_size, view.my_hp, out, at)
    _describe_clock(view, rules, out, at + _SIDE)
    _describe_attack(view, own if view.my_attack else theirs, out, at + _SIDE + _CLOCK)
