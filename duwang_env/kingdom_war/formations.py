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
    """K27. Each is in turn order."""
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
    """K28."""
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
    """K29."""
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
    """K30: every seat that is in it."""
    seated = _seated(ring)
    living = sizes([ring[index] for index in seated])
    on_foot = {ring[index].faction for index in seated if not ring[index].mounted}
    riders = {faction for faction, size in living.items() if size > 1} - on_foot
    return [index for index in seated if ring[index].faction in riders]
