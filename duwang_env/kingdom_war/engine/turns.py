"""A game from the draft to its end, turn by turn (K2, K7)."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from duwang_env.kingdom_war.definitions import Card, Flow, Moment
from duwang_env.kingdom_war.engine.asking import agrees
from duwang_env.kingdom_war.engine.generals import draft, offer_defection, offer_reveal
from duwang_env.kingdom_war.engine.harm import check_victory
from duwang_env.kingdom_war.engine.moments import settle, trigger
from duwang_env.kingdom_war.engine.play_phase import play_phase
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.states import flip, has_marker, spend_marker
from duwang_env.kingdom_war.engine.table import GameOverError, Table
from duwang_env.kingdom_war.engine.using import resolve_delayed
from duwang_env.kingdom_war.engine.zones import discard_some, draw


def _at(seat: Seat, moment: str) -> Iterable[Any]:
    return trigger(seat, moment, Moment()) if moment in seat.table.moments else ()


def _start(seat: Seat) -> Flow[None]:
    if not (seat.main.revealed and seat.deputy.revealed):
        yield from offer_reveal(seat)
        yield from settle(seat.table)
    if seat.table.options.fence_sitter_defects and (yield from offer_defection(seat)):
        check_victory(seat.table)
        yield from settle(seat.table)
    yield from _at(seat, "start")


def _judge(seat: Seat) -> Flow[None]:
    for delayed in seat.judge_zone[::-1]:
        if seat.present and delayed in seat.judge_zone:
            yield from resolve_delayed(seat, delayed)


def _draw(seat: Seat) -> Flow[None]:
    if "draw" not in seat.table.moments:
        return draw(seat, 2)
    yield from trigger(seat, "draw", event := Moment(amount=2))
    draw(seat, 0 if event.cancelled else event.amount)


def _discard(seat: Seat) -> Flow[list[Card]]:
    excess = len(seat.hand) - seat.hand_limit
    while (
        excess > 0
        and has_marker(seat, "yin_yang")
        and (yield from agrees(seat, "hand_limit", None))
    ):
        spend_marker(seat, "yin_yang")
        excess -= 2
    return (yield from discard_some(seat, excess, among=seat.hand)) if excess > 0 else []


_PHASES: dict[str, Callable[[Seat], Any]] = {
    "start": _start,
    "judge": _judge,
    "draw": _draw,
    "play": play_phase,
    "discard": _discard,
    "end": lambda seat: _at(seat, "end"),
}


def phase(seat: Seat, name: str) -> Flow[None]:
    table = seat.table
    if seat.present and name not in seat.skips:
        table.phase = name
        table.pause()
        if "before_phase" in table.moments:
            yield from trigger(seat, "before_phase", event := Moment(phase=name))
            if event.cancelled:
                seat.skips.append(name)
    if name in seat.skips:
        table.note("skip", seat, name=name)
    elif seat.present:
        cards = yield from _PHASES[name](seat)
        if table.pending or "phase_ends" in table.moments:
            yield from _end_phase(seat, name, cards or ())


def _end_phase(seat: Seat, name: str, cards: Sequence[Card]) -> Flow[None]:
    yield from settle(seat.table)
    if "phase_ends" in seat.table.moments and seat.present:
        yield from trigger(seat, "phase_ends", Moment(phase=name, cards=cards))


def _renew_limits(seat: Seat) -> None:
    """For an extra Play phase: its own, and those of the actions that others give it."""
    seat.slashes = seat.gifts = 0
    seat.used, seat._uses = [], ()
    for other in seat.table.seats:
        other.used = [skill for skill in other.used if skill.moment != "play"]
        other._uses = tuple(skill for skill in other._uses if skill.moment != "play")


def _rest_of_turn(seat: Seat) -> Flow[None]:
    table = seat.table
    while table.extra_phases or table.phases_left:
        if table.extra_phases:
            name, table.extra_phases = table.extra_phases[0], table.extra_phases[1:]
            seat.skips = [each for each in seat.skips if each != name]
            if name == "play":
                _renew_limits(seat)
        else:
            name = table.phases_left.pop(0)
        yield from phase(seat, name)
    yield from _at(seat, "turn_ends")
    table.extra_phases = ()


def _next_owner(table: Table) -> Seat:
    last = table.owner.index if table.interrupted is None else table.interrupted
    if owed := [index for index in table.extra_turns if table.seats[index].alive]:
        table.extra_turns, table.interrupted = tuple(owed[1:]), last
        return table.seats[owed[0]]
    table.extra_turns, table.interrupted = (), None
    return next(each for each in (*table.seats[last + 1 :], *table.seats) if each.alive)


def _last_stand_comes(table: Table) -> bool:
    """K41, as a turn starts."""
    options = table.options
    late = 0 < options.last_stand_turn <= table.turn
    return table.last_stand_due or late or len(table.in_order) <= options.last_stand_alive


def turns(table: Table) -> Flow[None]:
    """From the turn of `table.owner` on. It ends by raising `GameOverError`."""
    while table.turn < table.options.max_turns:
        table.pause(between_turns=True)
        for seat in table.seats:
            seat.new_turn()
        table.turn += 1
        table.reseat()
        table.note("turn", table.owner, amount=table.turn)
        if not table.last_stand and _last_stand_comes(table):
            table.last_stand = table.last_stand_due = True
            table.note("last_stand")
        if table.owner.face_down:  # K17
            flip(table.owner)
            yield from settle(table)
        else:
            first, *table.phases_left = _PHASES
            yield from phase(table.owner, first)
            yield from _rest_of_turn(table.owner)
        table.owner = _next_owner(table)
    raise GameOverError("turn_limit")


def whole_game(table: Table) -> Flow[None]:
    table.pause()
    yield from draft(table)
    for seat in table.seats:
        draw(seat, 4)
    yield from turns(table)


def from_pause(table: Table) -> Flow[None]:
    """Go on from the pause at which the table was kept, which it passes again."""
    (between_turns, actions), seat = table.paused_at, table.owner
    if not table.pauses:
        return (yield from whole_game(table))
    if not between_turns:
        if actions is None:
            yield from phase(seat, table.phase)
        else:
            yield from play_phase(seat, actions)
            yield from _end_phase(seat, "play", ())
        yield from _rest_of_turn(seat)
        table.owner = _next_owner(table)
    yield from turns(table)
