"""One game, as a program plays it, looks at it and copies it."""

import hashlib
from collections.abc import Mapping, Sequence
from numbers import Integral
from operator import attrgetter
from typing import Any, Self

import numpy as np

from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import faults, rendering
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.definitions import Flow, Skill
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.asking import WORDS
from duwang_env.kingdom_war.engine.table import Event
from duwang_env.kingdom_war.engine.usage import SkillCount, Usage
from duwang_env.kingdom_war.game_setup import checked_generals, checked_setup
from duwang_env.kingdom_war.observer import Observer
from duwang_env.kingdom_war.options import ENVIRONMENT, OptionsLike
from duwang_env.kingdom_war.playthrough import Outcome, Playthrough
from duwang_env.kingdom_war.resampling import Resampler
from duwang_env.kingdom_war.views import View, Viewer, asking_skill, events_for, view_of

RECORD_FORMAT = "kingdom-war-record/1"
# Stored checksums cover just these, whatever else an event may come to hold.
_CHECKED = attrgetter("kind", "seat", "targets", "name", "cards", "amount")
_PLAIN_NUMBERS = frozenset({int, np.int64, np.int32})  # actions that need no closer check


class Game(Playthrough):
    """A game of Kingdom War as its referee holds it. Give a seat only `observe`, `view`, `events`.

    The rules run as a generator, which cannot be copied, so a copy plays the turn's moves again.

    Args:
        options: `Options`, or a dict of changes from the defaults.
        seed: The seed of the generals and cards. Without one, they differ on each run.
        content: The generals and cards; by default the standard ones.
        generals: For any seats, the names of a main and a deputy that take the place of a draft,
            as in `{0: ("cao_cao", "xu_chu")}`. Nobody else is offered them.

    Example:
        >>> game = Game({"seats": 3}, seed=1)
        >>> game.play(game.legal[0])
        >>> len(game.record()["moves"])
        1
    """

    def __init__(
        self,
        options: OptionsLike = None,
        *,
        seed: int | None = None,
        content: Content | None = None,
        generals: Mapping[int, Sequence[str]] | None = None,
    ) -> None:
        options, content = checked_setup(options, content)
        self.seed = derive(None, "deal") >> 11 if seed is None else whole_number("seed", seed, 0)
        self._layout = layout_of(content)
        given = {} if generals is None else checked_generals(generals, content, options.seats)
        super().__init__(options, content, self.seed, given)

    def _begin(self, flow: Flow[None], moves: Sequence[str] = ()) -> None:
        self._observer: Observer | None = None
        self._resampler: tuple[tuple[int, int], Resampler] | None = None  # with its seat and move
        super()._begin(flow, moves)

    @property
    def player(self) -> int | None:
        """Who is asked now; None once the game is over."""
        return self._question.seat.index if self._question else None

    @property
    def decision(self) -> str | None:
        """The question that `player` is asked."""
        return self._question.kind if self._question else None

    @property
    def skill(self) -> Skill | None:
        """The skill that asks it, if one does. Like `player`, this is the referee's to know."""
        return asking_skill(self._question) if self._question else None

    @property
    def legal(self) -> tuple[str, ...]:
        return tuple(map(str, self._question.options)) if self._question else ()

    def _name(self, move: object) -> str:
        if isinstance(move, str):
            return move.strip()
        if isinstance(move, np.ndarray) and move.shape == ():
            move = move[()]
        most = len(self._layout.actions) - 1
        if isinstance(move, bool) or not isinstance(move, Integral) or not 0 <= int(move) <= most:
            raise InputError(f"an action must be a whole number from 0 to {most}, not {move!r}")
        return self._layout.move(int(move), self.player or 0, self.options.seats)

    def play(self, move: int | str, /) -> None:
        """By name, in which seats are absolute, or by action, in which they are relative."""
        question, layout, option = self._question, self._layout, None
        if question and type(move) in _PLAIN_NUMBERS and 0 <= (action := int(move)) < layout.moves:
            option, name, seats = layout.options[action], layout.actions[action], self._table.seats
            if 0 <= (step := action - len(WORDS)) < len(seats):
                name = str(option := seats[(question.seat.index + step) % len(seats)])
        if question is None or option not in question.options:
            name = str(option := self._option(self._name(move)))
        self._moves.append(name)
        try:
            self._resume(option)
        except BaseException:  # a user's own skill may raise
            self._take_back()
            raise

    def _forfeit(self) -> None:
        rewards = tuple(-(seat == self.player) for seat in range(self.options.seats))
        self.outcome, self._question = Outcome("forfeit", None, rewards), None

    def _check_viewer(self, viewer: Viewer) -> None:
        one_of("viewer", viewer, (*range(self.options.seats), "spectator", "referee"))

    def view(self, viewer: Viewer) -> View:
        """The table as a seat, a "spectator" or the "referee" sees it."""
        self._check_viewer(viewer)
        try:
            return view_of(self._table, self._question, viewer)
        except Exception as error:  # distances and ranges run skills' code
            raise faults.placed(error, self._table) from error.__cause__

    def events(self, viewer: Viewer, since: int = 0) -> list[Event]:
        self._check_viewer(viewer)
        return events_for(self._table, viewer, since)

    def observe(self, seat: int, /) -> dict[str, np.ndarray]:
        """The seat's `observation` and `action_mask`, which is all zeros while it waits."""
        if type(seat) is not int or not 0 <= seat < self.options.seats:
            seat = whole_number("seat", seat, 0, self.options.seats - 1)
        if self._observer is None:
            self._observer = Observer(self._layout, self._table)
        try:
            observation, mask = self._observer.observe(seat, self._question)
        except Exception as error:
            self._observer = None  # it may be half written
            raise faults.placed(error, self._table) from error.__cause__
        return {"observation": observation, "action_mask": mask}

    def skill_counts(self) -> dict[tuple[int, str], SkillCount]:
        """How often each skill has been used, out of the times that it could be.

        It plays the moves again, so counting costs a game nothing until it is asked for.

        Returns:
            By seat and skill's name, `(offered, used)`. A trigger is offered each time that it
            applies, and a conversion each time that it could answer. What can be done in the Play
            phase is offered once a turn, and again after each use. A modifier is offered in each
            turn in which the rules consult it, and used if it changes the value.

        Example:
            >>> game = Game({"seats": 3}, seed=1, generals={0: ("zhou_yu", "sun_quan")})
            >>> while game.decision != "skill":
            ...     game.play(game.legal[0])
            >>> game.play("yes")
            >>> game.skill_counts()[0, "zhou_yu"]
            SkillCount(offered=1, used=1)
        """
        if self._resampled:  # its earlier moves are the real game's
            raise InputError("a resampled game was never dealt, so its skills cannot be counted")
        twin, usage = self._sibling(), Usage()
        twin._snapshot = None
        twin._replay(self._moves, watch=lambda table: setattr(table, "usage", usage))
        return usage.counts()

    def record(self) -> dict[str, Any]:
        """The game so far as a JSON-ready record. Its seed gives away every card."""
        if self._resampled:
            raise InputError("a resampled game was never dealt, so it has no record")
        record: dict[str, Any] = {
            "format": RECORD_FORMAT,
            "environment": ENVIRONMENT,
            "options": self.options.changes(),
            "seed": str(self._first_seed),
        }
        if self.content is not Content.standard():
            record["content"] = self.content.to_dict()
        if given := sorted(self._generals.items()):
            record["generals"] = {str(seat): list(map(str, pair)) for seat, pair in given}
        if own := self.content._own_code():
            record["own_code"] = own
        return record | {"moves": list(self._moves), "checksum": self._checksum()}

    def _checksum(self) -> str:
        events = list(map(_CHECKED, self.events("referee")))
        return hashlib.sha256(repr(events).encode()).hexdigest()[:16]

    @property
    def _forfeited(self) -> bool:
        return self.outcome is not None and self.outcome.reason == "forfeit"

    def __getstate__(self) -> tuple[Any, ...]:
        """That of a resampled game has nothing of the real one's seed, generals or moves."""
        if self._resampled:
            generals, (snapshot, moves) = {}, self._from_last_pause()
            if not snapshot:
                raise InputError(
                    "a resampled game cannot be pickled if a skill keeps something that a copy of "
                    "the table would miss; resample it in the process that needs it"
                )
        else:
            generals = {seat: list(map(str, pair)) for seat, pair in self._generals.items()}
            snapshot, moves = None, list(self._moves)
        return self.options, self.content, self.seed, generals, snapshot, moves, self._forfeited

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        options, content, seed, generals, snapshot, moves, forfeited = state
        Game.__init__(self, options, seed=seed, content=content, generals=generals)
        self._snapshot, self._resampled = snapshot, snapshot is not None
        self._replay(moves)
        if forfeited:
            self._forfeit()

    def copy(self) -> Self:
        """An independent game with the same past, and the same cards to come.

        The first copy plays the whole game again. Later ones, and copies of those, start from the
        turn in which the last was made.
        """
        twin = self._sibling()
        twin._replay(self._moves, self._table.turn_pause)
        self._snapshot = twin._snapshot
        if self._forfeited:
            twin._forfeit()
        return twin

    __copy__ = copy

    def __deepcopy__(self, memo: object) -> Self:
        return self.copy()

    def resample(self, player: int, seed: int | None = None) -> Self:
        """A random game that `player` cannot tell from this one, for a search to play on.

        All that is hidden from `player` is drawn afresh: hands, the pile, hidden generals, secret
        choices not yet shown, and the chance to come. The result has no record.

        Args:
            player: The seat whose view, observation and events stay the same.
            seed: The same seed gives the same game. Without one, it differs each time.

        Returns:
            A new game. If `player` is not being asked, another seat than here may be.

        Example:
            >>> game = Game({"seats": 3}, seed=1)
            >>> game.resample(0, seed=5).legal == game.legal
            True
        """
        player = whole_number("player", player, 0, self.options.seats - 1)
        if self._question is None:
            raise InputError("the game is over, so there is nothing to resample")
        seed = derive(seed, "worlds") >> 11
        if not self._resampler or self._resampler[0] != (player, len(self._moves)):
            self._resampler = (player, len(self._moves)), Resampler(self, player)
        world = self._resampler[1].draw(self, seed)
        world.seed = seed
        return world

    def __str__(self) -> str:
        return rendering.text(self.view("spectator"))
