"""The opening exchange: defence, clash and counterattack (D11 to D16)."""

from duwang_env.duwang.engine.cards import FINISHERS, NO_CARD, PASS, Card, has, rank, suit
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.log import Consequence, Log, note
from duwang_env.duwang.engine.state import NOBODY, Decision, State
from duwang_env.duwang.engine.turn import ask, end_turn, lay_face_down
from duwang_env.duwang.engine.zones import reveal


@compiled
def blocks(guard: Card, opener: Card, in_stance: bool) -> bool:
    """A higher strike blocks in the same suit, or in any suit from the stance (D13).

    A king, where the rules let it defend, blocks anything (D29).
    """
    if has(FINISHERS, guard):
        return True
    return rank(guard) > rank(opener) and (in_stance or suit(guard) == suit(opener))


@compiled
def show_down(game: State, log: Log, answer: int) -> Card:
    """Reveal and spend the face-down strike and the answer to it (D11, D15)."""
    hidden = game.face_down
    game.face_down = NO_CARD
    reveal(game, 1 - game.mover, hidden)
    note(log, Consequence.REVEAL.value, 1 - game.mover, hidden, 0)
    if answer != PASS:
        reveal(game, game.mover, answer)
    return hidden


@compiled
def block(game: State, log: Log) -> None:
    note(log, Consequence.BLOCK.value, 1 - game.attacker, NO_CARD, 0)
    end_turn(game)


@compiled
def counterattack(game: State, log: Log) -> None:
    """D16."""
    game.attacker = 1 - game.attacker
    game.strike = NO_CARD
    note(log, Consequence.COUNTERATTACK.value, game.attacker, NO_CARD, 0)
    ask(game, game.attacker, Decision.COUNTER.value)


@compiled
def play_defend(game: State, log: Log, guard: int) -> None:
    opener = game.strike = show_down(game, log, guard)
    in_stance = game.stance == game.mover
    game.stance = NOBODY  # D9: it covers one defence
    if guard != PASS and blocks(guard, opener, in_stance):
        block(game, log)
    elif guard == PASS or rank(guard) != rank(opener):
        ask(game, game.attacker, Decision.HEAVY.value)  # D12
    elif in_stance:
        counterattack(game, log)  # D14
    else:
        game.decision = Decision.CLASH.value


@compiled
def play_clash(game: State, log: Log, action: int) -> None:
    """D14."""
    if action == PASS:
        block(game, log)
    else:
        lay_face_down(game, action, Decision.CLASH_REPLY.value)


@compiled
def play_clash_reply(game: State, log: Log, reply: int) -> None:
    """D15."""
    challenge = show_down(game, log, reply)
    if reply == PASS or rank(challenge) > rank(reply):
        counterattack(game, log)
    else:
        game.decision = Decision.HEAVY.value


@compiled
def play_counter(game: State, action: int) -> None:
    """D16."""
    if action == PASS:
        end_turn(game)
    else:
        lay_face_down(game, action, Decision.DEFEND.value)
