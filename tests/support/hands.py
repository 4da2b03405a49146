"""Set up a game from two hands, so that a test reads like a hand of the game."""

from duwang_env.duwang_v0 import Game, Rules
from examples.plain_duwang import DECK, FINISHERS, RANK, STRIKES

ATTACKER, DEFENDER = 0, 1

# Unlisted draws take the cards least likely to raise a decision: finishers, then strikes from the
# top rank down. Combos, heavies and breaks come last.
QUIET_FIRST = sorted(
    DECK, key=lambda card: (card not in FINISHERS, card not in STRIKES, -RANK[card])
)


def position(attacker="", defender="", *, hp=None, draws="", pile=None, **fields):
    """A game at the start of a turn of the attacker, who is `player_0`.

    `draws` are the first cards drawn, and the rest of the pile follows in a fixed order. If `pile`
    is given it is the whole pile, and every other card is a face-up discard. `fields` go to
    `Rules`. Here `refill_to` is 1 and `trim_to` is `hand_limit` unless given, so that each hand is
    played just as it is written.
    """
    fields.setdefault("refill_to", 1)
    fields.setdefault("trim_to", fields.get("hand_limit", Rules().hand_limit))
    rules = Rules(**fields)
    hands = [attacker.split(), defender.split()]
    unheld = cards(rules.deck) - {*hands[0], *hands[1]}
    rest = [card for card in QUIET_FIRST if card in unheld]
    in_pile = rest if pile is None else pile.split()
    listed = draws.split()
    start = {
        "turn_owner": ATTACKER,
        "hp": list(hp or (rules.start_hp, rules.start_hp)),
        "hands": hands,
        "discards": [card for card in rest if card not in in_pile],
    }
    order = listed + [card for card in in_pile if card not in listed]
    return Game(rules, seed=0, position=start, draws=order)


def cards(names):
    """The set of the cards, or other moves, in a string."""
    return set(names.split())


def asked(game):
    """Who must move, and in which decision."""
    return game.player, game.decision


def table(game):
    """Everything on the table, hidden cards included."""
    return game.view("referee")
