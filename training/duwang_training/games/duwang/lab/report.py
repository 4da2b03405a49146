"""What Duwang adds to a report: its words, its findings and its tables."""

import dataclasses

from duwang_training.games.duwang.lab import positions
from duwang_training.games.duwang.lab.choices import HP_BANDS, KINDS, STAGES
from duwang_training.games.duwang.lab.skill import RUNGS
from duwang_training.games.duwang.lab.tally import DEFICITS
from duwang_training.lab.figures import Section
from duwang_training.lab.findings import rarities
from duwang_training.lab.measured import Measured
from duwang_training.reports.words import Finding


def _members(studied: Measured, stem: str) -> list[str]:
    """The names that follow `stem` in the figures' own."""
    names = (name.split(".") for name in studied.units)
    return list(dict.fromkeys(parts[1] for parts in names if parts[0] == stem))


def findings(studied: Measured) -> list[Finding]:
    figures, found, comeback = studied.figures, [], f"comebacks.{DEFICITS[0]}_or_more_HP_behind"
    needs = {
        "finishers": {
            "games": "mechanics.finisher.games_with_use",
            "damage": "damage.finishers.share",
        },
        "potions": {"drunk": "potions_per_game", "healed": "damage_healed"},
        "comebacks": {
            "wins": f"{comeback}.share_of_wins",
            "chance": f"{comeback}.win_rate_from_there",
        },
    }
    for key, names in needs.items():
        values = {field: figures.get(name) for field, name in names.items()}
        if all(values.values()):
            found.append(Finding(key, {**values, "deficit": DEFICITS[0]}))
    shares = {each: f"mechanics.{each}.games_with_use" for each in _members(studied, "mechanics")}
    return found + rarities(studied, shares)


def sections(studied: Measured) -> list[Section]:
    if studied.plan.instant:  # which has only the main figures
        return []

    def within(stem: str, *columns: str, chart: bool = False) -> Section:
        patterns = {each: f"{stem}.{{row}}.{each}" for each in columns} or {
            "share": stem + ".{row}"
        }
        rows, ranked = _members(studied, stem), chart and bool(columns)
        return Section(stem, rows, patterns, "bars" if chart else None, ranked=ranked)

    def by_stage(stem: str) -> dict[str, str]:
        return {stage: f"{stem}.{stage}.{{row}}" for stage in STAGES}

    drinking = {"drinks": "choices.drinks_when_able.{row}"}
    drinking |= {"combos": "choices.spent_on_potions.A/2.{row}"}
    drinking |= {"heavies": "choices.spent_on_potions.J/Q.{row}"}
    opening = ("opens_with", "defends_with", "defence_meets_the_strike")
    usage = ("games_with_use", "available_per_game", "used_per_game", "used_when_available")
    return [
        dataclasses.replace(within("mechanics", *usage, chart=True), key="usage"),
        within("damage", "share", "per_game", chart=True),
        Section("cards", KINDS, by_stage("card_worth"), "lines", {"turns": positions.TURNS}),
        Section("cards_drawn", KINDS, by_stage("win_rate_when_drawn")),
        Section("potions", HP_BANDS, drinking, "lines"),
        Section("openings", [*KINDS, "nothing"], {n: f"choices.{n}.{{row}}" for n in opening}),
        within("defence_results"),
        within("chain_lengths", chart=True),
        within("comebacks", "share_of_wins", "win_rate_from_there"),
        Section("skill", RUNGS[1:], {"win_rate": "skill.{row}"}),
    ]
