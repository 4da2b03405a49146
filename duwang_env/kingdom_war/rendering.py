"""A view as text."""

from duwang_env.kingdom_war.views import SeatView, View


def _seat(index: int, seat: SeatView) -> list[str]:
    generals = [
        f"({name})" if not shown and name != "?" else name
        for name, shown in zip(seat.generals, seat.revealed, strict=True)
    ]
    health = f"{seat.hp}/{seat.max_hp} HP" if seat.alive else "dead"
    states = [name for name in seat.states if name in ("chained", "face_down", "exiled", "drunk")]
    heading = [f"seat_{index}", seat.faction or "no faction", " + ".join(generals), health, *states]
    parts = {
        f"hand ({seat.hand_size})": seat.hand,
        "equipment": seat.equipment,
        "judge zone": [kind for kind, _ in seat.judge_zone],
        "markers": seat.markers,
    }
    details = [f"    {name}: {' '.join(items)}" for name, items in parts.items() if items]
    hand = [f"{seat.hand_size} in hand"] if seat.alive and not seat.hand else []
    return ["  ".join(filter(None, heading + hand)), *details]


def text(view: View) -> str:
    """A hidden general that the viewer knows is in brackets."""
    heading = f"Turn {view.turn} (seat_{view.turn_owner}, {view.phase})   pile {view.pile}"
    heading += f"   reshuffles {view.reshuffles}"
    lines = [f"{heading}   Last Stand" if view.last_stand else heading]
    lines += [line for index, seat in enumerate(view.seats) for line in _seat(index, seat)]
    if view.in_play:
        lines.append(f"in play: {' '.join(view.in_play)}")
    if asked := view.asked:
        about = f" ({asked.about})" if asked.about else ""
        lines.append(f"{asked.kind}{about}: {' '.join(asked.options)}")
    return "\n".join(lines)
