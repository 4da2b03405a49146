"""The network's inputs once more, as arithmetic on whole batches, which an ONNX graph can hold.

It follows `card_features.py` and `rule_features.py` function by function, and a test holds it to
them. A set of cards is a row of ones and zeros, a number is a column, and "and" is a product.
"""

from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np

from duwang_agents.duwang.network.card_features import _DIVISORS, _MOST
from duwang_agents.duwang.network.features import OPPONENT, OWN_RESTRICTION
from duwang_agents.duwang.network.moves import RANKS, ROLES, SUITS
from duwang_agents.duwang.network.rule_features import RULE_INPUTS, rule_inputs
from duwang_agents.network import Backend
from duwang_env.duwang.engine.cards import (
    CARDS,
    COMBOS,
    FINISHERS,
    FIRST_STRIKE,
    HEAVIES,
    STRIKE_CARDS,
    Cards,
    has,
)
from duwang_env.duwang.engine.chain import finisher_damage
from duwang_env.duwang.engine.layout import NUMBERS, SETS, SLICES
from duwang_env.duwang.engine.legal import can_finish, heavies
from duwang_env.duwang.rules import Rules, by_seat, packed

_STRIKES = slice(FIRST_STRIKE, FIRST_STRIKE + STRIKE_CARDS)
_BY_SUIT = np.arange(STRIKE_CARDS).reshape(RANKS, SUITS).T  # of the strikes: [suit, rank]


def _members(*sets: Cards) -> np.ndarray:
    """By card and set."""
    return np.array([[has(each, card) for each in sets] for card in range(CARDS)])


def _share(part: Any, whole: Any) -> Any:
    return np.minimum(part / np.maximum(whole, 1), 1)


def _strike_damage(rules: Rules, rage: Any) -> Any:
    return rage * rules.rage_damage + (1 - rage) * rules.strike_damage


def _view(observations: Any) -> SimpleNamespace:
    numbers = np.floor(observations[:, SLICES[NUMBERS[0].name].start :] * _DIVISORS + 0.5)
    return SimpleNamespace(
        numbers=numbers,
        **{field.name: observations[:, SLICES[field.name]] for field in SETS},
        **{field.name: numbers[:, at : at + 1] for at, field in enumerate(NUMBERS)},
    )


def _cards(view: SimpleNamespace, rules: Rules) -> tuple[list[Any], list[Any]]:
    """The parts of each suit's columns, by game, suit and rank; and those of the shared ones."""
    deck = _members(int(packed(rules)["deck"][0]))[:, 0]
    unseen = deck * (1 - np.minimum(view.hand + view.discards + view.my_buried, 1))
    chance = view.opp_traced_held / np.maximum(view.opp_traced.sum(1, keepdims=True), 1)
    planes = [view.hand, unseen, view.opp_traced * chance, view.my_traced * view.hand]
    suits = [plane[:, FIRST_STRIKE + _BY_SUIT] for plane in planes] + [view.strike[:, _BY_SUIT]]
    by_rank, by_role = [each.sum(1) for each in suits], [each @ _members(*ROLES) for each in planes]
    by_rank[1], by_role[1] = by_rank[1] / 4, by_role[1] / 4
    steps = by_role[0][:, np.arange(len(ROLES)).repeat(2)] >= [1, 2] * len(ROLES)
    numbers = np.minimum(view.numbers / _DIVISORS, _MOST)
    low_hp = np.maximum(1 - 2 * numbers[:, :2], 0)
    return suits, [*by_rank, *by_role, steps, low_hp, view.decision, numbers]


def _runs(hand: Any) -> Any:
    """`_run` from every strike at once: by game, direction (up, then down) and strike."""
    directions = np.repeat([1, -1], STRIKE_CARDS)
    ranks, suits = np.divmod(np.tile(np.arange(STRIKE_CARDS), 2), SUITS)
    every_suit = np.arange(SUITS)[:, None]

    def held(steps: int) -> Any:
        """The strikes so many steps on from each start: by game, suit and start."""
        reached = ranks + steps * directions
        cards = FIRST_STRIKE + SUITS * reached.clip(0, RANKS - 1) + every_suit
        return hand[:, cards] * ((reached >= 0) & (reached < RANKS))

    entries: Any = (every_suit == suits)[None]
    level, hits = np.maximum(held(0), entries), 0
    for steps in range(1, RANKS + 1):
        entered, size = entries.sum(1, keepdims=True), level.sum(1, keepdims=True)
        hits = hits + size * (entered > 0)
        if steps < RANKS:
            exits = level - entries * ((size > 1) * (entered == 1))
            level = held(steps)
            entries = level * (1 - exits * (exits.sum(1, keepdims=True) == 1)) * (entered > 0)
    return hits.reshape(len(hand), 2, STRIKE_CARDS)  # type: ignore[attr-defined]


