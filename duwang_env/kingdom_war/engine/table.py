"""The state of a game, and what follows from it without anyone's choice."""

import random
from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from duwang_env.kingdom_war.definitions import Card, CardKind, General, Moment, Skill, Use
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.factions import big_factions
from duwang_env.kingdom_war.options import COMMANDS, MOST_SEATS, Options

if TYPE_CHECKING:
    from duwang_env.kingdom_war.content import Content
    from duwang_env.kingdom_war.engine.usage import Usage

T = TypeVar("T")
PHASES = ("draft", "start", "judge", "draw", "play", "discard", "end")
EVENTS = (
    *("turn", "skip", "extra_phase", "extra_turn", "reshuffle", "last_stand", "draw", "discard"),
    *("strip", "give", "steal", "gift", "recast", "harvest", "judge", "show", "move", "put_aside"),
    *("put_on_top", "arrange", "use", "play", "skill", "name", "immune", "resolve", "travel"),
    *("retarget", "retry", "point_fight", "choose", "damage", "lose_hp", "heal", "max_hp", "dying"),
    *("death", "reveal", "hide", "faction", "remove_general", "change_deputy", "swap", "join"),
    *("decline", "marker", "spend", "mark", "face_down", "face_up", "chain", "unchain", "exile"),
    *("command", "order", "obey", "refuse", "disable", "view_hand", "view_main", "view_deputy"),
    *("peek", "defect", "grant", "revoke"),
)
_index, _name = attrgetter("index"), attrgetter("name")


class GameOverError(Exception):
    """Unwinds every pending effect."""

    def __init__(self, reason: str, faction: str | None = None) -> None:
        self.reason, self.faction = reason, faction


class Event(NamedTuple):
    """Something that happened in a game.

    docs/kingdom-war.md lists the kinds. A name or card that the viewer did not see is "?".

    Example:
        >>> from duwang_env.kingdom_war_v0 import Game
        >>> game = Game(seed=1)
        >>> game.play(game.legal[0])
        >>> all(isinstance(event, Event) for event in game.events(0))
        True
    """

    kind: str
    seat: int | None
    targets: tuple[int, ...]
    name: str | None
    cards: tuple[str, ...]
    amount: int


