"""The four formations (K26 to K30), as pure functions of a ring. Seats are given by index."""

from typing import NamedTuple

from duwang_env.kingdom_war.factions import Ring, counts_with, sits_on, sizes


class Siege(NamedTuple):
    besieged: int
    besiegers: tuple[int, int]


def _seated(ring: Ring, least_alive: int = 3) -> list[int]:
    """An exiled seat counts as alive, but has no place in the ring (K39, K40)."""
    if sum(each.alive for each in ring) < least_alive:
        return []
    return [index for index, each in enumerate(ring) if each.alive and not each.exiled]


def _sides(ring: Ring, seated: list[int]) -> list[str]:
    factions = (ring[index].faction for index in seated)
    return list(dict.fromkeys(side for f in factions if f for side in sits_on(f) or (f,)))


def queues(ring: Ring) -> list[tuple[int, ...]]:
    """Runs of neighbours on one side (K27).

    Args:
        ring: A `Member` for each seat, in turn order.

    Returns:
        Each queue's seats, in turn order.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Member
        >>> queues([Member(name) for name in ("wei", "wei", "shu")])
        [(0, 1)]
    """
    seated, found = _seated(ring), set()
    for side in _sides(ring, seated):
        members = [counts_with(ring[index], side) for index in seated]
        start = 0 if all(members) else members.index(False)
        run: list[int] = []
        for place in range(start, start + len(seated) + 1):
            if place < start + len(seated) and members[place % len(seated)]:
                run.append(seated[place % len(seated)])
                continue
            if len(run) > 1:
                found.add(tuple(run))
            run = []
    return sorted(found)


def sieges(ring: Ring) -> list[Siege]:
    """Seats that sit between two of another side (K28).

    Args:
        ring: A `Member` for each seat, in turn order.

    Returns:
        Each besieged seat, with its two besiegers.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Member
        >>> sieges([Member(name) for name in ("wei", "shu", "wei", "wei")])
        [Siege(besieged=1, besiegers=(0, 2))]
    """
    seated, found = _seated(ring, 4), []
    for place, index in enumerate(seated if len(seated) > 2 else ()):
        before, after = seated[place - 1], seated[(place + 1) % len(seated)]
        if ring[index].faction and any(
            counts_with(ring[after], side) and not counts_with(ring[index], side)
            for side in _sides(ring, [before])
        ):
            found.append(Siege(index, (before, after)))
    return found


def lone_soldier(ring: Ring) -> int | None:
    """The only seat that is alone in its faction (K29).

    Args:
        ring: A `Member` for each seat, in turn order.

    Returns:
        Its index, or None.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Member
        >>> lone_soldier([Member(name) for name in ("wei", "wei", "shu")])
        2
    """
    living = sizes(ring)
    singles = [
        faction
        for faction, size in living.items()
        if size == 1 and not any(kingdom in living for kingdom in sits_on(faction))
    ]
    if len(living) < 2 or len(singles) != 1:
        return None
    return next((index for index in _seated(ring) if ring[index].faction == singles[0]), None)


def cavalry(ring: Ring) -> list[int]:
    """Factions of several seats, all mounted (K30).

    Args:
        ring: A `Member` for each seat, in turn order.

    Returns:
        Every seat in such a faction.

    Example:
        >>> from duwang_env.kingdom_war_v0 import Member
        >>> cavalry([Member("wei", mounted=True)] * 2 + [Member("shu")])
        [0, 1]
    """
    seated = _seated(ring)
    living = sizes([ring[index] for index in seated])
    on_foot = {ring[index].faction for index in seated if not ring[index].mounted}
    riders = {faction for faction, size in living.items() if size > 1} - on_foot
    return [index for index in seated if ring[index].faction in riders]
