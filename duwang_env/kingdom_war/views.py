"""What a viewer may know (K52 to K54). Renderings are made from this alone."""

from collections.abc import Container
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter
from typing import Literal, NamedTuple

import numpy as np

from duwang_env.kingdom_war.definitions import SOLDIER, Card, Skill, Use
from duwang_env.kingdom_war.engine.asking import Question
from duwang_env.kingdom_war.engine.seat import Delayed, Post, Seat
from duwang_env.kingdom_war.engine.table import Event, Table
from duwang_env.kingdom_war.options import Options

Viewer = int | Literal["spectator", "referee"]
HIDDEN = "?"
Names = tuple[str, ...]
STATES = ("chained", "face_down", "exiled", "drunk", "had_wine", "silenced", "swapped", "careerist")
_name, _index, states_of = attrgetter("name"), attrgetter("index"), attrgetter(*STATES)


@dataclass(slots=True)
class SeatView:
    alive: bool
    hp: int
    max_hp: int
    faction: str | None
    big: bool
    generals: Names  # main and deputy: a name, "soldier" or "?"
    revealed: tuple[bool, ...]
    female: bool | None  # None while it has no gender
    hand_size: int
    hand: Names  # all of it for its owner; for another, the cards last known to be there
    equipment: Names
    judge_zone: tuple[tuple[str, Names], ...]  # each trick's kind and cards, the oldest first
    markers: Names
    markers_earned: Names
    pair_settled: bool  # it can earn no Yin-Yang or Pair marker by revealing
    states: Names
    skips: Names
    slashes: int
    gifts: int
    spent: Names  # skills, for the game or for this Play phase
    disabled: Names
    range: int
    distance: int  # from the viewer
    marks: tuple[tuple[str, int], ...]
    piles: tuple[tuple[str, Names], ...]  # each one's name and cards, which may be "?"


@dataclass(slots=True)
class Asked:
    kind: str
    options: Names
    about: str | None
    source: int | None
    target: int | None
    number: int  # picks still to make, HP needed, or Nullifies so far
    chosen: Names
    skill: str | None  # the skill that asks, if one does


class Resolving(NamedTuple):
    """The innermost card that is being resolved."""

    targets: tuple[int, ...]  # the present one, and those to come
    named: int | None  # a seat that it names, but is not aimed at
    bonus: int  # to a Slash's damage, as from Wine


@dataclass(slots=True)
class View:
    """The table as one viewer knows it, from `Game.view`. `seats` is in turn order.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Game
        >>> len(Game({"seats": 4}, seed=1).view("spectator").seats)
        4
    """

    viewer: Viewer
    options: Options
    turn: int
    turn_owner: int
    phase: str
    seats: tuple[SeatView, ...]
    pile: int
    pool: int
    reshuffles: int
    last_stand: bool
    last_stand_due: bool
    admitted: Names  # a kingdom's name for each of its places that is taken
    discards: Names
    in_play: Names
    resolving: Resolving | None
    shielded: tuple[int, ...]  # by a Nullify that may yet be cancelled
    command: Names
    deeds: np.ndarray  # how often each seat has harmed [0] and helped [1] each other
    offer: Names
    passed_over: Names  # generals that the viewer was offered, and left
    asked: Asked | None  # only ever the viewer's own question, or for the referee anyone's
    peeked: tuple[tuple[int, str], ...]  # the pile's cards that the viewer knows, by depth


def _delayed(delayed: Delayed) -> tuple[str, Names]:
    return delayed.kind.name, tuple(map(_name, delayed.cards))


def _general(post: Post, open_: bool, viewed: Container[Post]) -> str:
    if post.general is None:
        return SOLDIER
    return post.general.name if post.revealed or open_ or post in viewed else HIDDEN


