"""Counting how often each skill is used, out of the times that it could be."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from duwang_env.kingdom_war.definitions import Skill

if TYPE_CHECKING:
    from duwang_env.kingdom_war.engine.seat import Seat


class SkillCount(NamedTuple):
    offered: int
    used: int


class Usage:
    """A chance that stands for a whole turn is counted once in it, however often it comes up."""

    def __init__(self) -> None:
        self._offered: Counter[tuple[int, str]] = Counter()
        self._used: Counter[tuple[int, str]] = Counter()
        self._standing: set[tuple[int, str, int]] = set()  # actions not yet taken, by turn
        self._modifiers: dict[tuple[int, str, int], bool] = {}  # whether each changed a value
        self._further: set[tuple[int, str, int]] = set()  # modifiers within `also` that did

    def offered(self, seat: "Seat", skill: Skill) -> None:
        self._offered[seat.index, skill.name] += 1

    def available(self, seat: "Seat", skill: Skill) -> None:
        """It is among the actions of the Play phase."""
        if (key := (seat.index, skill.name, seat.table.turn)) not in self._standing:
            self._standing.add(key)
            self.offered(seat, skill)

    def used(self, seat: "Seat", skill: Skill) -> None:
        self._used[seat.index, skill.name] += 1
        self._standing.discard((seat.index, skill.name, seat.table.turn))

    def consulted(self, seat: "Seat", skill: Skill, changed: bool, *, further: bool) -> None:
        key = seat.index, skill.name, seat.table.turn
        if not further:
            self._modifiers[key] = changed or self._modifiers.get(key, False)
        elif changed:
            self._further.add(key)

    def counts(self) -> dict[tuple[int, str], SkillCount]:
        offered, used = self._offered.copy(), self._used.copy()
        for (seat, name, _), changed in self._modifiers.items():
            offered[seat, name] += 1
            used[seat, name] += changed
        # A further modifier mostly carries out a use that is counted already.
        alone = Counter(key[:2] for key in self._further if not used[key[:2]])
        offered, used = offered | alone, used + alone
        return {key: SkillCount(offered[key], used[key]) for key in sorted(offered)}
