"""Changes to a seat that ask nobody anything."""

from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.engine.table import PHASES

MOST_EXTRA_PHASES = 100  # in a turn


def heal(seat: Seat, amount: int = 1) -> None:
    """Give `seat` back `amount` of HP, up to its greatest."""
    if seat.present and (healed := min(amount, seat.max_hp - seat.hp)) > 0:
        seat.hp += healed
        seat.table.note("heal", seat, amount=healed)
        seat.table.notify(seat, "healed", amount=healed)


def change_max_hp(seat: Seat, amount: int) -> None:
    """Add `amount`, which may be below 0, to the greatest HP of `seat`, which stays at 1 or more.
    Its HP is cut to fit, and never raised."""
    greatest = max(seat.max_hp + whole_number("a change of HP", amount, -100, 100), 1)
    if seat.present and greatest != seat.max_hp:
        seat.max_hp, seat.hp = greatest, min(seat.hp, greatest)
        seat.table.note("max_hp", seat, amount=greatest)


def flip(seat: Seat) -> None:
    """Turn `seat` face down, or face up again (K17)."""
    if seat.present:
        seat.face_down = not seat.face_down
        seat.table.note("face_down" if seat.face_down else "face_up", seat)
        seat.table.notify(seat, "flipped")


def toggle_chain(seat: Seat) -> None:
    """Chain `seat`, or unchain it."""
    if seat.present:
        seat.chained = not seat.chained
        seat.table.note("chain" if seat.chained else "unchain", seat)


def exile(seat: Seat, more_turns: int = 0) -> None:
    """Exile `seat` until this turn ends, and for `more_turns` after it (K39)."""
    if seat.present:
        seat.exiled, seat.exiled_through = True, seat.table.turn + more_turns
        seat.table.note("exile", seat)
        seat.table.reseat()


def drink(seat: Seat) -> None:
    """Have `seat` feel a Wine: its next Slash this turn deals 1 more."""
    if seat.present:
        seat.drunk = seat.had_wine = True


def skip(seat: Seat, phase: str) -> None:
    """Have `seat` skip a `phase` of this turn. A Play phase that has begun ends."""
    if phase not in PHASES[1:]:
        one_of("phase", phase, PHASES[1:])
    if seat.present:
        seat.skips.append(phase)


def extra_phase(seat: Seat, phase: str) -> None:
    """Give `seat`, if it is its turn, another `phase` right after the present one."""
    one_of("phase", phase, PHASES[1:])
    if seat.present and seat.in_turn:
        if sum(event.kind == "extra_phase" for event in seat.events()) == MOST_EXTRA_PHASES:
            raise InputError(f"the turn never ends, after {MOST_EXTRA_PHASES} extra phases")
        seat.table.extra_phases += (phase,)
        seat.table.note("extra_phase", seat, name=phase)


def extra_turn(seat: Seat) -> None:
    """Give `seat` a turn after this one. The usual order then goes on from where it was."""
    if seat.present:
        seat.table.extra_turns += (seat.index,)
        seat.table.note("extra_turn", seat)


def mark(seat: Seat, name: str, amount: int = 1, *, lasting: bool = False) -> None:
    """Set the mark `name` of `seat`, a number that everyone sees, to `amount`. It goes back to 0
    when the turn ends, unless it is `lasting`."""
    if name not in seat.table.content._marks:
        raise InputError(f"no skill has the mark {name}; add marks=({name!r},) to yours")
    amount = whole_number("a mark's amount", amount, 0)
    if seat.present:
        set_mark(seat, name, amount, lasting)
        seat.table.note("mark", seat, name=name, amount=amount)


def set_mark(seat: Seat, name: str, amount: int, lasting: bool) -> None:
    seat.marks[name] = amount
    if not amount:
        del seat.marks[name]
    others = tuple(each for each in seat._turn_marks if each != name)
    seat._turn_marks = others if lasting else (*others, name)


def gain_marker(seat: Seat, marker: str) -> None:
    """Give `seat` a `marker` (vanguard, yin_yang, pair or careerist), if it may gain one."""
    if seat.can_gain(marker):
        seat.markers.append(marker)
        if marker not in seat.markers_earned:
            seat.markers_earned.append(marker)
        seat.table.note("marker", seat, name=marker)


def has_marker(seat: Seat, marker: str) -> bool:
    return marker in seat.markers or "careerist" in seat.markers


def spend_marker(seat: Seat, marker: str) -> None:
    """The Careerist marker can stand for any other (K48), so it is spent last."""
    spent = marker if marker in seat.markers else "careerist"
    seat.markers.remove(spent)
    seat.table.note("spend", seat, name=spent)
