"""The lab's results as self-contained pages, with each plot also as a file."""

import textwrap
from collections import defaultdict
from collections.abc import Mapping
from typing import Any

from duwang_env.core.files import write_atomically
from duwang_training.games.duwang.event_counts import CHANCES
from duwang_training.games.duwang.page import play_charts
from duwang_training.games.duwang.restrictions import RESTRICTIONS
from duwang_training.lab import positions
from duwang_training.lab.arms import unit_of
from duwang_training.lab.findings import compared, words
from duwang_training.lab.matches import RUNGS
from duwang_training.lab.metrics import METRICS, written_rule
from duwang_training.reports import charts, render


def _nested(figures: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, figure in figures.items():
        *path, leaf = name.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[leaf] = figure
    return tree


def _write(result: Any, template: str, plots: Mapping[str, charts.Chart], **values: Any) -> None:
    charts.save(plots, result.report.with_name("plots"))
    page = render(template, result=result, plots=plots, **values)
    write_atomically(result.report, page)


def write_balance(result: Any) -> None:
    found = _nested(result.figures)
    costs, choices = found["cost"], found["choices"]
    by_cost = sorted(costs, key=lambda bar: -costs[bar].get("after", costs[bar]["before"]).value)
    drinking = {"drinks, when able": choices["drinks_when_able"]}
    drinking |= {f"{name} spent on potions": v for name, v in choices["spent_on_potions"].items()}
    plots = {
        "mechanics": charts.paired_bars(
            {
                f"{when} retraining": {words(bar): costs[bar].get(when) for bar in by_cost}
                for when in ("before", "after")
            },
            "Win rate lost when barred, in points",
        ),
        "cards": charts.lines(found["card_worth"], "Card swapped in", "Gain, in points", "points"),
        "cards_drawn": charts.lines(found["win_rate_when_drawn"], "Card", "Win rate when drawn"),
        "potions": charts.lines(drinking, "Own HP, as a part of the start", "Share"),
        "openings": charts.lines(
            {"defends with": choices["defends_with"], "opens with": choices["opens_with"]},
            "Rank",
            "Share",
        ),
        **play_charts(found),
    }
    labels = compared(result.plan.retrained)
    _write(
        result,
        "balance.html",
        plots,
        play=found,
        by_cost=by_cost,
        bars=RESTRICTIONS,
        chances=CHANCES,
        labels=labels,
        unit_of=unit_of,
        rungs=RUNGS,
        positions=positions,
    )


def write_sweep(result: Any) -> None:
    along, *others = result.grid
    plots = {}
    for name, metric in METRICS.items():
        series: dict[str, dict[str, Any]] = defaultdict(dict)
        for point in result.points:
            said = {field: written_rule(value) for field, value in point.setting.items()}
            label = textwrap.fill(", ".join(f"{field} = {said[field]}" for field in others), 60)
            series[label][textwrap.fill(said[along], 24)] = point.metrics[name]
        plots[name] = charts.lines(series, along, metric.label, metric.unit)
    _write(result, "sweep.html", plots, metrics=METRICS)


def write_tune(result: Any) -> None:
    _write(result, "tune.html", {}, metrics=METRICS)
