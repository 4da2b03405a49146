"""How much work the lab puts into a set of rules, and whether that is enough to go by."""

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass

from duwang_env import InputError
from duwang_env.core.errors import one_of, unknown, whole_number
from duwang_training.arena.scoring import deals_for
from duwang_training.lab.game_lab import GameLab
from duwang_training.reports.findings import Finding, too_few_games

MOST_SEEDS, MOST_STEPS, MOST_GAMES = 1000, 10**10, 1_000_000
_FEWEST_SEEDS = 4  # with fewer, a corrected interval is dozens of standard errors wide
_FEWEST_STEPS = 100_000  # a handful of updates


@dataclass(frozen=True, kw_only=True)
class Plan:
    seeds: int
    steps: int  # of self-play under the rules, for each seed
    games: int  # in each of a seed's main matches
    retrained: tuple[str, ...] = ()  # the mechanics without which both sides train on

    @property
    def restricted_steps(self) -> int:
        return self.steps * 5 // 8

    @property
    def deals(self) -> int:
        return self.games // 2

    @property
    def side_deals(self) -> int:
        """For the matches behind no finding."""
        return max(self.deals // 4, 2)

    def too_little_data(self) -> list[Finding]:
        evidence = (
            f"With {self.seeds}, luck in training can hide even a large effect. "
            f"Use at least {_FEWEST_SEEDS}, with --seeds."
        )
        seeds = [Finding("Too few seeds to tell.", evidence)] * (self.seeds < _FEWEST_SEEDS)
        return seeds + too_few_games(self.seeds * self.games)

    def too_little_training(self) -> list[Finding]:
        claim = f"The agents were {'barely' if self.steps else 'not'} retrained."
        evidence = "These figures are not those of players who know the rules; raise --steps."
        return [Finding(claim, evidence)] * (self.steps < _FEWEST_STEPS)

    def caveats(self) -> list[Finding]:
        """What a report must say before anything else."""
        return self.too_little_data() + self.too_little_training()


PRESETS = {
    "quick": Plan(seeds=5, steps=600_000, games=1600),
    "full": Plan(seeds=6, steps=1_600_000, games=4000),
}


def planned(preset: str, seeds: int | None, steps: int | None, games: int | None) -> Plan:
    one_of("preset", preset, list(PRESETS))
    plan = PRESETS[preset]
    return dataclasses.replace(
        plan,
        seeds=plan.seeds if seeds is None else whole_number("seeds", seeds, 2, MOST_SEEDS),
        steps=plan.steps if steps is None else whole_number("steps", steps, 0, MOST_STEPS),
        games=plan.games if games is None else 2 * deals_for(games, most=MOST_GAMES),
    )


def mechanics_to_retrain(lab: GameLab, preset: str, given: Sequence[str] | None) -> tuple[str, ...]:
    """By default the main ones, or for the full preset all that the default rules have."""
    if given is None:
        usual = lab.game.with_rules({}).rules
        every = (name for name, each in lab.restrictions.items() if each.applies_under(usual))
        return tuple(every) if preset == "full" else lab.main_mechanics
    if isinstance(given, str):
        raise InputError(f"mechanics must be a list of names, such as [{given!r}]")
    for name in given:
        if name not in lab.restrictions:
            raise unknown("mechanic", name, lab.restrictions)
    return tuple(name for name in lab.restrictions if name in given)
