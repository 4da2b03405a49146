"""Random games that a seat cannot tell from the real one.

By replay, each comes with its exact probability, given what the seat was shown and did, if the
others moved evenly at random. The real game is read only by `_knowledge`.
"""

from __future__ import annotations

import copy
import pickle
import random
from typing import TYPE_CHECKING

from duwang_env.core.errors import InputError
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.turn_based.referee import Referee
from duwang_env.core.turn_based.tree import Line

if TYPE_CHECKING:
    from duwang_env.core.turn_based.spec import TurnBasedSpec

# The moves and draws that may be replayed, to list the games at one decision or to hit on one.
_BUDGET = 1_000_000
_OVERHEAD = 10  # of a replay, in moves


def _knowledge(real: Referee) -> tuple[list[bytes], list[str]]:
    """What the mover was shown at each of its decisions, and the moves that it made."""
    game, shown, made = Referee(real.spec).follow((), real.draws), [], []
    for move in map(str, real.steps):
        if game.mover == real.mover:
            shown.append(game.decision())
            made.append(move)
        game.take(move)
    return [*shown, game.decision()], made


def state_of(game: Referee, line: Line) -> object:
    """Lines with the same one have the same future. It is compared, and never loaded."""
    try:
        return pickle.dumps(vars(game.game))
    except Exception:  # the game holds something such as a lambda
        return line


def dealt(game: Referee) -> object:
    """The state of a game in which nobody has moved."""
    return state_of(game, Line((), tuple(game.draws)))


class Belief:
    """Every game that fits a seat's first `decisions`, for as long as they can be listed."""

    def __init__(self, spec: TurnBasedSpec, seat: int) -> None:
        self._spec, self._seat = spec, seat
        self.lines, self.weights, self.decisions = [Line()], [1.0], 0
        self._is_stuck, self._steps = False, -1

    def update(self, real: Referee) -> None:
        if self._steps != len(real.steps):
            self._steps, (self._shown, self._made) = len(real.steps), _knowledge(real)
        while self.decisions < len(self._shown) and not self._is_stuck:
            self._is_stuck = not self._list_next()

    def _list_next(self) -> bool:
        """Go on to the next decision by every line, unless they are too many."""
        own = self._made[self.decisions - 1] if self.decisions else None
        pairs = zip(self.lines, self.weights, strict=True)
        waiting = [(line if own is None else line.then(own), weight) for line, weight in pairs]
        fits: dict[object, tuple[Line, float]] = {}
        spent = 0
        while waiting:
            others: dict[object, tuple[Line, float]] = {}  # where another seat is to move
            legal: dict[Line, list[str]] = {}
            while waiting:
                line, weight = waiting.pop()
                spent += _OVERHEAD + len(line.moves) + len(line.draws)
                if spent > _BUDGET:
                    return False
                if isinstance(game := line.reach(self._spec), list):
                    waiting += [(after, weight * odds) for after, odds in game]
                    continue
                is_own = game.mover == self._seat
                if game.mover == NO_MOVER or (
                    is_own and game.decision() != self._shown[self.decisions]
                ):
                    continue
                found, state = fits if is_own else others, state_of(game, line)
                first, earlier = found.get(state, (line, 0.0))
                found[state] = first, earlier + weight
                if not is_own and first is line:
                    legal[line] = game.legal()
            for line, weight in others.values():
                waiting += [(line.then(move), weight / len(legal[line])) for move in legal[line]]
        if not fits:
            raise self._spec.fault("start", "or play takes chance from elsewhere; run check_game")
        total = sum(weight for _, weight in fits.values())
        self.lines = [line for line, _ in fits.values()]
        self.weights = [weight / total for _, weight in fits.values()]
        self.decisions += 1
        return True

    def sample(self, luck: random.Random) -> Referee:
        """Take a listed game, and play any later decisions at random until a try fits them all."""
        spent = 0
        while spent < _BUDGET:
            (line,) = luck.choices(self.lines, self.weights)
            game = Referee(self._spec).follow(*line, luck)
            if all(self._fits(game, at, luck) for at in range(self.decisions, len(self._shown))):
                return game
            spent += _OVERHEAD + len(game.steps) + len(game.draws)
        raise InputError(
            f"the game {self._spec.name} is too slow to resample by replay, since too few games "
            f"fit what seat {self._seat} has seen; give its class a method resample(self, seat) "
            "that redraws with self.chance all that the seat does not know"
        )

    def _fits(self, game: Referee, decision: int, luck: random.Random) -> bool:
        if decision:
            game.take(self._made[decision - 1])
        while game.mover not in (self._seat, NO_MOVER):
            game.take(luck.choice(game.legal()))
        return game.mover == self._seat and game.decision() == self._shown[decision]


def by_replay(real: Referee, luck: random.Random) -> Referee:
    belief = real.beliefs.setdefault(real.mover, Belief(real.spec, real.mover))
    belief.update(real)
    game = belief.sample(luck)
    game.beliefs[real.mover] = known = copy.copy(belief)  # so that it resamples as cheaply
    known._steps = len(game.steps)
    return game


def by_copy(real: Referee, luck: random.Random) -> Referee:
    """Where nothing is hidden, only the chance to come is new."""
    return Referee(real.spec).follow(real.steps, real.draws[: real.drawn], luck)


def by_author(real: Referee, luck: random.Random) -> Referee:
    game = Referee(real.spec).follow([*real.steps, real.mover], real.draws[: real.drawn], luck)
    if game.mover != real.mover or game.decision() != real.decision():
        raise real.spec.fault("resample", "changed the mover, its view or its legal moves")
    return game
