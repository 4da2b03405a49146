"""Changes to a seat that ask nobody anything."""

from duwang_env.core.errors import one_of
from duwang_env.kingdom_war.engine.table import MARKERS, Seat


def heal(seat: Seat, amount: int = 1) -> None:
    """Give `seat` back `amount` of HP, up to its greatest."""
    if seat.present and (healed := min(amount, seat.max_hp - seat.hp)) > 0:
        seat.hp += healed
        seat.table.note("heal", seat, amount=healed)


def flip(seat: Seat) -> None:
    """Turn `seat` face down, or face up again (K17)."""
    if seat.present:
        seat.face_down = not seat.face_down
        seat.table.note("face_down" if seat.face_down else "face_up", seat)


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


def can_gain(seat: Seat, marker: str) -> bool:
    """K25."""
    held = seat.markers_earned if seat.table.options.markers_once else seat.markers
    return seat.alive and marker not in held


def gain_marker(seat: Seat, marker: str) -> None:
    """Give `seat` a `marker` (vanguard, yin_yang, pair or careerist), if it may gain one."""
    one_of("marker", marker, MARKERS)
    if can_gain(seat, marker):
        seat.markers.append(marker)
        seat.markers_earned += [marker] * (marker not in seat.markers_earned)
        seat.table.note("marker", seat, name=marker)


def has_marker(seat: Seat, marker: str) -> bool:
    return marker in seat.markers or "careerist" in seat.markers


def spend_marker(seat: Seat, marker: str) -> None:
    """The Careerist marker can stand for any other (K48), so it is spent last."""
    spent = marker if marker in seat.markers else "careerist"
    seat.markers.remove(spent)
    seat.table.note("spend", seat, name=spent)
