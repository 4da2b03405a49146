"""The base class of a game that is written in plain Python."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Self, TypeVar, cast

from duwang_env.core.batch_env import BatchEnv
from duwang_env.core.errors import InputError
from duwang_env.core.files import PathLike

if TYPE_CHECKING:
    from duwang_env.core.turn_based.referee import Referee

T = TypeVar("T")


class TurnBasedGame(ABC):
    """A game in plain Python. Write `start`, `legal`, `play` and `view`, and list the `moves`.

    The constructor's arguments are the rules, and must be plain data. Each game is a new object.
    The constructor may set any attribute below, if it depends on the rules.

    Attributes:
        moves: The name of every move.
        names: The words that a view may hold, such as the kinds of card.
        mechanics: Named groups of moves. Each move is a mechanic too.
        seats: The number of players.
        mover: The seat that must move, counted from 0. `start` and `play` keep it up to date.
        reward_range: The least and the most that `finish` gives a seat. Without it, the range is
            guessed from some random games.
        perfect_information: Set it to True if no move is secret and nothing lies face down, not
            even a shuffled deck; dice are fine. Search is then much faster, and a person is shown
            the others' moves.

    Example:
        >>> from duwang_env import load_game
        >>> class Toss(TurnBasedGame):
        ...     moves = ("heads", "tails")
        ...     def start(self): self.coin = self.chance(self.moves)
        ...     def legal(self): return self.moves
        ...     def play(self, move): self.finish([1, -1] if move == self.coin else [-1, 1])
        ...     def view(self, seat): return {}
        >>> load_game(Toss).action_names
        ('heads', 'tails')
    """

    moves: Sequence[str] = ()
    names: Sequence[str] = ()
    mechanics: Mapping[str, Sequence[str]] = {}
    seats: int = 2
    mover: int = 0
    reward_range: tuple[float, float] | None = None
    perfect_information: bool = False
    _referee: Referee | None = None  # only while the game may change

    @abstractmethod
    def start(self) -> None:
        """Set up a new game."""

    @abstractmethod
    def legal(self) -> Iterable[str]:
        """The moves that the mover may make: at least one."""

    @abstractmethod
    def play(self, move: str) -> None:
        """Make a legal move, and then set `mover` or call `finish`."""

    @abstractmethod
    def view(self, seat: int) -> Mapping[str, Any]:
        """What a seat may see, always under the same keys. The seat's number is added for it.

        A value is a number, a boolean, a list of numbers of a fixed length, a word from `names`
        or None, or a list of such words, which are counted without order.
        """

    def resample(self, seat: int) -> None:
        """Optional: with `chance`, redraw in place all that a seat does not know.

        It is called on a copy. Without it, the tools find the games that fit what the seat knows
        by replay, which is too slow for a long game or a large deal.
        """
        raise NotImplementedError

    def chance(self, options: Sequence[T], weights: Sequence[float] | None = None) -> T:
        """One of `options` at random, evenly or by `weights`. All chance must come from here."""
        return options[(self._referee or _too_early("chance")).draw(options, weights)]

    def count(self, name: str, amount: float = 1) -> None:
        """Add to one of this game's counters, such as how often a player went bust."""
        counts = (self._referee or _too_early("count")).counts
        counts[name] = counts.get(name, 0) + amount

    def finish(self, rewards: Sequence[float]) -> None:
        """End the game, with a reward for each seat. The highest wins."""
        (self._referee or _too_early("finish")).finish(rewards)

    @classmethod
    def env(cls, render_mode: str | None = None, **rules: Any) -> BatchEnv:
        """The game under `rules`, as a PettingZoo AEC environment."""
        from duwang_env.core.turn_based.spec import TurnBasedSpec

        return TurnBasedSpec(cls, cls.__name__, rules).aec_env(render_mode, "raise")

    @classmethod
    def replay(cls, record: Mapping[str, Any] | PathLike, moves: int | None = None) -> Self:
        """The game at the end of a record or its file, or after that many of its `moves`."""
        from duwang_env.core.turn_based.records import replay
        from duwang_env.core.turn_based.spec import TurnBasedSpec

        make = functools.partial(TurnBasedSpec, cls, cls.__name__)
        return cast(Self, replay(make, cls, record, moves))


def _too_early(method: str) -> Referee:
    raise InputError(
        f"{method} works only inside start, play and resample, in a game that a tool or env() runs"
    )