class Table:
    __slots__ = (  # noqa: RUF023
        "options", "content", "_random", "commands", "turn", "phase", "seats", "pairs", "owner",
        "extra_phases", "extra_turns", "interrupted", "moments", "pile", "discards", "in_play",
        "on_offer", "peeked", "pool", "given", "admitted", "vanguard_taken", "last_stand",
        "last_stand_due", "reshuffles", "reshuffled", "pauses", "turn_pause", "on_pause",
        "resolving", "at_work", "pending", "usage", "shielded", "command", "sightings", "deeds",
        "unstarted", "effects_run", "log", "in_order", "ring_size", "watched", "phases_left",
        "paused_at", "left_out", "__dict__", "__weakref__",
    )  # fmt: skip

    def __init__(self, options: Options, content: "Content", seed: int) -> None:
        self.options, self.content, self._random = options, content, random.Random(seed)
        self.commands = COMMANDS | dict(options.command_table) | content._command_table
        self.turn, self.phase = 0, "draft"
        self.seats = [Seat(self, index) for index in range(options.seats)]
        self.pair_up()
        self.owner = self.seats[0]
        self.phases_left: list[str] = []  # of the turn's usual ones
        self.extra_phases: tuple[str, ...] = ()  # to follow the present one
        self.extra_turns: tuple[int, ...] = ()  # the seats that are owed one
        self.interrupted: int | None = None  # the seat whose turn they came after
        self.moments: set[str] = set()  # at which any seat has a skill, so most need no search
        self.watched = content._watched  # at which a skill may hear another seat
        self.pile = self.shuffled(content.cards)  # its top is at the end
        self.left_out = frozenset[str]()  # cards that an experiment keeps out of the game
        self.discards: list[Card] = []
        self.in_play: list[Card] = []
        self.on_offer: list[Card] = []  # turned up by the cards and skills at work
        self.peeked: dict[int, tuple[int, ...]] = {}  # the seats that know each place in the pile
        self.pool: list[General] = []
        self.given: dict[int, tuple[General, General]] = {}  # by seat, in place of its draft
        self.admitted: list[str] = []  # K5
        self.vanguard_taken = self.last_stand = self.last_stand_due = False
        self.reshuffles = 0
        self.reshuffled: tuple[Card, ...] = ()  # the discards at the last reshuffle
        self.pauses = self.turn_pause = 0  # how many there have been, and the last between turns
        self.paused_at: tuple[bool, int | None] = False, None  # what `pause` was given
        self.on_pause: Callable[[], None] | None = None
        self.resolving: list[Use] = []  # the innermost last
        self.at_work: list[Use | Skill] = []  # likewise, with the skills
        self.pending: list[tuple[Seat, str, Moment]] = []  # see `notify`
        self.usage: Usage | None = None
        self.shielded: Sequence[Seat] = ()  # by a Nullify that may yet be cancelled
        self.command: tuple[str, ...] = ()  # the effects being obeyed or refused
        self.sightings: dict[Card, dict[int, int]] = {}  # where each viewer last knew a hand card
        self.deeds = np.zeros((2, MOST_SEATS, MOST_SEATS), np.float32)  # see `View.deeds`
        self.unstarted: list[tuple[str, Any, int]] = []  # effects called but not run, and where
        self.effects_run = 0  # since the last pause
        self.log: list[tuple[Event, tuple[int, ...] | None]] = []  # with who saw a secret
        self.reseat()

    def pair_up(self) -> None:
        """Make the moment for each two seats once, since every distance needs one."""
        self.pairs = [[Moment(one, other) for other in self.seats] for one in self.seats]

    def reseat(self) -> None:
        """After a death, an exile, a return or a change of turn."""
        first = self.owner.index
        self.in_order = [each for each in self.seats[first:] + self.seats[:first] if each.alive]
        self.ring_size = 0
        for each in self.seats:
            present = each.present = each.alive and not each.exiled
            each.place = self.ring_size if present else -1
            self.ring_size += present

    def pause(self, actions: int | None = None, *, between_turns: bool = False) -> None:
        """Mark a point at which no effect is pending, so that `resample` may redraw the secrets.

        Within a Play phase, `actions` is how many have been taken. A copy goes on from a pause, so
        whatever outlasts one must be kept on the table or a seat, and not in a local variable.
        """
        if self.on_pause:
            self.paused_at = between_turns, actions
            self.on_pause()
        if between_turns:
            self.turn_pause = self.pauses
        self.pauses += 1
        self.effects_run = 0

    def below(self, limit: int) -> int:
        """From `random()` alone, the one method whose results Python promises to keep."""
        return int(self._random.random() * limit)

    def shuffled(self, items: Iterable[T]) -> list[T]:
        mixed, chance = list(items), self._random.random
        for index in range(len(mixed) - 1, 0, -1):
            other = int(chance() * (index + 1))  # as `below` does
            mixed[index], mixed[other] = mixed[other], mixed[index]
        return mixed

    def kind_of(self, card: Card) -> CardKind:
        """K42."""
        peach = self.last_stand and card.kind.counts_as == "peach"
        return self.content.kinds["wine"] if peach else card.kind

    def can_make(self, kind: CardKind) -> bool:
        """Whether a skill may supply this kind of card (K42)."""
        return not (self.last_stand and kind.counts_as == "peach")

    def forbidden(self, use: Use, target: Seat | None) -> bool:
        event = Moment(use.user, target, use=use)
        return any(each.modified("forbids", False, event) for each in self.in_order)

    def notify(self, seat: Seat, moment: str, cards: Sequence[Card] = (), amount: int = 0) -> None:
        """Queue a moment from within a plain call, which cannot stop to ask anybody anything.
        `settle` offers it. Cards that move one after another make one moment."""
        if moment not in self.moments or not self.turn:
            return
        for earlier_seat, earlier, event in self.pending if cards else ():
            if earlier_seat is seat and earlier == moment:
                event.cards = [*event.cards, *cards]
                return
        self.pending.append((seat, moment, Moment(None, seat, amount, cards=list(cards))))

    def big(self) -> set[str]:
        for each in self.in_order if "only_big" in self.moments else ():
            if each.modified("only_big", False):
                return big_factions(self.seats, each.index)
        return big_factions(self.seats)

    def note(
        self,
        kind: str,
        seat: Seat | None = None,
        targets: Sequence[Seat] = (),
        name: str | None = None,
        cards: Sequence[Any] = (),
        amount: int = 0,
        seen_by: Sequence[Seat] | None = None,
    ) -> None:
        """Only `seen_by` learn the name and the cards. Nothing is ever noted about a pass."""
        fields = (
            kind,
            seat.index if seat else None,
            tuple(map(_index, targets)) if targets else (),
            name,
            tuple(map(_name, cards)) if cards else (),
            amount,
        )
        event = tuple.__new__(Event, fields)  # at half the cost of Event(...)
        self.log.append((event, None if seen_by is None else tuple(map(_index, seen_by))))

    def note_deed(self, doer: Seat, target: Seat, intent: int) -> None:
        if intent and doer is not target:
            self.deeds.data[int(intent > 0), doer.index, target.index] += 1  # faster than NumPy
