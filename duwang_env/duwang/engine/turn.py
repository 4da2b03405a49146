"""The shape of a game and of a turn, and the turn owner's own decisions (D1 to D10, D30)."""

from duwang_env.duwang.engine.bits import count
from duwang_env.duwang.engine.cards import (
    COMBOS,
    MULLIGAN,
    NO_CARD,
    PASS,
    STANCE,
    Card,
    bit,
    has,
)
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.log import Consequence, Log, note
from duwang_env.duwang.engine.state import NOBODY, OVER, Decision, RulesRecord, State
from duwang_env.duwang.engine.zones import bury, draw, reveal, show_hand, trace

# Not a decision: `play` hands the turn over before anybody is asked.
TURN_ENDS = OVER + 1


@compiled
def ask(game: State, player: int, decision: int) -> None:
    game.mover = player
    game.decision = decision


@compiled
def end_turn(game: State) -> None:
    game.decision = TURN_ENDS


@compiled
def end_game(game: State, winner: int) -> None:
    game.decision = OVER
    game.winner = winner
    game.legal = 0


@compiled
def lay_face_down(game: State, strike: Card, answer: int) -> None:
    """The mover lays a strike, and the opponent must answer without seeing it (D11, D15)."""
    game.hand[game.mover] &= ~bit(strike)
    game.face_down = strike
    ask(game, 1 - game.mover, answer)


@compiled
def clear_table(game: State) -> None:
    game.attacker = game.owner
    game.heavy_pending = game.combo_pending = False
    game.face_down = game.strike = NO_CARD
    game.drank = game.mulliganed = game.hits = game.combos = game.links = game.breaks = 0


@compiled
def new_game(game: State, rules: RulesRecord) -> None:
    """Everything before the deal. The random stream goes on from where it was."""
    game.pile, game.face_up = rules.deck, 0  # D26
    for player in range(2):
        game.hand[player] = game.buried[player] = 0
        game.hp[player] = rules.seats[player].start_hp
        trace(game, player, game.hand[player])
    game.turns_played = game.owner = 0
    game.winner = game.stance = NOBODY


@compiled
def deal(game: State, rules: RulesRecord, log: Log) -> None:
    """D1."""
    for player in range(2):
        draw(game, log, player, rules.second_hand if player else rules.first_hand)


@compiled
def trim_or_act(game: State, rules: RulesRecord) -> None:
    too_many = count(game.hand[game.owner]) > rules.trim_to
    ask(game, game.owner, Decision.TRIM.value if too_many else Decision.MAIN.value)


@compiled
def is_fatigued(rules: RulesRecord, turn: int) -> bool:
    """Whether the owner of this turn, counting from 1, loses 1 HP as it begins (D30)."""
    return 0 < rules.fatigue_from <= turn


@compiled
def begin_turn(game: State, rules: RulesRecord, log: Log) -> None:
    """D30, then D6."""
    owner = 0 + game.owner
    clear_table(game)
    note(log, Consequence.TURN.value, owner, NO_CARD, game.turns_played + 1)
    if is_fatigued(rules, game.turns_played + 1):
        game.hp[owner] -= 1
        note(log, Consequence.FATIGUE.value, owner, NO_CARD, 1)
        note(log, Consequence.HP.value, owner, NO_CARD, game.hp[owner])
        if game.hp[owner] == 0:
            end_game(game, 1 - owner)
            return
    draw(game, log, owner, rules.seats[owner].refill_to - count(game.hand[owner]))
    trim_or_act(game, rules)


@compiled
def next_turn(game: State, rules: RulesRecord, log: Log) -> None:
    if game.stance != game.owner:
        game.stance = NOBODY  # D9: it lapses unused
    game.turns_played += 1
    if game.turns_played >= rules.max_turns:
        end_game(game, NOBODY)  # D5
    else:
        game.owner = 1 - game.owner
        begin_turn(game, rules, log)


@compiled
def play_trim(game: State, rules: RulesRecord, card: Card) -> None:
    bury(game, game.owner, card)
    trim_or_act(game, rules)


@compiled
def take_stance(game: State) -> None:
    game.stance = game.owner
    end_turn(game)


@compiled
def play_main(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    """D7."""
    if action == PASS:
        end_turn(game)
    elif action == STANCE:
        if rules.stance_costs_card:
            game.decision = Decision.STANCE_COST.value
        else:
            take_stance(game)
    elif action == MULLIGAN:
        if rules.mulligan_needs_no_strike:
            show_hand(game, log, game.owner)
        game.decision = Decision.MULLIGAN.value
    elif has(COMBOS, action):
        reveal(game, game.owner, action)
        game.decision = Decision.POTION.value
    else:
        lay_face_down(game, action, Decision.DEFEND.value)


@compiled
def play_potion(game: State, rules: RulesRecord, log: Log, heavy: Card) -> None:
    """D8."""
    owner = game.owner
    reveal(game, owner, heavy)
    own = rules.seats[owner]
    healed = min(own.potion_heal, own.start_hp - game.hp[owner])
    game.hp[owner] += healed
    game.drank += 1
    note(log, Consequence.HEAL.value, owner, NO_CARD, healed)
    note(log, Consequence.HP.value, owner, NO_CARD, game.hp[owner])
    game.decision = Decision.MAIN.value


@compiled
def play_stance_cost(game: State, card: Card) -> None:
    """D9."""
    reveal(game, game.owner, card)
    take_stance(game)


@compiled
def play_mulligan(game: State, log: Log, action: int) -> None:
    """D10."""
    if action == PASS:
        draw(game, log, 0 + game.owner, 0 + game.mulliganed)
        end_turn(game)
    else:
        bury(game, game.owner, action)
        game.mulliganed += 1