def _seat_view(seat: Seat, me: Seat | None, open_: bool, hand: Names, big: set[str]) -> SeatView:
    viewed, states, posts = me.viewed if me else (), states_of(seat), seat.posts
    return SeatView(
        seat.alive,
        seat.hp,
        seat.max_hp,
        seat.faction,
        seat.alive and seat.faction in big,
        (_general(posts[0], open_, viewed), _general(posts[1], open_, viewed)) if posts else (),
        (posts[0].revealed, posts[1].revealed) if posts else (),
        seat.female,
        len(seat.hand),
        tuple([card.name for card in seat.hand]) if open_ else hand,
        tuple([card.name for card in seat.equipment.values()]) if seat.equipment else (),
        tuple(map(_delayed, seat.judge_zone)) if seat.judge_zone else (),
        tuple(seat.markers),
        tuple(seat.markers_earned),
        seat.pair_settled,
        tuple(compress(STATES, states)) if True in states else (),
        tuple(seat.skips),
        seat.slashes,
        seat.gifts,
        tuple(map(_name, seat.spent + seat.used)) if seat.spent or seat.used else (),
        tuple(map(_name, seat.disabled)) if seat.disabled else (),
        seat.range() if seat.alive else 0,
        me.distance(seat) if me else 0,
        tuple(seat.marks.items()),
        tuple((name, _pile(seat, name, open_)) for name in seat._piles),
    )


def _pile(seat: Seat, name: str, open_: bool) -> Names:
    shown = open_ or name not in seat.table.content._secret_piles
    return tuple(card.name if shown else HIDDEN for card in seat.pile(name))


def peeked_by(me: Seat) -> list[tuple[int, Card]]:
    """The cards in the pile that a seat knows, each with its depth, from 0 for the top one."""
    pile, known = me.table.pile, me.table.peeked.items()
    return sorted((len(pile) - 1 - at, pile[at]) for at, seats in known if me.index in seats)


def asking_skill(question: Question) -> Skill | None:
    """The skill that is offered, or else the one at work. While a card resolves there is none."""
    doers = (question.about, *question.seat.table.at_work[-1:])
    return next((each for each in doers if isinstance(each, Skill)), None)


def _asked(question: Question) -> Asked:
    _, kind, options, about, source, target, number, chosen = question
    return Asked(
        kind,
        tuple(map(str, options)),
        str(about) if about else None,
        source.index if source else None,
        target.index if target else None,
        number,
        tuple(map(str, chosen)),
        skill.name if (skill := asking_skill(question)) else None,
    )


def resolving_of(use: Use) -> Resolving:
    waiting = [s.index for s in use.targets[use.place :] if s.present and s not in use.spared]
    return Resolving(tuple(waiting), use.second.index if use.second else None, use.bonus)


def view_of(table: Table, question: Question | None, viewer: Viewer) -> View:
    me = None if isinstance(viewer, str) else table.seats[viewer]
    known: list[Names] = [()] * len(table.seats)
    if me:
        mine = [card for card, seen in table.sightings.items() if me.index in seen]
        for card in sorted(mine, key=_index):
            known[table.sightings[card][me.index]] += (card.name,)
    big, referee = table.big(), viewer == "referee"
    return View(
        viewer,
        table.options,
        table.turn,
        table.owner.index,
        table.phase,
        tuple([_seat_view(s, me, referee or s is me, known[s.index], big) for s in table.seats]),
        len(table.pile),
        len(table.pool),
        table.reshuffles,
        table.last_stand,
        table.last_stand_due,
        tuple(table.admitted),
        tuple([card.name for card in table.discards]),
        tuple([card.name for card in table.in_play]),
        resolving_of(table.resolving[-1]) if table.resolving else None,
        tuple(map(_index, table.shielded)),
        table.command,
        table.deeds.copy(),
        tuple(map(_name, me.offer)) if me and me.offer else (),
        me.passed_over if me else (),
        _asked(question) if question and (referee or question.seat is me) else None,
        tuple((depth, card.name) for depth, card in peeked_by(me)) if me else (),
    )


def events_for(table: Table, viewer: Viewer, since: int = 0) -> list[Event]:
    def seen(event: Event, seen_by: tuple[int, ...] | None) -> Event:
        if seen_by is None or viewer == "referee" or viewer in seen_by:
            return event
        kind, seat, targets, name, cards, amount = event
        return Event(kind, seat, targets, name and HIDDEN, (HIDDEN,) * len(cards), amount)

    return [seen(*entry) for entry in table.log[since:]]
