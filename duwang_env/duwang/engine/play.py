"""Starting a game and making a move: the two things that everything else calls."""

from duwang_env.duwang.engine import chain, exchange, turn
from duwang_env.duwang.engine.cards import CAN_PASS, PASS
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.legal import legal_actions
from duwang_env.duwang.engine.log import Log, note
from duwang_env.duwang.engine.state import OVER, Decision, RulesRecord, State


@compiled
def take_first_turn(game: State, rules: RulesRecord, log: Log) -> None:
    """Rules and positions in which fatigue would end the game here are refused beforehand."""
    turn.begin_turn(game, rules, log)
    game.legal = legal_actions(game, rules)


@compiled
def start(game: State, rules: RulesRecord, log: Log) -> None:
    turn.new_game(game, rules)
    turn.deal(game, rules, log)
    take_first_turn(game, rules, log)


@compiled
def apply(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    decision = game.decision
    note(log, decision, game.mover, action, 0)
    if decision == Decision.TRIM.value:
        turn.play_trim(game, rules, action)
    elif decision == Decision.MAIN.value:
        turn.play_main(game, rules, log, action)
    elif decision == Decision.POTION.value:
        turn.play_potion(game, rules, log, action)
    elif decision == Decision.STANCE_COST.value:
        turn.play_stance_cost(game, action)
    elif decision == Decision.MULLIGAN.value:
        turn.play_mulligan(game, log, action)
    elif decision == Decision.DEFEND.value:
        exchange.play_defend(game, log, action)
    elif decision == Decision.CLASH.value:
        exchange.play_clash(game, log, action)
    elif decision == Decision.CLASH_REPLY.value:
        exchange.play_clash_reply(game, log, action)
    elif decision == Decision.COUNTER.value:
        exchange.play_counter(game, action)
    elif decision == Decision.HEAVY.value:
        chain.play_heavy(game, rules, log, action)
    elif decision == Decision.BREAK.value:
        chain.play_break(game, rules, log, action)
    else:
        chain.play_chain(game, rules, log, action)


@compiled
def play(game: State, rules: RulesRecord, log: Log, action: int) -> None:
    """Make a legal move, then pass for whoever has no other choice (D25)."""
    while True:
        apply(game, rules, log, action)
        if game.decision == turn.TURN_ENDS:
            turn.next_turn(game, rules, log)
        if game.decision == OVER:
            return
        game.legal = legal_actions(game, rules)
        if game.legal != CAN_PASS:
            return
        action = PASS
