"""What `linear` works out from an observation, beyond what the heuristic does."""

import functools
from collections import Counter, defaultdict
from typing import Any

from duwang_agents.kingdom_war.observation import DecodedView
from duwang_agents.kingdom_war.properties import traits
from duwang_env.kingdom_war.definitions import Skill

_A_SEAT, _A_CARD = 2, 0.3  # in HP


class Situation(DecodedView):
    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.question = next(iter(self.names("question")), "")
        self.hp, self.held = self.seats["hp"], self.seats["hand_size"]
        self.low, self.spare = self.hp[0] <= 1, self.held[0] > self.hp[0]
        self.hidden = not self.announced(0)
        self.best_aims: dict[object, float | None] = {}  # kept by `aiming.best_aim`

    def announced(self, seat: int) -> bool:
        return bool(self.seats["main_revealed"][seat] or self.seats["deputy_revealed"][seat])

    def wounds(self, seat: int) -> float:
        return self.seats["max_hp"][seat] - self.hp[seat]

    @functools.cached_property
    def holds(self) -> Counter[str]:
        """The cards in hand, by the kind that each counts as."""
        return Counter([card.kind.counts_as for card in self.hand])

    @functools.cached_property
    def own_skills(self) -> list[Skill]:
        return [*self.skills(0, "main"), *self.skills(0, "deputy")]

    def traits(self, seat: int) -> set[str]:
        """Those of the skills of its known generals and its equipment."""
        owners: list[Any] = [*self.generals(seat), *self.on_table(seat)]
        return {word for each in owners for skill in each.skills for word in traits(skill)}

    @functools.cached_property
    def factions(self) -> dict[int, object]:
        """Something that is equal for seats of one faction, as far as that is public."""
        known = {seat: self.kingdoms(seat) for seat in self.living if self.announced(seat)}
        return {seat: frozenset(known.get(seat, ())) or seat for seat in self.living}

    @functools.cached_property
    def threat(self) -> list[float]:
        """The strength of each seat's faction over that of the strongest enemy, up to 1."""
        strength, factions = defaultdict[object, float](float), self.factions
        for seat in self.living:
            strength[factions[seat]] += _A_SEAT + self.hp[seat] + _A_CARD * self.held[seat]
        most = max([1, *(strength[factions[seat]] for seat in self.living if self.trust[seat] < 0)])
        return [min(strength[factions.get(seat)] / most, 1) for seat in range(len(self.hp))]

    def stake(self, seat: int) -> float:
        """How good it is that this seat be harmed, from 1 down to -1 for a sure ally."""
        trust = self.trust[seat]
        return -trust * (1 if trust > 0 else 0.4 + 0.6 * self.threat[seat])
