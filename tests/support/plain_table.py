"""The example Duwang in plain Python, played from a position and with given draws."""

import random
from collections import Counter

from examples.plain_duwang import Duwang


class PlainTable(Duwang):
    """One game, begun. Its chance is `draws`, each checked against the pile, or else seeded.

    `position` is as in a record. `rewards` is None until the game is over.
    """

    def __init__(self, position=None, *, draws=None, seed=0, **rules):
        super().__init__(**rules)
        self.position, self.rng = position, random.Random(seed)
        self.draws = None if draws is None else iter(draws)
        self.rewards, self.events = None, Counter()
        self.start()

    def deal(self):
        if self.position is None:
            return super().deal()
        self.owner, self.hp = self.position["turn_owner"], list(self.position["hp"])
        self.hands = [list(hand) for hand in self.position["hands"]]
        self.discards = list(self.position["discards"])
        placed = {card for cards in (self.discards, *self.hands) for card in cards}
        self.pile = [card for card in self.cards if card not in placed]

    def chance(self, options, weights=None):
        if self.draws is None:
            return self.rng.choices(options, weights)[0]
        card = next(self.draws, None)
        assert card in options, f"the next draw, {card}, is not in the pile"
        return card

    def count(self, name):
        self.events[name] += 1

    def finish(self, rewards):
        assert self.rewards is None, "the game ended twice"
        self.rewards = rewards

    def make(self, moves):
        """Play each move of a string, which must be legal."""
        for move in moves.split():
            assert self.rewards is None and move in self.legal(), f"{move} is not legal"
            self.play(move)
