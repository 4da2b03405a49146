"""Search by rollouts: try each candidate move in the same worlds, and compare the results."""

from typing import Any

import numpy as np

from duwang_agents.search.agent import Search
from duwang_agents.search.rollouts import Decision, Trials
from duwang_env.core.driver import Traits


class FlatSearch(Search):
    """It takes one game at a time, so that its moves do not depend on how games are batched."""

    def _distinct(self, mask: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A legal action for each move that differs from the others, and its total weight."""
        actions = np.flatnonzero(mask)
        return actions, weights[actions]

    def _try(self, seen: np.ndarray, row: int, uniform: float, actions: np.ndarray) -> Trials[Any]:
        decision = Decision(seen[row], self._resample, row, int(uniform * 2**53))
        return self.rollouts.start(decision, actions, max(self.budget // len(actions), 2))


class RolloutSearch(FlatSearch):
    """The move with the best mean. A guide's own move stands unless another clearly leads it."""

    traits = Traits(trusted=True, resamples=True)
    MARGIN = 2.0  # the standard errors by which it must lead
    SAMPLES = 4  # where the budget cannot give each move so many worlds, some moves go untried

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        usual = np.zeros(masks.shape)
        if self.guide:
            usual[np.arange(len(seen)), self.guide.moves(seen, masks, uniforms)] = 1
        choices = np.empty(len(seen), np.int64)
        for row, uniform in enumerate(uniforms):
            actions, is_usual = self._candidates(*self._distinct(masks[row], usual[row]))
            best = 0
            if len(actions) > 1:
                values = self.rollouts.values(self._try(seen, row, uniform, actions))
                best = self._best(values, is_usual)
            choices[row] = usual[row].argmax() if is_usual[best] else actions[best]
        return choices

    def _candidates(self, actions: np.ndarray, usual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The guide's move, and then the others in a random order, which also settles ties."""
        kept = np.argsort(self._random.random(len(actions)) - usual)
        kept = kept[: self.budget // self.SAMPLES]
        return actions[kept], usual[kept]

    def _best(self, values: np.ndarray, is_usual: np.ndarray) -> int:
        if not self.guide:
            return int(values.mean(axis=1).argmax())
        leads = values - values[usual := int(is_usual.argmax())]
        margins = self.MARGIN * leads.std(axis=1, ddof=1) / np.sqrt(leads.shape[1])
        lower_bounds = leads.mean(axis=1) - margins
        return int(lower_bounds.argmax()) if lower_bounds.max() > 0 else usual


class GuidedSearch(FlatSearch):
    """The guide's policy, tilted towards the moves that do well when it plays every seat."""

    traits = Traits(trusted=True, resamples=True)
    CANDIDATES, LEAST_LIKELY = 8, 0.002

    def _choose(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        assert self.guide
        choices = np.empty(len(seen), np.int64)
        for row, policy in enumerate(self.guide.probabilities(seen, masks)):
            actions, priors = self._distinct(masks[row], policy)
            kept = np.argsort(-priors, kind="stable")[: min(self.CANDIDATES, self.budget // 2)]
            kept = kept[priors[kept] >= min(self.LEAST_LIKELY, priors.max())]
            choices[row] = actions[kept[0]]
            if len(kept) > 1:
                trials = self._try(seen, row, uniforms[row], actions[kept])
                values = self.rollouts.values(trials)
                means = values.mean(axis=1)
                odds = priors[kept] * np.exp((means - means.max()) / self._temperature(values))
                choices[row] = trials.random.choice(actions[kept], p=odds / odds.sum())
        return choices

    def _temperature(self, values: np.ndarray) -> float:
        """The lead in value that multiplies a move's odds by e."""
        return 0.2 * float((values - values.mean(axis=0)).std()) + 1e-9
