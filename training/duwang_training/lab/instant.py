"""Figures from an agent that is told the rules, with no retraining.

They differ from the lab's by more than the luck of the deals. That error was measured over many
variants, and is part of every interval.
"""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Self

from duwang_env import InputError
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.lab.experiment import Experiment, retrain
from duwang_training.lab.figures import NUMBER, SHARE, Unit
from duwang_training.lab.game_lab import GameLab, Network
from duwang_training.lab.plan import Plan
from duwang_training.lab.results import StartingPoint
from duwang_training.lab.summary import Summary
from duwang_training.stats.seed_estimates import SeedEstimate

_PILOT_DEALS = 12

# An error is measured on a scale where it is about the same for small figures as for large ones.
_SCALES: dict[Unit, tuple[Callable[[float], float], Callable[[float], float]]] = {
    SHARE: (
        lambda share: math.asin(math.sqrt(share)),
        lambda angle: math.sin(min(max(angle, 0), math.pi / 2)) ** 2,
    ),
    NUMBER: (math.asinh, math.sinh),
}


def scaled(value: float, unit: Unit) -> float:
    return _SCALES.get(unit, (float, float))[0](value)


def _with_error(estimate: SeedEstimate, unit: Unit, reach: float) -> SeedEstimate:
    value, back = estimate.value, _SCALES.get(unit, (float, float))[1]
    return dataclasses.replace(
        estimate,
        below=math.hypot(estimate.below, value - back(scaled(value, unit) - reach)),
        above=math.hypot(estimate.above, back(scaled(value, unit) + reach) - value),
    )


def estimated(lab: GameLab, results: Iterable[Mapping[str, Any]]) -> Summary:
    """From any number of equal matches: the metrics and costs, with the method's own error."""
    found, reaches = Summary.of(lab, results).by_deals_alone(), lab.instant_errors()
    of_any_cost = max(each for name, each in reaches.items() if name.startswith("cost."))
    by_kind = {"cost": of_any_cost, "truncated": reaches["truncation_rate"]}
    estimates = {
        name: each and _with_error(each, found.units[name], reach)
        for name, each in found.estimates.items()
        if (reach := reaches.get(name, by_kind.get(name.partition(".")[0]))) is not None
    }
    return dataclasses.replace(found, estimates=estimates)


def out_of_range(start: StartingPoint, reasons: Sequence[str]) -> InputError:
    return InputError(
        f"the instant preset does not retrain, and this is outside the range of {start.name.agent}"
        f": {'; '.join(reasons)}. Use --preset quick, which retrains"
    )


class InstantExperiment(Experiment):
    """The plan's `retrained` mechanics are those whose restriction the agent is told of.

    It refuses rules and restrictions that are new to the agent, where its error has no bound.
    """

    def __init__(self, game: GameSpec, start: StartingPoint, plan: Plan, seed: int) -> None:
        super().__init__(game, start, plan, seed)
        if self.outside:
            raise out_of_range(start, self.outside)
        self.agents = [Network(weights=start.network["weights"], critic={}, without_torch=True)]

    def pilot(self) -> Job:
        """A few games, to find out how long one is."""
        inputs = {"network": self.agents[0], "deals": _PILOT_DEALS, "mirrored": False}
        return self._job(self._lab.self_play, 0.2, ("pilot",), **inputs)

    def play(self, **options: Any) -> Self:
        return super().play(mirrored=False, **options)

    def rate_agents(self) -> Self:
        return self

    def restrict(self, mechanic: str, *whens: str) -> Self:
        for when in whens or ("before", "after"):
            self._cost(mechanic, when, self.plan.side_deals)
        return self

    def everything(self) -> Self:
        for mechanic in self.plan.retrained:
            self.restrict(mechanic, "after")
        return self.play(examples=True)

    def summary(self, results: Mapping[Job, Any]) -> Summary:
        return estimated(self._lab, (results[job] for job in self.jobs))


def experiment_for(game: GameSpec, start: StartingPoint, plan: Plan, seed: int) -> Experiment:
    return (InstantExperiment if plan.instant else Experiment)(game, start, plan, seed)


def prepare(experiments: Sequence[Experiment], pool: Pool) -> None:
    """Do what comes before measuring: retraining, or else fitting the games to their length."""
    pilots = {
        each.pilot(): each
        for each in experiments
        if isinstance(each, InstantExperiment) and each.plan.fits_length
    }
    for job, result in pool.run(pilots):
        pilots[job].note_round([result])
    retrain(experiments, pool)
