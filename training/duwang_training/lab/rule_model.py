"""A linear model of the goals' metrics, fitted to the variants that a search has tried.

Where many goals pull on many fields, as matchups do, few single steps help, and one trial is too
noisy to show which. A fit to all the trials shows how the fields must move together.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from duwang_training.lab.game import Setting
from duwang_training.lab.goals import Goals
from duwang_training.stats.intervals import Estimate

_RIDGE = 0.05  # so that a field that hardly varied is given no slope


def numeric_fields(goals: Goals) -> list[str]:
    every = {name: [*values, goals.present[name]] for name, values in goals.search.items()}
    return [n for n, values in every.items() if all(isinstance(v, int | float) for v in values)]


class RuleModel:
    """Each trial is its changes, its metrics, and how much it counts."""

    def __init__(
        self, goals: Goals, trials: Sequence[tuple[Setting, Mapping[str, Estimate], float]]
    ) -> None:
        self._goals, self.fields = goals, numeric_fields(goals)
        settings, metrics, weights = zip(*trials, strict=True)
        inputs = np.array([self._values(each) for each in settings])
        found = [[each[name] for name in goals.by_metric] for each in metrics]
        values = np.array([[each.value for each in row] for row in found])
        self._reach = np.median([[(each.high - each.low) / 2 for each in row] for row in found], 0)
        self._centre = np.average(inputs, 0, weights)
        self._mean = np.average(values, 0, weights)
        centred = inputs - self._centre
        weighted = centred.T * weights / np.mean(weights)
        ridge = _RIDGE * np.diag(np.where(np.ptp(inputs, 0), np.ptp(inputs, 0), 1) ** 2)
        self._slopes = np.linalg.solve(weighted @ centred + ridge, weighted @ (values - self._mean))

    def _values(self, changes: Setting) -> np.ndarray:
        setting = self._goals.present | changes
        return np.array([setting[name] for name in self.fields], float)

    def metrics(self, changes: Setting) -> dict[str, Estimate]:
        """What a trial of these changes is expected to find."""
        values = self._mean + (self._values(changes) - self._centre) @ self._slopes
        rows = zip(self._goals.by_metric, values.tolist(), self._reach.tolist(), strict=True)
        return {name: Estimate(value, value - reach, value + reach) for name, value, reach in rows}
