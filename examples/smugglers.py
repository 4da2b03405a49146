"""A game of hidden cards with characters. Try: duwang solve --game examples.smugglers:Smugglers"""

from collections.abc import Sequence

from duwang_env import TurnBasedGame

WORTH = {"fish": 1, "silk": 2, "gold": 3}
DECK = ["fish"] * 4 + ["silk"] * 2 + ["gold"] * 2
CHARACTERS = ("sailor", "noble", "sleuth")


class Smugglers(TurnBasedGame):
    """Each player is dealt `cards` secret cards. In turn, one ships a card face down, and the other
    waves it through or inspects it. A card that is waved through scores its worth: fish 1, silk 2
    and gold 3. Inspected fish scores 3, while silk or gold is seized, and scores 1 for the
    inspector. When the hands are empty, the higher score wins.

    A sailor's fish scores 1 more if it is waved through. A noble's silk cannot be seized. A sleuth
    scores 2 for a seizure."""

    moves = ("ship fish", "ship silk", "ship gold", "wave", "inspect")
    names = (*WORTH, *CHARACTERS)
    mechanics = {"smuggling": ("ship silk", "ship gold")}  # noqa: RUF012
    reward_range = (-1, 1)

    def __init__(self, characters: Sequence[str] = ("sailor", "noble"), cards: int = 2) -> None:
        if len(characters) != 2 or not set(characters) <= set(CHARACTERS):
            raise ValueError(f"characters must list two of {', '.join(CHARACTERS)}")
        if cards not in range(1, 5):
            raise ValueError("cards must be from 1 to 4")
        self.characters, self.cards = characters, cards

    def start(self) -> None:
        deck = list(DECK)
        self.hands: list[list[str]] = [[], []]
        for hand in self.hands:
            for _ in range(self.cards):
                hand.append(self.chance(deck))
                deck.remove(hand[-1])
        self.scores = [0, 0]
        self.cargo: str | None = None  # the card that is face down
        self.shipped: list[str] = []  # and those that have been turned up

    def legal(self) -> list[str]:
        if self.cargo:
            return ["wave", "inspect"]
        return [f"ship {card}" for card in self.hands[self.mover]]

    def play(self, move: str) -> None:
        if self.cargo is None:
            self.cargo = move.removeprefix("ship ")
            self.hands[self.mover].remove(self.cargo)
            self.mover = 1 - self.mover
            return
        self.score(self.cargo, inspected=move == "inspect")
        self.shipped.append(self.cargo)
        self.cargo = None  # the inspector ships next
        if not any(self.hands):
            lead = self.scores[0] - self.scores[1]
            self.finish([0, 0] if lead == 0 else [1, -1] if lead > 0 else [-1, 1])

    def score(self, card: str, inspected: bool) -> None:
        inspector, shipper = self.mover, 1 - self.mover
        case = self.characters[shipper], card
        if not inspected or case == ("noble", "silk"):
            self.scores[shipper] += 2 if case == ("sailor", "fish") else WORTH[card]
        elif card == "fish":
            self.scores[shipper] += 3
        else:
            self.count("seizure")
            self.scores[inspector] += 2 if self.characters[inspector] == "sleuth" else 1

    def view(self, seat: int) -> dict:
        return {
            "character": self.characters[seat],
            "rival": self.characters[1 - seat],
            "hand": self.hands[seat],
            "shipped": self.shipped,
            "scores": [self.scores[seat], self.scores[1 - seat]],
        }
