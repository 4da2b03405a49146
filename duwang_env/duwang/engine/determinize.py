"""A random full state that agrees with one player's view, for search."""

from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import COMBOS, HEAVIES, NO_CARD, STRIKES, Cards, bit
from duwang_env.duwang.engine.chance import any_of, below
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import View
from duwang_env.duwang.engine.legal import legal_actions
from duwang_env.duwang.engine.state import NOBODY, Decision, RulesRecord, State
from duwang_env.duwang.engine.view import links_of

# A deal from a real view is accepted about one time in 52 at worst.
_ATTEMPTS = 5000


@compiled
def some_of(world: State, cards: Cards, wanted: int) -> Cards:
    chosen = 0
    for _ in range(min(wanted, count(cards))):
        chosen |= bit(any_of(world, cards & ~chosen))
    return chosen


@compiled
def copy_known(view: View, world: State, me: int) -> None:
    opp = 1 - me
    world.hand[me], world.buried[me], world.face_up = view.hand, view.my_buried, view.discards
    world.traced[me], world.traced[opp] = view.my_traced, view.opp_traced
    world.traced_held[me], world.traced_held[opp] = view.my_traced_held, view.opp_traced_held
    world.traced_buried[me] = view.my_traced_buried
    world.traced_buried[opp] = view.opp_traced_buried
    world.traced_either[me] = view.my_traced_either
    world.traced_either[opp] = view.opp_traced_either
    world.hp[me], world.hp[opp] = view.my_hp, view.opp_hp
    world.turns_played, world.winner = view.turns_played, NOBODY
    world.owner = me if view.my_turn else opp
    world.attacker = me if view.my_attack else opp
    world.stance = me if view.my_stance else opp if view.opp_stance else NOBODY
    world.drank, world.mulliganed = view.drank, view.mulliganed
    world.face_down = lowest(view.my_face_down) if view.my_face_down else NO_CARD
    world.strike = lowest(view.strike) if view.strike else NO_CARD
    world.hits, world.combos, world.links = view.hits, view.combos, links_of(view)
    world.heavy_pending, world.combo_pending = view.heavy_pending, view.combo_pending
    world.breaks = view.breaks


@compiled
def deal_unseen(view: View, world: State, opp: int, unseen: Cards) -> None:
    """Place the traced cards that the counts call for, then fill up from all that is left."""
    hand_size = view.opp_hand_size + view.opp_face_down
    hand = some_of(world, view.opp_traced, 0 + view.opp_traced_held)
    buried = some_of(world, view.opp_traced & ~hand, 0 + view.opp_traced_buried)
    either = some_of(world, view.opp_traced & ~(hand | buried), 0 + view.opp_traced_either)
    while either:
        card = bit(lowest(either))
        either &= ~card
        hand_room, buried_room = hand_size - count(hand), view.opp_buried_size - count(buried)
        if below(world, hand_room + buried_room) < hand_room:
            hand |= card
        else:
            buried |= card
    hand |= some_of(world, unseen & ~(hand | buried), hand_size - count(hand))
    buried |= some_of(world, unseen & ~(hand | buried), view.opp_buried_size - count(buried))
    world.hand[opp], world.buried[opp], world.pile = hand, buried, unseen & ~(hand | buried)


@compiled
def is_coherent(world: State) -> bool:
    """Whether the table holds what the decision is about. A made-up observation's may not."""
    decision = world.decision
    answering = decision == Decision.DEFEND.value or decision == Decision.CLASH_REPLY.value
    mid_attack = decision > Decision.DEFEND.value and decision != Decision.COUNTER.value
    pending = int(world.heavy_pending) + int(world.combo_pending)
    return (
        world.legal != 0
        and min(world.hp[0], world.hp[1]) > 0
        and answering == (world.face_down != NO_CARD)
        and mid_attack == (world.strike != NO_CARD)
        and pending == (decision == Decision.BREAK.value)
    )


@compiled
def determinize(view: View, rules: RulesRecord, pending: int, world: State) -> bool:
    """Deal `world` from its own stream, and say whether any deal fits the view.

    `pending` is the opponent's decision, and is read only when the viewer is waiting. Being
    asked is not taken as evidence of a card, so the opponent may be left with only `pass`.
    """
    me = 1 if view.seat else 0
    opp = 1 - me
    seen = view.hand | view.discards | view.my_buried | view.my_face_down
    if (seen | view.opp_traced) & ~rules.deck:
        return False
    copy_known(view, world, me)
    world.mover = me if view.decision else opp
    world.decision = lowest(view.decision) if view.decision else pending
    promised = STRIKES if view.opp_face_down else 0
    if world.mover == opp and pending == Decision.POTION.value:
        promised = HEAVIES
    elif world.mover == opp and pending == Decision.STANCE_COST.value:
        promised = COMBOS | HEAVIES
    for _ in range(_ATTEMPTS):
        deal_unseen(view, world, opp, rules.deck & ~seen)
        if world.hand[opp] & promised or not promised:
            if view.opp_face_down:
                world.face_down = any_of(world, world.hand[opp] & STRIKES)
                world.hand[opp] &= ~bit(world.face_down)
            world.legal = legal_actions(world, rules)
            return is_coherent(world)
    return False
