"""Duwang's charts, for the study and the lab."""

from collections.abc import Mapping
from typing import Any

from duwang_training.reports import charts


def _field(holder: Any, name: str) -> Any:
    return holder[name] if isinstance(holder, Mapping) else getattr(holder, name)


def play_charts(play: Any) -> dict[str, charts.Chart]:
    """For play.html, from a `Play` or the same fields in mappings."""
    damage, mechanics = _field(play, "damage"), _field(play, "mechanics")
    return {
        "damage": charts.bars(
            {name: _field(each, "share") for name, each in damage.items()}, "Share of all damage"
        ),
        "chains": charts.bars(_field(play, "chain_lengths"), "Share of chains, by strikes landed"),
        "usage": charts.bars(
            {name: _field(each, "used_when_available") for name, each in mechanics.items()},
            "Used when available",
        ),
    }


def lab_charts(figures: dict[str, Any]) -> dict[str, charts.Chart]:
    choices = figures["choices"]
    drinking = {"drinks, when able": choices["drinks_when_able"]}
    drinking |= {f"{name} spent on potions": v for name, v in choices["spent_on_potions"].items()}
    openings = {"defends with": choices["defends_with"], "opens with": choices["opens_with"]}
    worths = figures["card_worth"]
    return {
        "cards": charts.lines(worths, "Card swapped in", "Gain, in points", "points"),
        "cards_drawn": charts.lines(figures["win_rate_when_drawn"], "Card", "Win rate when drawn"),
        "potions": charts.lines(drinking, "Own HP, as a part of the start", "Share"),
        "openings": charts.lines(openings, "Rank", "Share"),
        **play_charts(figures),
    }
