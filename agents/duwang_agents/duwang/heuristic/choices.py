"""The heuristic's answer to each decision."""

import numpy as np

from duwang_agents.duwang.heuristic.planning import Stack, plan
from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import (
    ACTIONS,
    BREAKS,
    COMBOS,
    DECK,
    FINISHERS,
    HEAVIES,
    MULLIGAN,
    PASS,
    STRIKES,
    Cards,
    bit,
    has,
    of_rank,
    of_suit,
    rank,
    suit,
)
from duwang_env.duwang.engine.jit import compiled, kernel
from duwang_env.duwang.engine.layout import View
from duwang_env.duwang.engine.observation import decode, gather
from duwang_env.duwang.engine.state import Decision, RulesRecord


@compiled
def best_attack(view: View, rules: RulesRecord, stack: Stack, hand: Cards) -> tuple[int, int]:
    return plan(view, rules, stack, hand, hand & STRIKES, False)


@compiled
def highest_of(cards: Cards) -> int:
    while cards & (cards - 1):
        cards &= cards - 1
    return lowest(cards) if cards else PASS


@compiled
def potion_helps(view: View, rules: RulesRecord) -> bool:
    return rules.potion_heal > 0 and rules.start_hp - view.my_hp >= (rules.potion_heal + 1) // 2


@compiled
def least_useful(view: View, rules: RulesRecord, stack: Stack, cards: Cards) -> int:
    """The card whose loss leaves the best mix of chain, potions and breaks."""
    choice, best = PASS, -1
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        rest = view.hand & ~bit(card)
        potions = min(count(rest & COMBOS), count(rest & HEAVIES))
        worth = 8 * best_attack(view, rules, stack, rest)[0] + 6 * potions * rules.potion_heal
        worth += 3 * count(rest & HEAVIES) + 2 * count(rest & (COMBOS | BREAKS))
        worth += count(rest & STRIKES)
        if worth > best:
            choice, best = card, worth
    return choice


@compiled
def act_on_turn(view: View, rules: RulesRecord, stack: Stack, legal: int) -> int:
    damage, opener = best_attack(view, rules, stack, view.hand)
    if legal & COMBOS and potion_helps(view, rules) and damage < view.opp_hp:
        return lowest(legal & COMBOS)
    if has(legal, opener):
        return opener
    return PASS if has(legal, PASS) else MULLIGAN


@compiled
def defend(view: View, rules: RulesRecord, stack: Stack, legal: int) -> int:
    """Guard with the strike that its own chain misses least, then the one that stops most."""
    unseen = STRIKES & ~(view.hand | view.discards | view.my_buried)
    choice, best = PASS, -1
    guards = legal & STRIKES
    while guards:
        guard = lowest(guards)
        guards &= guards - 1
        lower = (bit(guard - suit(guard)) - 1) & (DECK if view.my_stance else of_suit(suit(guard)))
        stops = count(unseen & (lower | of_rank(rank(guard))))
        worth = 32 * best_attack(view, rules, stack, view.hand & ~bit(guard))[0] + stops
        if worth > best:
            choice, best = guard, worth
    return choice


@compiled
def choose(view: View, rules: RulesRecord, stack: Stack, legal: int) -> int:
    decision, hand = lowest(view.decision), view.hand
    if decision == Decision.MAIN.value:
        return act_on_turn(view, rules, stack, legal)
    if decision == Decision.DEFEND.value:
        return defend(view, rules, stack, legal)
    if decision == Decision.TRIM.value:
        return least_useful(view, rules, stack, legal & DECK)
    if decision == Decision.MULLIGAN.value:  # keep one of each but the finisher
        for role in (FINISHERS, BREAKS, COMBOS, HEAVIES):
            if count(legal & role) > (0 if role == FINISHERS else 1):
                return lowest(legal & role)
        return PASS
    if decision == Decision.CLASH.value:
        top = highest_of(legal & STRIKES)
        return top if count(legal & STRIKES) > 1 and rank(top) >= 8 else PASS
    if decision == Decision.CLASH_REPLY.value:
        return highest_of(legal & STRIKES)
    if decision == Decision.COUNTER.value:
        return best_attack(view, rules, stack, hand)[1]
    if decision in (Decision.CHAIN.value, Decision.AFTER_COMBO.value):
        damage, card = plan(view, rules, stack, hand, legal & DECK, True)
        return card if damage else PASS
    return lowest(legal)  # always add a heavy, always break, always finish a potion


@kernel
def choose_all(
    observations: np.ndarray,
    masks: np.ndarray,
    rules: np.ndarray,
    scratch: np.ndarray,
    stack: Stack,
    actions: np.ndarray,
) -> None:
    for row in range(len(actions)):
        decode(observations, row, scratch[0])
        legal = gather(masks, row, 0, ACTIONS)
        action = choose(scratch[0], rules[0], stack, legal)
        # The mask may be narrower than the rules, as under a bar.
        actions[row] = action if has(legal, action) else lowest(legal)
