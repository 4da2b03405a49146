"""A variant's figures beside its control's, in the form that the page draws."""

from collections.abc import Mapping, Sequence

import msgspec

from duwang_training.lab.figures import Metric, stalls
from duwang_training.lab.game import Lab
from duwang_training.lab.matchups import Matchups, figure_of
from duwang_training.reports.words import Finding
from duwang_training.stats.intervals import Estimate

Figures = Mapping[str, Estimate | None]


def shown_metrics(lab: Lab) -> dict[str, Metric]:
    """Those that the instant preset gives: the headline ones, the costs, and then the rest."""
    estimated = lab.instant_errors
    found = {name: each for name, each in lab.metrics().items() if each.figure in estimated}
    costs = [name for name, each in found.items() if each.figure.startswith("cost.")]
    return {name: found[name] for name in (*lab.headline, *costs, *found)}


def comparison(lab: Lab, ours: Figures, control: Figures, changes: Figures) -> dict[str, object]:
    """A metric that has not been measured yet is left out, and one that never arose is None."""
    metrics = shown_metrics(lab)
    costs = [f"cost.{name}.after" for name in lab.main_mechanics]

    def by_metric(figures: Figures) -> Figures:
        return {name: figures[m.figure] for name, m in metrics.items() if m.figure in figures}

    return {
        "figures": by_metric(ours),
        "control": by_metric(control),
        "changes": by_metric(changes),
        "stalling": any(stalls(ours, cost) for cost in costs),
    }


def matchup_table(
    matchups: Matchups, figures: Figures, findings: Sequence[Finding]
) -> dict[str, object]:
    """It takes the place of the other figures, which have no control to stand beside."""
    names = matchups.values
    rates = [[figures.get(figure_of(own, other)) for other in names] for own in names]
    uneven = [each.values["pairs"] for each in findings if each.key == "matchups.uneven"]
    pairs = [pair["values"] for each in msgspec.to_builtins(uneven) for pair in each]
    beats = [[each["own"], each["other"]] for each in pairs]
    table = {"names": list(map(str, names)), "rates": rates, "beats": beats}
    return {"matchups": table, "figures": {}, "control": {}, "changes": {}}
