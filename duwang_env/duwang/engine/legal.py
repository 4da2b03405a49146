"""What the mover may do at each decision, as a set of actions."""

from duwang_env.duwang.engine.cards import (
    BREAKS,
    CAN_MULLIGAN,
    CAN_PASS,
    CAN_STANCE,
    COMBOS,
    FINISHERS,
    HEAVIES,
    STRIKES,
    Card,
    Cards,
    of_rank,
    of_suit,
    rank,
    suit,
)
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.state import (
    SAME_RANK,
    STEP_DOWN,
    STEP_UP,
    Decision,
    RulesRecord,
    SeatRules,
    State,
)


@compiled
def link_kind(before: Card, after: Card) -> int:
    if rank(after) == rank(before):
        return SAME_RANK
    return STEP_UP if rank(after) > rank(before) else STEP_DOWN


@compiled
def follow_ups(rules: SeatRules, strike: Card, links: int, combos: int) -> Cards:
    """The cards that may follow a strike, given the links and combos used so far (D19, D20)."""
    cards = 0 if links & STEP_DOWN else COMBOS
    if combos:
        return cards | of_rank(rank(strike))
    steps = 0
    if not links & (STEP_DOWN if rules.mixed_chains else ~STEP_UP):
        steps |= of_rank(rank(strike) + 1)
    if not links & (STEP_UP if rules.mixed_chains else ~STEP_DOWN):
        steps |= of_rank(rank(strike) - 1)
    if rules.mixed_chains or not links & ~SAME_RANK:
        cards |= of_rank(rank(strike))
    return cards | steps & STRIKES & ~of_suit(suit(strike))


@compiled
def can_finish(rules: SeatRules, hits: int, combos: int) -> bool:
    """Whether an attack that has just played an unbroken combo is long enough (D22)."""
    return hits + (combos if rules.combos_count_as_hits else 0) >= rules.finisher_min_hits


@compiled
def heavies(rules: SeatRules) -> Cards:
    """The cards that may be added to a strike (D17, D28)."""
    return HEAVIES | FINISHERS if rules.king_as_heavy else HEAVIES


@compiled
def main_actions(game: State, rules: SeatRules, hand: Cards) -> int:
    """D7 to D10."""
    actions = hand & STRIKES if rules.attack_after_potion or not game.drank else 0
    wounded = game.hp[game.owner] < rules.start_hp
    if hand & HEAVIES and wounded and game.drank < rules.potions_per_turn:
        actions |= hand & COMBOS
    if game.drank:
        return actions | CAN_PASS
    if hand & (COMBOS | HEAVIES) or not rules.stance_costs_card:
        actions |= CAN_STANCE
    if not (hand & STRIKES and rules.mulligan_needs_no_strike):
        actions |= CAN_MULLIGAN
    return actions


@compiled
def legal_actions(game: State, rules: RulesRecord) -> int:
    hand, decision = game.hand[game.mover], game.decision
    own = rules.seats[game.mover]
    if decision == Decision.MAIN.value:
        return main_actions(game, own, hand)
    if decision == Decision.TRIM.value:
        return hand
    if decision == Decision.POTION.value:
        return hand & HEAVIES
    if decision == Decision.STANCE_COST.value:
        return hand & (COMBOS | HEAVIES)
    if decision == Decision.MULLIGAN.value:
        return hand | (CAN_PASS if game.mulliganed else 0)
    if decision == Decision.HEAVY.value:
        return hand & heavies(own) | CAN_PASS
    if decision == Decision.BREAK.value:
        return hand & BREAKS | CAN_PASS
    if decision == Decision.CHAIN.value:
        return hand & follow_ups(own, game.strike, game.links, game.combos) | CAN_PASS
    if decision == Decision.AFTER_COMBO.value and can_finish(own, game.hits, game.combos):
        return hand & (STRIKES | FINISHERS) | CAN_PASS
    if decision == Decision.DEFEND.value and own.king_blocks:  # D29
        return hand & (STRIKES | FINISHERS) | CAN_PASS
    return hand & STRIKES | CAN_PASS
