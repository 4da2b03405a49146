"""A study as one self-contained HTML page."""

from typing import Any

from duwang_training.reports import charts, render


def page(study: Any) -> str:
    curve, play = study.training.curve, study.play
    plots = {
        "barred": charts.bars(
            {f"without {name}": each.win_rate for name, each in study.barred.items()},
            "Win rate against its unrestricted self",
            even=True,
        ),
        "curve": charts.curve(
            [point.steps for point in curve],
            [point.win_rate for point in curve],
            "Decisions of self-play",
            "Win rate against heuristic",
        ),
        "damage": charts.bars(
            {name: each.share for name, each in play.damage.items()}, "Share of all damage"
        ),
        "chains": charts.bars(play.chain_lengths, "Share of chains, by strikes landed"),
        "usage": charts.bars(
            {name: each.used_when_available for name, each in play.mechanics.items()},
            "Used when available",
        ),
    }
    return render("study.html", study=study, plots=plots)
