"""What a player may know (D24). Everything that a player gets is made from these functions."""

from duwang_env.duwang.engine.bits import count
from duwang_env.duwang.engine.cards import CARDS, NO_CARD, STRIKES, bit, has
from duwang_env.duwang.engine.chain import in_rage
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.layout import View
from duwang_env.duwang.engine.log import Consequence
from duwang_env.duwang.engine.state import (
    OVER,
    SAME_RANK,
    STEP_DOWN,
    STEP_UP,
    Decision,
    RulesRecord,
    State,
)


@compiled
def look(game: State, rules: RulesRecord, me: int, view: View) -> int:
    """Fill in a player's view, and return the actions open to them."""
    opp = 1 - me
    asked = game.mover == me and game.decision != OVER
    laid = game.face_down != NO_CARD

    view.hand = game.hand[me]
    view.discards = game.face_up
    view.my_buried = game.buried[me]
    view.strike = 0 if game.strike == NO_CARD else bit(game.strike)
    view.my_face_down = bit(game.face_down) if laid and game.mover != me else 0
    view.opp_face_down = laid and game.mover == me
    view.opp_traced = game.traced[opp] & ~(view.hand | view.my_buried | view.my_face_down)
    view.my_traced = game.traced[me]
    # A waiting player is not told what the other is asked, which could give away a card (D25).
    view.decision = bit(game.decision) if asked else 0

    view.my_hp, view.opp_hp = game.hp[me], game.hp[opp]
    view.my_rage = in_rage(rules.seats[me], game.hp[me])
    view.opp_rage = in_rage(rules.seats[opp], game.hp[opp])
    view.my_stance, view.opp_stance = game.stance == me, game.stance == opp
    view.my_hand_size, view.opp_hand_size = count(game.hand[me]), count(game.hand[opp])
    view.pile_size, view.opp_buried_size = count(game.pile), count(game.buried[opp])
    view.seat, view.turns_played = me, game.turns_played
    view.my_turn, view.my_attack = game.owner == me, game.attacker == me
    view.drank, view.mulliganed = game.drank, game.mulliganed
    view.hits, view.combos, view.breaks = game.hits, game.combos, game.breaks
    view.linked_same = game.links & SAME_RANK != 0
    view.linked_up = game.links & STEP_UP != 0
    view.linked_down = game.links & STEP_DOWN != 0
    view.heavy_pending, view.combo_pending = game.heavy_pending, game.combo_pending
    view.opp_traced_held, view.my_traced_held = game.traced_held[opp], game.traced_held[me]
    view.opp_traced_buried, view.my_traced_buried = game.traced_buried[opp], game.traced_buried[me]
    view.opp_traced_either, view.my_traced_either = game.traced_either[opp], game.traced_either[me]
    return game.legal if asked else 0


@compiled
def links_of(view: View) -> int:
    return SAME_RANK * view.linked_same | STEP_UP * view.linked_up | STEP_DOWN * view.linked_down


def is_private(kind: int, card: int) -> bool:
    """Whether only the player in an event sees its card."""
    if not 0 <= card < CARDS:
        return False
    if kind == Decision.MAIN:
        return has(STRIKES, card)
    return kind in (
        Consequence.DRAW,
        Decision.TRIM,
        Decision.MULLIGAN,
        Decision.CLASH,
        Decision.COUNTER,
    )
