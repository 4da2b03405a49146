"""A guide, and the agent that follows one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.guides.vocabulary import (
    IMPOSSIBLE,
    OUTSIDE,
    Kind,
    Situations,
    Vocabulary,
    vocabulary_of,
)
from duwang_agents.sampling import SamplingAgent
from duwang_env.core.driver import Traits
from duwang_env.core.spec import GameSpec

NO_LIMIT = 10**6  # above any fact


class Condition(NamedTuple):
    """A fact lies from `low` to `high`. A flag is 1 if it is true."""

    fact: str
    low: int = 0
    high: int = NO_LIMIT

    def holds(self, vocabulary: Vocabulary, facts: np.ndarray) -> np.ndarray:
        values = facts[:, vocabulary.facts.index(self.fact)]
        return (self.low <= values) & (values <= self.high)


def merged(conditions: Sequence[Condition]) -> tuple[Condition, ...]:
    """The same test, with one condition for each fact."""
    found: dict[str, Condition] = {}
    for fact, low, high in conditions:
        known = found.get(fact, Condition(fact))
        found[fact] = Condition(fact, max(low, known.low), min(high, known.high))
    return tuple(found.values())


class Rule(NamedTuple):
    choice: str
    conditions: tuple[Condition, ...] = ()
    percent: int = 100  # of the times that it applies; in the rest, the next rule is read

    def actions(self, vocabulary: Vocabulary, seen: Situations) -> np.ndarray:
        """Its action in each situation, or IMPOSSIBLE where it does not apply."""
        actions = seen.choices[:, vocabulary.choices.index(self.choice)]
        for condition in self.conditions:
            actions = np.where(condition.holds(vocabulary, seen.facts), actions, IMPOSSIBLE)
        return actions


def first_legal(kind: Kind, seen: Situations) -> np.ndarray:
    """The action that is taken where no rule applies."""
    return (seen.legal & (kind.options != OUTSIDE)).argmax(axis=1)


def follow(
    vocabulary: Vocabulary, kind: Kind, rules: Sequence[Rule], seen: Situations
) -> np.ndarray:
    """The probability of each action, for a player who reads `rules` from the top."""
    rows = np.arange(len(seen.legal))
    odds, left = np.zeros(seen.legal.shape), np.ones(len(rows))
    for rule in rules:
        actions = rule.actions(vocabulary, seen)
        taken = left * (actions != IMPOSSIBLE) * (rule.percent / 100)
        odds[rows, actions] += taken
        left -= taken
    odds[rows, first_legal(kind, seen)] += left
    return odds


@dataclass(frozen=True)
class Guide:
    lists: dict[str, list[Rule]]  # by kind of decision
    game_rules: dict[str, Any]  # that it was made for, as changes from the defaults

    def probabilities(self, vocabulary: Vocabulary, seen: Situations) -> np.ndarray:
        odds = np.zeros(seen.legal.shape)
        odds[np.arange(len(odds)), seen.legal.argmax(axis=1)] = 1
        for asked, (name, kind) in zip(seen.kinds.T, vocabulary.kinds.items(), strict=True):
            if len(rows := np.flatnonzero(asked)):
                so_far, inside = odds[rows], kind.options != OUTSIDE
                chosen = follow(vocabulary, kind, self.lists.get(name, ()), seen.take(rows))
                odds[rows] = so_far * ~inside + (so_far @ inside)[:, None] * chosen
        return odds


class GuideAgent(SamplingAgent):
    """It knows nothing but its rules."""

    traits = Traits(trusted=True, luck_by_id=True, thread_safe=True)

    def __init__(self, game: GameSpec, guide: Guide) -> None:
        super().__init__(game)
        self.guide, self._vocabulary = guide, vocabulary_of(game)

    def reset(self, rules: object, seed: int | None) -> None:
        self.game = self.game.with_rules(rules)
        super().reset(rules, seed)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        situations = self._vocabulary.describe(self.game.rules, seen, masks)
        return self.guide.probabilities(self._vocabulary, situations).astype(np.float32)
