"""The lab's results as self-contained pages, with each chart also as a file."""

import textwrap
from collections import defaultdict
from collections.abc import Callable, Mapping
from typing import Any

from duwang_agents.players import players_of
from duwang_training.lab.figures import Metric
from duwang_training.lab.findings import Analysis, caveats, label
from duwang_training.lab.folder import Files
from duwang_training.lab.game import Lab, lab_of
from duwang_training.reports import render
from duwang_training.reports.findings import STALLING


def _nested(figures: Mapping[str, Any]) -> dict[str, Any]:
    tree: dict[str, Any] = {}
    for name, figure in figures.items():
        if name.endswith(".edge"):
            continue
        *path, leaf = name.split(".")
        branch = tree
        for part in path:
            branch = branch.setdefault(part, {})
        branch[leaf] = figure
    return tree


def _files(
    lab: Lab, result: Any, template: str, plots: Mapping[str, Any], **values: Any
) -> dict[str, str | bytes]:
    values |= {"lab": lab, "baseline": players_of(lab.game).baseline, "label": label}
    own = type(lab).__module__.removesuffix(".lab") if template == "balance.html" else None
    page = render(
        template, own, result=result, plots=plots, cautions=caveats(result.plan), **values
    )
    return {"report.html": page} | {f"plots/{name}.svg": each.svg for name, each in plots.items()}


def _by_steps(path: Any) -> dict[int, Any]:
    return dict(zip(path.steps, path.values, strict=True))


def balance_files(result: Any, analysis: Analysis) -> Files:
    lab, figures = lab_of(result.game), _nested(result.figures)
    if result.plan.adapt != "retrained":
        return _files(lab, result, "instant.html", {}, analysis=analysis)
    from duwang_training.reports import charts

    costs, adapted = figures["cost"], result.plan.restricted_steps > 0
    by_cost = sorted(costs, key=lambda name: -costs[name].get("after", costs[name]["before"]).value)
    labels = ("before retraining", "after retraining") if adapted else ("one match", "another")
    series = {
        title: {name: costs[name].get(when) for name in by_cost}
        for title, when in zip(labels, ("before", "after"), strict=True)
    }
    plots, values = lab.page_parts(figures)  # type: ignore[attr-defined]
    plots["mechanics"] = charts.paired_bars(series, "Win rate lost without it, in points")
    for name, path in result.paths.items():
        if name in analysis.charted:
            sides = {"these rules": path}
            if result.control and name in result.control.paths:
                sides["control"] = result.control.paths[name]
            places = dict.fromkeys(sorted({at for each in sides.values() for at in each.steps}))
            series = {
                side: {f"{at:,}": each for at, each in (places | _by_steps(own)).items()}
                for side, own in sides.items()
            }
            title, unit = analysis.labels[name], analysis.studied.units[name].name
            plots[f"path.{name}"] = charts.lines(series, "Steps of retraining", title, unit)
    values |= {"play": figures, "by_cost": by_cost, "adapted": adapted, "analysis": analysis}
    return _files(lab, result, "balance.html", plots, **values)


def sweep_charts(
    result: Any,
    metrics: Mapping[str, Metric],
    written: Callable[[Any], str],
    title: Callable[[str], str],
) -> dict[str, Any]:
    """Each metric along the grid's first field. `written` gives a field's value as text."""
    from duwang_training.reports import charts

    (along, *others), plots = result.grid, {}
    for name, metric in metrics.items():
        series: dict[str, dict[str, Any]] = defaultdict(dict)
        for point in result.points:
            said = {field: written(value) for field, value in point.setting.items()}
            line = textwrap.fill(", ".join(f"{field} = {said[field]}" for field in others), 60)
            series[line][textwrap.fill(said[along], 24)] = point.metrics.get(name)
        plots[name] = charts.lines(series, along, title(metric.figure), metric.unit.name)
    return plots


def sweep_files(result: Any, metrics: Mapping[str, Metric]) -> dict[str, Any]:
    lab = lab_of(result.game)
    plots = sweep_charts(result, metrics, lab.written_rule, lambda name: label(lab, name))
    return _files(lab, result, "sweep.html", plots, STALLING=STALLING, metrics=metrics)


def tune_files(result: Any) -> Files:
    return _files(lab_of(result.game), result, "tune.html", {})
