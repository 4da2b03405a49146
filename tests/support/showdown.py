"""A game for the lab, so small that its answers can be worked out by listing the rolls."""

from statistics import fmean

from duwang_env import TurnBasedGame

SIDES = {"imp": 4, "elf": 6, "orc": 8}


class Showdown(TurnBasedGame):
    """In turn, each seat takes `sure` points, rolls its hero's die, or sulks. The highest wins."""

    moves = ("take", "roll", "sulk", "fly")

    def __init__(self, heroes=("elf", "elf"), sides=SIDES, sure=3, bonus=0, pays="wins"):
        if not set(heroes) <= set(sides):
            raise ValueError("no such hero")
        self.heroes, self.sides, self.seats = heroes, sides, len(heroes)
        self.sure, self.bonus, self.pays = sure, bonus, pays

    def start(self):
        self.points = [0] * self.seats

    def legal(self):
        return ["take", "roll", "sulk"]

    def play(self, move):
        sides = self.sides[self.heroes[self.mover]]
        if move == "roll":
            self.points[self.mover] = self.chance(range(1, sides + 1))
            self.count("rolled")
        else:
            self.points[self.mover] = self.sure if move == "take" else -9
        if self.mover == 0:
            self.points[0] += self.bonus
        if self.mover < self.seats - 1:
            self.mover += 1
        else:
            self.finish(self.rewards())

    def rewards(self):
        if self.pays == "together":
            return [sum(self.points)] * self.seats
        if self.pays == "points":
            return [each - fmean(self.points) for each in self.points]
        return (
            [int(each == max(self.points)) * 2 - 1 for each in self.points]
            if len(set(self.points)) > 1
            else [0] * self.seats
        )

    def view(self, seat):
        return {"points": self.points}


def first_win_rate(first=6, second=6, sure=3, bonus=0, rolling=(True, True)):
    """Under the best play of two seats, with dice of so many sides. A draw counts a half."""

    def best(pick, sides, may_roll, worth):
        rolled = [fmean(map(worth, range(1, sides + 1)))] if may_roll else []
        return pick([worth(sure), *rolled])

    def answered(ours):
        ours += bonus
        return best(min, second, rolling[1], lambda theirs: (ours > theirs) + (ours == theirs) / 2)

    return best(max, first, rolling[0], answered)


def roll_cost(**rules):
    """The win rate that a seat loses if it may not roll, over both seats."""
    first, second = (first_win_rate(**rules, rolling=n) for n in ((False, True), (True, False)))
    return (second - first) / 2
