"""A study as one self-contained HTML page."""

from collections.abc import Mapping
from typing import Any

from duwang_training.games.duwang.event_counts import CHANCES
from duwang_training.reports import charts, render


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


def page(study: Any) -> str:
    curve = study.training.curve
    plots = {
        "barred": charts.bars(
            {f"without {name}": each.win_rate for name, each in study.barred.items()},
            "Win rate against its unrestricted self",
            even=0.5,
        ),
        "curve": charts.curve(
            [point.steps for point in curve],
            [point.win_rate for point in curve],
            "Decisions of self-play",
            "Win rate against heuristic",
        ),
        **play_charts(study.play),
    }
    return render("study.html", study=study, play=study.play, plots=plots, chances=CHANCES)
