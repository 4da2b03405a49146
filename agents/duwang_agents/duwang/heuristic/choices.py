"""The heuristic's answer to each decision, and its play of both seats in a rollout."""

import numpy as np

from duwang_agents.duwang.heuristic.planning import Stack, plan, strike_damage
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
    Card,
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
from duwang_env.duwang.engine.legal import follow_ups, heavies
from duwang_env.duwang.engine.observation import decode, gather
from duwang_env.duwang.engine.play import play
from duwang_env.duwang.engine.state import OVER, Decision, SeatRules
from duwang_env.duwang.engine.turn import is_fatigued
from duwang_env.duwang.engine.view import links_of, look

_KING_BLOCK_VALUE = 2  # a sure block, in points of damage


@compiled
def best_attack(view: View, rules: SeatRules, stack: Stack, hand: Cards) -> tuple[int, int]:
    return plan(view, rules, stack, hand, hand & STRIKES, False)


@compiled
def highest_of(cards: Cards) -> int:
    while cards & (cards - 1):
        cards &= cards - 1
    return lowest(cards) if cards else PASS


@compiled
def ranks_below(card: Card) -> Cards:
    return bit(card - suit(card)) - 1


@compiled
def potion_helps(view: View, rules: SeatRules) -> bool:
    return rules.potion_heal > 0 and rules.start_hp - view.my_hp >= (rules.potion_heal + 1) // 2


@compiled
def least_useful(view: View, rules: SeatRules, stack: Stack, cards: Cards) -> int:
    """The card whose loss leaves the best mix of chain, potions and breaks."""
    choice, best = PASS, -1
    while cards:
        card = lowest(cards)
        cards &= cards - 1
        rest = view.hand & ~bit(card)
        potions = min(count(rest & COMBOS), count(rest & HEAVIES))
        value = 8 * best_attack(view, rules, stack, rest)[0] + 6 * potions * rules.potion_heal
        value += 3 * count(rest & heavies(rules)) + 2 * count(rest & (COMBOS | BREAKS))
        value += count(rest & STRIKES)
        if rules.king_blocks:
            value += 4 * _KING_BLOCK_VALUE * count(rest & FINISHERS)
        if value > best:
            choice, best = card, value
    return choice


@compiled
def act_on_turn(view: View, rules: SeatRules, stack: Stack, legal: int) -> int:
    damage, opener = best_attack(view, rules, stack, view.hand)
    next_turn = view.turns_played + 2
    if is_fatigued(rules, next_turn) and next_turn <= rules.max_turns:
        damage += 1  # the opponent loses it before they can move
    if legal & COMBOS and potion_helps(view, rules) and damage < view.opp_hp:
        return lowest(legal & COMBOS)
    if has(legal, opener):
        return opener
    return PASS if has(legal, PASS) else MULLIGAN


@compiled
def defend(view: View, rules: SeatRules, stack: Stack, legal: int) -> int:
    """Guard with the strike that its own chain misses least, then the one that stops most.

    Where a king may block, it does, unless its own chain needs the king much more.
    """
    unseen = STRIKES & rules.deck & ~(view.hand | view.discards | view.my_buried)
    choice, best = PASS, -1
    guards = legal & STRIKES
    while guards:
        guard = lowest(guards)
        guards &= guards - 1
        lower = ranks_below(guard) & (DECK if view.my_stance else of_suit(suit(guard)))
        stops = count(unseen & (lower | of_rank(rank(guard))))
        value = 32 * best_attack(view, rules, stack, view.hand & ~bit(guard))[0] + stops
        if value > best:
            choice, best = guard, value
    if legal & FINISHERS and rules.king_blocks:
        king = lowest(legal & FINISHERS)
        without = best_attack(view, rules, stack, view.hand & ~bit(king))[0]
        if best_attack(view, rules, stack, view.hand)[0] - without <= _KING_BLOCK_VALUE:
            return king
    return choice


@compiled
def add_king(view: View, rules: SeatRules, stack: Stack, king: Card) -> int:
    """Spend a king as a heavy, unless it is worth more later in this chain or as a block."""
    view.hits += 1  # plan from after this strike has landed
    options = view.hand & follow_ups(rules, lowest(view.strike), links_of(view), view.combos)
    kept = plan(view, rules, stack, view.hand, options, True)[0]
    spent = plan(view, rules, stack, view.hand & ~bit(king), options, True)[0] + rules.heavy_bonus
    view.hits -= 1
    if rules.king_blocks and spent + strike_damage(view, rules) < view.opp_hp:
        return king if spent >= kept and rules.heavy_bonus >= _KING_BLOCK_VALUE else PASS
    return king if spent >= kept else PASS


@compiled
def choose(view: View, rules: SeatRules, stack: Stack, legal: int) -> int:
    decision, hand = lowest(view.decision), view.hand
    if decision == Decision.MAIN.value:
        return act_on_turn(view, rules, stack, legal)
    if decision == Decision.DEFEND.value:
        return defend(view, rules, stack, legal)
    if decision == Decision.TRIM.value:
        return least_useful(view, rules, stack, legal & DECK)
    if decision == Decision.MULLIGAN.value:  # keep one of each, but no king that only finishes
        kings_kept = 1 if rules.king_as_heavy or rules.king_blocks else 0
        for role in (FINISHERS, BREAKS, COMBOS, HEAVIES):
            if count(legal & role) > (kings_kept if role == FINISHERS else 1):
                return lowest(legal & role)
        return PASS
    if decision == Decision.CLASH.value:
        top, strikes = highest_of(legal & STRIKES), rules.deck & STRIKES
        strong = 7 * count(strikes & ranks_below(top)) >= 5 * count(strikes)  # 8 or 9, of 52 cards
        return top if count(legal & STRIKES) > 1 and strong else PASS
    if decision == Decision.CLASH_REPLY.value:
        return highest_of(legal & STRIKES)
    if decision == Decision.COUNTER.value:
        return best_attack(view, rules, stack, hand)[1]
    if decision in (Decision.CHAIN.value, Decision.AFTER_COMBO.value):
        damage, card = plan(view, rules, stack, hand, legal & DECK, True)
        return card if damage else PASS
    if decision == Decision.HEAVY.value and rules.king_as_heavy and has(FINISHERS, lowest(legal)):
        return add_king(view, rules, stack, lowest(legal))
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
        action = choose(scratch[0], rules[0].seats[scratch[0].seat & 1], stack, legal)
        # The mask may be narrower than the rules, as when a study forbids a move.
        actions[row] = action if has(legal, action) else lowest(legal)


@kernel
def roll_out(
    games: np.ndarray,
    rules: np.ndarray,
    logs: np.ndarray,
    until: np.ndarray,
    scratch: np.ndarray,
    stack: Stack,
) -> None:
    """Play each game until it ends or has `until` finished turns."""
    for row in range(len(games)):
        game = games[row]
        while game.decision != OVER and game.turns_played < until[row]:
            legal = look(game, rules[0], 0 + game.mover, scratch[0])
            action = choose(scratch[0], rules[0].seats[game.mover], stack, legal)
            if not has(legal, action):
                break
            play(game, rules[0], logs[0], action)
