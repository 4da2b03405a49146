"""Putting a choice to a seat."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from duwang_env.core.errors import InputError, one_of
from duwang_env.kingdom_war.definitions import Card, CardKind, Flow, Skill
from duwang_env.kingdom_war.engine.table import Seat

PASS, YES = "pass", "yes"
WORDS = (
    *(PASS, YES, "main", "deputy", "both", "hand", "top", "use", "recast", "gift"),
    *("obey", "refuse", "vanguard", "yin_yang", "pair_draw", "pair_peach"),
)
QUESTIONS = (
    *("draft_main", "draft_deputy", "reveal", "play", "how", "target", "victim", "convert"),
    *("dodge", "slash", "nullify", "extend", "rescue", "skill", "discard", "pay", "give"),
    *("take", "harvest", "show", "look", "command", "obey", "disable", "change_deputy"),
    *("new_deputy", "join", "hand_limit"),
)

About = CardKind | Skill | None


class Question(NamedTuple):
    """Its fields beside `options` are public, or the asked seat's own."""

    seat: Seat
    kind: str
    options: Sequence[Any]  # cards, seats, generals, skills and words
    about: About
    source: Seat | None
    target: Seat | None
    number: int  # picks still to make, or Nullifies so far
    chosen: tuple[Any, ...]


def ask(
    seat: Seat,
    kind: str,
    options: Sequence[Any],
    about: About = None,
    source: Seat | None = None,
    target: Seat | None = None,
    count: int = 0,
    chosen: tuple[Any, ...] = (),
) -> Flow[Any]:
    """One of `options`. A seat is asked only if there are two or more; with none it is None."""
    if len(options) < 2:
        return options[0] if options else None
    if kind not in QUESTIONS:
        one_of("a question's kind", kind, QUESTIONS)
    return (yield Question(seat, kind, options, about, source, target, count, chosen))


def agrees(
    seat: Seat, kind: str, about: About, source: Seat | None = None, target: Seat | None = None
) -> Flow[bool]:
    """Ask `seat` yes or no. `kind` names the question, and `about` is the skill or card at work.
    The seat is shown any `source` and `target`."""
    return (yield from ask(seat, kind, (PASS, YES), about, source, target)) == YES


def pick_cards(
    seat: Seat,
    kind: str,
    cards: Iterable[Card],
    count: int,
    about: About = None,
    target: Seat | None = None,
    earlier: Sequence[Card] = (),
) -> Flow[list[Card]]:
    """Any `earlier` picks and `count` of `cards`, one at a time, or all if there are no more."""
    left, chosen = list(cards), list(earlier)
    if len(left) <= count:
        return chosen + left
    for remaining in range(count, 0, -1):
        card = yield from ask(seat, kind, left, about, None, target, remaining, tuple(chosen))
        left = [each for each in left if each is not card]
        chosen.append(card)
    return chosen


def choose_seat(me: Seat, seats: Sequence[Seat], about: Skill) -> Flow[Seat]:
    """Ask `me` for one of `seats`, for the skill `about`, and return it. The choice is public."""
    if not seats:
        raise InputError(f"skill {about.name} has no seat to choose; rule that out in its `when`")
    chosen = yield from ask(me, "target", seats, about)
    me.table.note("name", me, [chosen], about.name)
    me.table.note_deed(me, chosen, about.intent)
    return chosen
