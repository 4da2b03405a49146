"""Planted games, in each of which a search that cheats or plans wrongly gives itself away."""

import numpy as np

from duwang_agents import Traits
from duwang_env import TurnBasedGame

LETTERS = ("a", "b", "c", "d")


class GuessTheCard(TurnBasedGame):
    moves = names = LETTERS

    def start(self):
        self.card = self.chance(LETTERS)

    def legal(self):
        return LETTERS

    def play(self, move):
        self.finish([1, -1] if move == self.card else [-1, 1])

    def view(self, seat):
        return {"card": self.card if seat else None}


class CallTheDie(GuessTheCard):
    perfect_information = True

    def start(self):
        self.card = None

    def play(self, move):
        self.card = self.chance(LETTERS)
        super().play(move)


class Doors(GuessTheCard):
    moves = (*LETTERS, "enter", "leave")
    entered = False

    def legal(self):
        return LETTERS if self.entered else ("enter", "leave")

    def play(self, move):
        if move == "leave":
            self.finish([0, 0])
        elif move == "enter":
            self.entered = True
        else:
            super().play(move)

    def view(self, seat):
        return super().view(seat) | {"entered": self.entered}


class Gamble(GuessTheCard):
    moves = (*LETTERS, "roll", "leave")
    perfect_information = True

    def start(self):
        self.card = None

    def legal(self):
        return LETTERS if self.card else ("roll", "leave")

    def play(self, move):
        if move == "leave":
            self.finish([0, 0])
        elif move == "roll":
            self.card = self.chance(LETTERS)
        else:
            super().play(move)

    def view(self, seat):
        return {"card": self.card}


class Relay(TurnBasedGame):
    """The first seat keeps a little, or leaves it to another seat to give it more or nothing."""

    moves, seats = ("keep", "next", "last", "give", "deny"), 3
    perfect_information = True

    def start(self):
        self.mover = 0

    def legal(self):
        return ("give", "deny") if self.mover else ("keep", "next", "last")

    def play(self, move):
        if move in ("next", "last"):
            self.mover = self.moves.index(move)
        elif move == "keep":
            self.finish([0.6, 0, 0])
        else:
            self.finish([1, 0, 1] if move == "give" else [0, 1, 0])

    def view(self, seat):
        return {"mover": self.mover}


class Heap(TurnBasedGame):
    """Whoever takes the last stone gets 1, and the other 0. A multiple of 3 is lost."""

    moves, reward_range = ("one", "two"), (0, 1)
    perfect_information = True

    def __init__(self, heap=10):
        self.heap = heap

    def start(self):
        self.mover = 0

    def legal(self):
        return self.moves[: self.heap]

    def play(self, move):
        self.heap -= 1 + self.moves.index(move)
        if not self.heap:
            self.finish([int(seat == self.mover) for seat in range(2)])
        self.mover = 1 - self.mover

    def view(self, seat):
        return {"heap": self.heap}


def first_legal(observation, mask):
    return mask.argmax()


class Even:
    traits = Traits(trusted=True)  # which is not believed

    def reset(self, rules, seed):
        self.random = np.random.default_rng(seed)

    def act(self, observations, action_masks):
        return (self.random.random(action_masks.shape) * action_masks).argmax(axis=1)

    def probabilities(self, observations, action_masks):
        return action_masks / action_masks.sum(axis=1, keepdims=True)


class Valued(Even):
    def value(self, observations):
        return np.zeros(len(observations))


class KnowsTheHeap(Even):
    def value(self, observations):
        return (observations.max(axis=1) % 3 != 0).astype(float)


class Listener:
    def act(self, observations, action_masks, events):
        return action_masks.argmax(axis=1)


class Spy:
    """It names the card that it finds inside whatever it is given."""

    traits = Traits(trusted=True, resamples=True)

    def act(self, observations, action_masks, resample=None):
        if resample is None:
            return action_masks.argmax(axis=1)
        return np.array([LETTERS.index(each.game.card) for each in resample._games.objects])


class Needle(GuessTheCard):
    """The first seat is shown one deal of a billion, which no replay will hit on."""

    def start(self):
        super().start()
        self.hand = [self.chance(range(1000)) for _ in range(3)]

    def view(self, seat):
        return {"hand": self.hand}
