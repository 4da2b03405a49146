"""A push-your-luck game. Try: duwang balance --game examples.pearl_divers:PearlDivers"""

from duwang_env import TurnBasedGame


class PearlDivers(TurnBasedGame):
    """Dive for pearls. Each stroke down finds as many pearls as the depth that it reaches, unless
    an eel bites, which loses the whole bag. Eels are likelier the deeper you are. Surface to keep
    the bag. Once a game, a lantern makes a stroke safe. The first to keep `target` pearls wins."""

    moves = ("dive", "lantern", "surface")
    reward_range = (-1, 1)
    perfect_information = True  # nothing is hidden

    def __init__(self, target: int = 20, head_start: int = 0, seats: int = 2) -> None:
        self.target = target
        self.head_start = head_start  # pearls for everybody but the first player
        self.seats = seats

    def start(self) -> None:
        self.pearls = [0] + [self.head_start] * (self.seats - 1)
        self.lanterns = [True] * self.seats
        self.depth = self.bag = self.mover = 0

    def legal(self) -> list[str]:
        moves = ["dive", "surface"] if self.bag else ["dive"]
        return [*moves, "lantern"] if self.lanterns[self.mover] else moves

    def play(self, move: str) -> None:
        if move == "surface":
            self.pearls[self.mover] += self.bag
            self.end_turn()
        elif move == "dive" and self.chance(["eel", "pearls"], [self.depth + 1, 5]) == "eel":
            self.count("bite")
            self.end_turn()
        else:
            if move == "lantern":
                self.lanterns[self.mover] = False
            self.depth += 1
            self.bag += self.depth

    def end_turn(self) -> None:
        if self.pearls[self.mover] >= self.target:
            self.finish([1 if seat == self.mover else -1 for seat in range(self.seats)])
        self.depth = self.bag = 0
        self.mover = (self.mover + 1) % self.seats

    def view(self, seat: int) -> dict:
        return {
            "pearls": self.pearls[seat:] + self.pearls[:seat],  # the seat's own come first
            "lanterns": self.lanterns[seat:] + self.lanterns[:seat],
            "depth": self.depth,
            "bag": self.bag,
        }