def _threat(view: SimpleNamespace, rules: Rules, runs: Any) -> list[Any]:
    strikes = view.hand[:, _STRIKES]
    longest = (runs * strikes[:, None]).max(2)
    up, down = longest[:, :1], longest[:, 1:]
    combos, kings, added, potion_halves = (
        view.hand @ _members(each) for each in (COMBOS, FINISHERS, heavies(rules), HEAVIES)
    )
    hits = np.minimum(up + combos, strikes.sum(1, keepdims=True))
    before_finisher = np.minimum(up + combos - 1, hits)
    each = _strike_damage(rules, view.my_rage)
    finishes = (hits * combos * kings > 0) * can_finish(rules, before_finisher, combos)
    gain = finisher_damage(rules, before_finisher) - each * (hits - before_finisher)
    damage = each * hits + rules.heavy_bonus * np.minimum(hits, added) + finishes * gain
    return [
        *(up / 3, down / 3, hits / 3),
        *(_share(damage, view.opp_hp), damage >= view.opp_hp),
        *(finishes, 2 * _share(damage, rules.start_hp)),
        np.minimum(combos, potion_halves) / 2,
    ]


def _side(rules: Rules, hp: Any, rage: Any, cards: Any, target_hp: Any) -> list[Any]:
    strike, threshold = _strike_damage(rules, rage), rules.rage_threshold
    finisher = finisher_damage(rules, rules.finisher_min_hits)
    blows = strike, strike + rules.heavy_bonus, finisher
    return [
        *(each for blow in blows for each in (_share(blow, target_hp), blow >= target_hp)),
        _share(hp, rules.start_hp),
        _share(rules.start_hp - hp, rules.potion_heal),
        _share(rules.start_hp - hp, 3 * rules.potion_heal),
        (1 - _share(np.maximum(hp - threshold, 0), 6)) * (threshold > 0),
        rage * (hp + rules.potion_heal > threshold) * (threshold > 0),
        _share(strike, 4),
        _share(np.maximum(rules.refill_to - cards, 0), 5),
        _share(np.maximum(cards - rules.trim_to, 0), 4),
        1 - _share(rules.hand_limit - cards, 4),
        _share(cards, rules.refill_to + rules.trim_to),
    ]


def _clock(view: SimpleNamespace, rules: Rules) -> list[Any]:
    left = rules.max_turns - view.turns_played
    wait = np.maximum(rules.fatigue_from - view.turns_played - 1, 0)
    fatigue = wait == 0, 1 - _share(wait, 8), 1 - _share(wait, 50)
    return [
        *(left == [1, 2, 3, 4], 1 - _share(left, 20)),
        *(each * (rules.fatigue_from > 0) for each in fatigue),
        1 - _share(view.pile_size, 6),
    ]


def _attack(view: SimpleNamespace, own: Rules, theirs: Rules, runs: Any) -> list[Any]:
    def by_attacker(value: Callable[[Rules], Any]) -> Any:
        if own == theirs:
            return value(own)
        return view.my_attack * value(own) + (1 - view.my_attack) * value(theirs)

    begun, hits = view.strike.sum(1, keepdims=True), view.hits + np.arange(3)
    victim_hp = view.my_attack * view.opp_hp + (1 - view.my_attack) * view.my_hp
    return [
        ((runs - 1) / 2 * view.strike[:, None]).sum(2) * view.my_attack,
        begun * by_attacker(lambda rules: can_finish(rules, hits, view.combos + 1)),
        begun * _share(by_attacker(lambda rules: finisher_damage(rules, view.hits)), victim_hp),
    ]


def _told(view: SimpleNamespace, rules: Rules, seat: int, runs: Any) -> list[Any]:
    """The shared columns that depend on the rules, for a viewer in this seat."""
    own, theirs = rules.for_seat(seat), rules.for_seat(1 - seat)
    no_restrictions = np.zeros(OPPONENT - OWN_RESTRICTION)
    return [
        *_threat(view, own, runs),
        *_side(own, view.my_hp, view.my_rage, view.my_hand_size, view.opp_hp),
        *_side(theirs, view.opp_hp, view.opp_rage, view.opp_hand_size, view.my_hp),
        *_clock(view, rules),
        *_attack(view, own, theirs, runs),
        # Adding a column of zeros repeats these for each game.
        0 * view.seat
        + np.insert(rule_inputs(packed(rules))[0, seat], RULE_INPUTS, no_restrictions),
    ]


def features(observations: Any, rules: Rules, told: bool, backend: Backend) -> Any:
    """What `features.features` gives, for traced observations."""
    view, games = _view(observations), len(observations)
    suits, shared = _cards(view, rules)
    if told:
        runs = _runs(view.hand)
        begins = (runs - 1) / 2 * view.hand[:, _STRIKES][:, None]
        suits.append(begins.reshape(games, 2 * RANKS, SUITS).swapaxes(1, 2))
        stakes = backend.join(_told(view, rules, 0, runs), 1)
        if len(set(by_seat(rules))) > 1:
            second = backend.join(_told(view, rules, 1, runs), 1)
            stakes = stakes * (1 - view.seat) + second * view.seat
        shared.append(stakes)
    return backend.join([backend.join(suits, 2).reshape(games, -1), *shared], 1)
