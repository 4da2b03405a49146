"""Any agent, as a search consults it."""

import inspect

import numpy as np

from duwang_agents.sampling import pick
from duwang_env import InputError
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.spec import GameBatch, GameSpec


class Guide:
    """It is shown only observations, each as if from a new game.

    Attributes:
        has_policy: Whether it states its probabilities.
        has_value: Whether it has a value as well.
    """

    def __init__(self, agent: AgentLike, game: GameSpec, name: str | None = None) -> None:
        self._driver = driver = AgentDriver(agent, game, name)
        self.agent, self.traits = driver.agent, driver.traits
        remembers = getattr(getattr(self.agent, "strategy", None), "by_memory", False)
        if remembers or driver.wants_events or driver.traits.reads_views or driver.traits.resamples:
            raise InputError(
                f"{driver.name} cannot guide a search: it needs more than observations"
            )
        policy = getattr(self.agent, "probabilities", None)
        self.has_policy = policy is not None and len(inspect.signature(policy).parameters) == 2
        self.has_value = self.has_policy and hasattr(self.agent, "value")

    def reset(self, rules: object, seed: int | None) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(rules, seed)

    def __call__(self, worlds: GameBatch, rows: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        """As a `Policy`."""
        return self.moves(*worlds.observe(rows), uniforms)

    def moves(self, seen: np.ndarray, masks: np.ndarray, uniforms: np.ndarray) -> np.ndarray:
        if self.has_policy:
            return pick(self.probabilities(seen, masks), uniforms)
        extras = {"game_ids": (uniforms * 2**53).astype(np.int64)} if self._driver.wants_ids else {}
        return self._driver._ask(seen, masks, extras)

    def probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        if self.traits.trusted:
            return self.agent.probabilities(seen, masks)
        odds = self._checked("probabilities", self.agent.probabilities(seen, masks.copy()), masks)
        odds = np.maximum(odds, 0) * masks
        if not odds.any(axis=1).all():
            raise InputError(f"{self._driver.name}.probabilities gave no legal action a chance")
        return odds / odds.sum(axis=1, keepdims=True)

    def value(self, seen: np.ndarray) -> np.ndarray:
        """The reward that each mover still expects."""
        values = self.agent.value(seen)
        return (
            values if self.traits.trusted else self._checked("value", values, np.empty(len(seen)))
        )

    def evaluate(self, seen: np.ndarray, masks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Its probabilities and its values."""
        if self.traits.trusted and hasattr(self.agent, "evaluate"):
            return self.agent.evaluate(seen, masks)
        return self.probabilities(seen, masks), self.value(seen)

    def _checked(self, method: str, answer: object, like: np.ndarray) -> np.ndarray:
        numbers = np.asarray(answer, np.float64)
        if numbers.shape != like.shape or not np.isfinite(numbers).all():
            raise InputError(
                f"{self._driver.name}.{method} must give finite numbers of shape {like.shape}"
            )
        return numbers
