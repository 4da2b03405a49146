"""How much work the lab puts into a set of rules."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from duwang_env import InputError
from duwang_env.core.errors import one_of, unknown, whole_number
from duwang_training.arena.scoring import deals_for
from duwang_training.games.duwang.restrictions import HEADLINE, RESTRICTIONS


@dataclass(frozen=True, kw_only=True)
class Plan:
    seeds: int
    steps: int  # of self-play under the rules, for each seed
    games: int  # in each of a seed's main matches
    retrained: tuple[str, ...]  # the bars under which both sides train on

    @property
    def barred_steps(self) -> int:
        return self.steps * 5 // 8

    @property
    def deals(self) -> int:
        return self.games // 2

    @property
    def side_deals(self) -> int:
        """For the matches behind no headline."""
        return max(self.deals // 4, 2)


_AUTHORS_MECHANICS = tuple(name for name, each in RESTRICTIONS.items() if not each.house_rule)
PRESETS = {
    "quick": Plan(seeds=5, steps=600_000, games=1600, retrained=HEADLINE),
    "full": Plan(seeds=6, steps=1_600_000, games=4000, retrained=_AUTHORS_MECHANICS),
}


def planned(
    preset: str,
    seeds: int | None,
    steps: int | None,
    games: int | None,
    mechanics: Sequence[str] | None = None,
) -> Plan:
    one_of("preset", preset, list(PRESETS))
    plan = PRESETS[preset]
    if isinstance(mechanics, str):
        raise InputError(f"mechanics must be a list of names, such as [{mechanics!r}]")
    for name in mechanics or ():
        if name not in RESTRICTIONS:
            raise unknown("mechanic", name, RESTRICTIONS)
    return dataclasses.replace(
        plan,
        seeds=plan.seeds if seeds is None else whole_number("seeds", seeds, 2, 1000),
        steps=plan.steps if steps is None else whole_number("steps", steps, 0, 10**10),
        games=plan.games if games is None else 2 * deals_for(games),
        retrained=plan.retrained
        if mechanics is None
        else tuple(n for n in RESTRICTIONS if n in mechanics),
    )
