"""Cards and actions as numbers: a card is `4 * (rank - 1) + suit`, and a set is a bit mask."""

from duwang_env.duwang.engine.jit import compiled

Card = int
Cards = int

CARDS = 52
PASS, STANCE, MULLIGAN = 52, 53, 54
ACTIONS = 55
NO_CARD = -1


@compiled
def bit(action: int) -> Cards:
    return 1 << action


@compiled
def rank(card: Card) -> int:
    return (card >> 2) + 1


@compiled
def suit(card: Card) -> int:
    return card & 3


@compiled
def of_rank(number: int) -> Cards:
    return 0b1111 << 4 * (number - 1)


@compiled
def of_suit(number: int) -> Cards:
    return 0x1111111111111 << number


@compiled
def has(cards: Cards, card: Card) -> bool:
    return cards >> card & 1 == 1


DECK = bit(CARDS) - 1
COMBOS = of_rank(1) | of_rank(2)
STRIKES = sum(of_rank(number) for number in range(3, 10))
BREAKS = of_rank(10)
HEAVIES = of_rank(11) | of_rank(12)
FINISHERS = of_rank(13)
FIRST_STRIKE, STRIKE_CARDS = 8, 28

CAN_PASS, CAN_STANCE, CAN_MULLIGAN = bit(PASS), bit(STANCE), bit(MULLIGAN)
