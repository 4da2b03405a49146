"""Running the rules, move by move, and going back over the moves.

The rules run as a generator, which cannot be copied. So a game is copied, or a move taken back,
by playing its moves again from a snapshot or from the deal.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.copying import Snapshot, containers_of, snapshot_of
from duwang_env.kingdom_war.definitions import Flow, General
from duwang_env.kingdom_war.determinize import Redraw
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.table import GameOverError, Table
from duwang_env.kingdom_war.engine.turns import from_pause, whole_game
from duwang_env.kingdom_war.options import Options

_Watch = Callable[[Table], None] | None


class Outcome(NamedTuple):
    """How a game ended.

    Attributes:
        reason: "victory", "turn_limit", "no_cards" or "forfeit".
        faction: The faction that won, if any did.
        rewards: Each seat's reward.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Game
        >>> game = Game({"seats": 3, "max_turns": 1}, seed=1)
        >>> while not game.outcome:
        ...     game.play(game.legal[0])
        >>> game.outcome
        Outcome(reason='turn_limit', faction=None, rewards=(0, 0, 0))
    """

    reason: str
    faction: str | None
    rewards: tuple[int, ...]


class Playthrough:
    """A deal, the moves made so far, and the question that they have led to."""

    def __init__(
        self,
        options: Options,
        content: Content,
        seed: int,
        generals: Mapping[int, tuple[General, General]],
    ) -> None:
        self.options, self.content = options, content
        self._first_seed, self._generals = seed, generals
        self._snapshot: Snapshot | None = None  # from the last turn in which it was copied
        self._resampled = False
        self._redraws: tuple[Redraw, ...] = ()  # where it parts from the game of its first seed
        containers_of(content)  # which notes what they hold, before a skill can change it
        self._table = self._new_table()
        self._begin(whole_game(self._table))

    def _new_table(self) -> Table:
        table = Table(self.options, self.content, self._first_seed)
        table.given = dict(self._generals)
        return table

    def _begin(self, flow: Flow[None], moves: Sequence[str] = ()) -> None:
        self.outcome: Outcome | None = None
        self._flow, self._moves = flow, list(moves)
        self._resume(None)

    def _resume(self, answer: Any) -> None:
        self._question: Question | None = None
        try:
            question = self._flow.send(answer)
            if type(question) is not Question:  # thrown in, so that the traceback has its line
                self._flow.throw(InputError("it has `yield` where it needs `yield from`"))
            self._question = question
        except StopIteration:  # what a `Position` began is over
            pass
        except GameOverError as end:
            seats = self._table.seats
            scores = [(1 if s.faction == end.faction else -1) if end.faction else 0 for s in seats]
            self.outcome = Outcome(end.reason, end.faction, tuple(scores))
        except Exception as error:
            raise faults.placed(error, self._table) from error.__cause__
        if self._table.unstarted:
            raise faults.unstarted(self._table)

    def _take_back(self) -> None:
        self._replay(self._moves[:-1])

    def _answer(self, name: str) -> None:
        """Make a move that is known to be legal."""
        self._moves.append(name)
        self._resume(self._option(name))

    def _option(self, name: str) -> Any:
        if (question := self._question) is None:
            raise IllegalMoveError(f"{name} cannot be played: the game is over")
        wanted = name.lower()
        for option in question.options:
            if str(option).lower() == wanted:
                return option
        raise IllegalMoveError(
            f"{name} is not legal for {question.seat} at the {question.kind} question; "
            f"legal: {', '.join(map(str, question.options))}"
        )

    def _sibling(self) -> Self:
        """A game with this one's setup and snapshot, which must be rewound before any other use."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self))
        return twin

    def _rewind(self, moves: list[str], keep: int = 0, watch: _Watch = None) -> Iterator[str]:
        """Go back to the snapshot, or to the start, and give those of `moves` that follow it, for
        the caller to make. The table is kept at the pause `keep`, and `watch` sees it at each."""
        snapshot = self._snapshot
        table = self._table = snapshot.table() if snapshot else self._new_table()

        def on_pause() -> None:
            if table.pauses == keep > (snapshot.pause if snapshot else 0):
                self._snapshot = snapshot_of(table, len(self._moves)) or snapshot
            for redraw in self._redraws:
                if redraw.pause == table.pauses:
                    redraw.apply(table)
            if watch:
                watch(table)

        table.on_pause, made = on_pause, snapshot.moves if snapshot else 0
        self._begin(from_pause(table) if snapshot else whole_game(table), moves[:made])
        yield from moves[made:]
        table.on_pause = None

    def _replay(self, moves: list[str], keep: int = 0, watch: _Watch = None) -> None:
        for move in self._rewind(moves, keep, watch):
            self._answer(move)

    def _from_last_pause(self) -> tuple[Snapshot | None, list[str]]:
        """The table at its last pause and the moves since, with nothing of what came before."""
        twin, found = self._sibling(), list[tuple[Snapshot | None, list[str]]]()

        def at_pause(table: Table) -> None:
            if table.pauses == self._table.pauses - 1:
                found.append((snapshot_of(table, 0), self._moves[len(twin._moves) :]))

        twin._replay(self._moves, watch=at_pause)
        return found[0]
