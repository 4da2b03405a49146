"""Games that try the plain table."""

from typing import ClassVar

from duwang_env import TurnBasedGame

MARKUP = "<img src=x onerror=alert(1)> [bold]{x}\x1b[2J"


class Shells(TurnBasedGame):
    """Seat 1 hides a gem, and seat 0
    guesses which."""

    moves = ("wait", "guess", "hide ruby", "hide opal", "polish")
    names = ("ruby", "opal")

    def start(self):
        self.gem, self.die, self.round = None, None, 0

    def legal(self):
        if self.mover == 0:
            return ["wait", "guess"]
        return ["polish"] if self.gem else ["hide ruby", "hide opal"]

    def play(self, move):
        if move == "guess":
            self.finish([1, -1] if self.gem == "ruby" else [-1, 1])
        elif move == "wait":
            self.gem, self.mover, self.round = None, 1, self.round + 1
        else:
            self.die = self.chance(range(1000))
            self.gem = self.gem or move.removeprefix("hide ")
            self.mover = int(move == "hide opal")  # so how often it is asked is a secret too

    def view(self, seat):
        """Seat 0 is shown a view only when it moves, so the others may hold anything."""
        return {"round": self.round, "gem": self.gem if self.mover == 1 else None}


class Hider:
    gem = "ruby"

    def act(self, observations, masks):
        wanted = Shells.moves.index(f"hide {self.gem}")
        return [wanted if mask[wanted] else mask.argmax() for mask in masks]


class Awkward(TurnBasedGame):
    __doc__ = MARKUP
    moves = ("stop", MARKUP, "2", "1", "Bxc3", "bxc3", "crash", *(f"bid {n}" for n in range(400)))
    names = (MARKUP,)
    reward_range = (-1, 1)
    crashes: ClassVar[bool] = False

    def start(self):
        self.made = 0

    def legal(self):
        return self.moves

    def play(self, move):
        self.made += 1
        if move == "crash" and self.crashes:
            raise ValueError("oops")
        if move == "stop":
            self.finish([1, -1])

    def view(self, seat):
        return {MARKUP: MARKUP, "made": self.made}
