"""Putting a choice to a seat."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from duwang_env.core.errors import InputError, one_of
from duwang_env.kingdom_war.definitions import Card, CardKind, Flow, Skill
from duwang_env.kingdom_war.engine.seat import Seat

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
# The observation has no column of their own for these, and shows each as the one that it is like.
LIKE = {"choose": "obey", "point_fight": "show", "arrange": "harvest", "pick": "harvest"}
_KINDS = frozenset((*QUESTIONS, *LIKE))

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
    if kind not in _KINDS:
        one_of("a question's kind", kind, (*QUESTIONS, *LIKE))
    fields = seat, kind, options, about, source, target, count, chosen
    return (yield tuple.__new__(Question, fields))  # at half the cost of Question(...)


def agrees(
    seat: Seat,
    kind: str,
    about: About = None,
    source: Seat | None = None,
    target: Seat | None = None,
) -> Flow[bool]:
    """Ask `seat` yes or no. `kind` names the question, and the seat is shown any `source` and
    `target`. An exiled seat is not asked, and does not agree."""
    if seat.exiled:
        return False
    return (yield from ask(seat, kind, (PASS, YES), about, source, target)) == YES


def pick_cards(
    seat: Seat,
    kind: str,
    cards: Iterable[Card],
    count: int,
    about: About = None,
    target: Seat | None = None,
    earlier: Sequence[Card] = (),
    least: int | None = None,
) -> Flow[list[Card]]:
    """Any `earlier` picks and `count` of `cards`, one at a time, or all if there are no more.
    The seat may stop once it has `least`."""
    left, chosen, least = list(cards), list(earlier), count if least is None else least
    if len(left) <= least:
        return chosen + left
    for remaining in range(min(count, len(left)), 0, -1):
        options = [PASS, *left] if len(chosen) - len(earlier) >= least else left
        card = yield from ask(seat, kind, options, about, None, target, remaining, tuple(chosen))
        if card == PASS:
            break
        left = [each for each in left if each is not card]
        chosen.append(card)
    return chosen


def choose_seats(
    me: Seat,
    seats: Sequence[Seat],
    most: int,
    about: About = None,
    *,
    least: int = 1,
    kind: str = "target",
    shown: Sequence[Card] = (),
) -> Flow[list[Seat]]:
    """Ask `me` for `least` to `most` of `seats`, or as many as there are, and return them. The
    choice is public. Agents take it for harm if `kind` is "victim", and otherwise go by the
    skill's `intent`. `me` is shown the cards in `shown`."""
    left, chosen = [each for each in seats if not each.exiled], list[Seat]()  # K39
    for remaining in range(min(most, len(left)), 0, -1):
        options = [PASS, *left] if len(chosen) >= least else left
        count, earlier = remaining if most > 1 else 0, (*shown, *chosen)
        if (pick := (yield from ask(me, kind, options, about, None, None, count, earlier))) == PASS:
            break
        left = [each for each in left if each is not pick]
        chosen.append(pick)
    if chosen and about:
        me.table.note("name", me, chosen, about.name)
        for each in chosen:
            me.table.note_deed(me, each, -1 if kind == "victim" else about.intent)
    return chosen


def choose_seat(
    me: Seat, seats: Sequence[Seat], about: About = None, *, kind: str = "target"
) -> Flow[Seat]:
    """Ask `me` for one of `seats`, and return it. `kind` is as for `choose_seats`."""
    if not seats:
        name = about.name if about else ""
        raise InputError(f"skill {name} has no seat to choose; rule that out in its `when`")
    # If all are exiled, any will do, since nothing can affect them.
    return [*(yield from choose_seats(me, seats, 1, about, kind=kind)), *seats][0]
