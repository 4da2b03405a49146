"""Moving cards between pile, hands and discards, and what each move tells the opponent."""

from duwang_env.duwang.engine.bits import count, lowest
from duwang_env.duwang.engine.cards import NO_CARD, Card, Cards, bit, has
from duwang_env.duwang.engine.chance import any_of
from duwang_env.duwang.engine.jit import compiled
from duwang_env.duwang.engine.log import Consequence, Log, note
from duwang_env.duwang.engine.state import NOBODY, State


@compiled
def trace(game: State, player: int, cards: Cards) -> None:
    """The opponent learns that the player's whole hand lies among `cards`."""
    game.traced[player] = cards
    game.traced_held[player] = count(game.hand[player])
    game.traced_buried[player] = 0
    game.traced_either[player] = 0


@compiled
def reshuffle(game: State, log: Log) -> None:
    """With the pile empty, each player can name the other's cards by elimination (D3)."""
    game.pile = game.face_up | game.buried[0] | game.buried[1]
    game.face_up = 0
    for player in range(2):
        trace(game, player, game.hand[player] | game.buried[player])
        game.buried[player] = 0
    note(log, Consequence.RESHUFFLE.value, NOBODY, NO_CARD, 0)


@compiled
def next_card(game: State, log: Log) -> Card:
    if log.script_used < log.script_size:
        card = log.script[log.script_used]
        if has(game.pile, card) and not log.script_failed:
            log.script_used += 1
            return card
        log.script_failed = True
    return any_of(game, game.pile)


@compiled
def draw(game: State, log: Log, player: int, cards: int) -> None:
    """D3."""
    for _ in range(cards):
        if game.pile == 0:
            if game.face_up | game.buried[0] | game.buried[1] == 0:
                return
            reshuffle(game, log)
        card = next_card(game, log)
        game.pile &= ~bit(card)
        game.hand[player] |= bit(card)
        note(log, Consequence.DRAW.value, player, card, 0)


@compiled
def reveal(game: State, player: int, card: Card) -> None:
    """A card played face up joins the discards at once (D3)."""
    if has(game.traced[player], card):
        if game.traced_held[player]:
            game.traced_held[player] -= 1
        elif game.traced_either[player]:
            game.traced_either[player] -= 1
    game.traced[0] &= ~bit(card)
    game.traced[1] &= ~bit(card)
    game.hand[player] &= ~bit(card)
    game.face_up |= bit(card)


@compiled
def bury(game: State, player: int, card: Card) -> None:
    """Discard face down. The opponent's counts change the same way whichever card it is."""
    if game.traced_held[player]:
        if game.traced_held[player] == count(game.hand[player]):
            game.traced_buried[player] += 1
        else:
            game.traced_either[player] += 1
        game.traced_held[player] -= 1
    game.hand[player] &= ~bit(card)
    game.buried[player] |= bit(card)


@compiled
def show_hand(game: State, log: Log, player: int) -> None:
    """D10."""
    placed = game.traced_held[player] + game.traced_buried[player] + game.traced_either[player]
    if placed == count(game.traced[player]):
        # None of the traced cards can be in the pile, so those not shown are known discards.
        deduced = game.traced[player] & ~game.hand[player]
        game.buried[player] &= ~deduced
        game.face_up |= deduced
        game.traced[1 - player] &= ~deduced
    trace(game, player, game.hand[player])
    cards = game.hand[player]
    while cards:
        note(log, Consequence.SHOW.value, player, lowest(cards), 0)
        cards &= cards - 1
