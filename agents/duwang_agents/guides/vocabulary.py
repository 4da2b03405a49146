"""The names that a game gives to guides: its kinds of decision, facts and choices."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.players import players_of
from duwang_env.core.plugin import needed
from duwang_env.core.spec import GameSpec

IMPOSSIBLE = -1  # in place of a choice's action
OUTSIDE = -1  # in place of an action's option


class Kind(NamedTuple):
    """A kind of decision. A later kind may settle what an earlier one left open, as which card to
    attack with follows whether to attack. Its options then cover only some legal actions."""

    options: np.ndarray  # by action; those that are the same to this kind share a number
    facts: tuple[str, ...]  # that its rules may ask about
    choices: tuple[str, ...]  # that they may make
    is_guess: bool = False  # whether a player who always does the same can be outguessed


class Situations(NamedTuple):
    """Decisions, one a row, in the terms of a vocabulary."""

    kinds: np.ndarray  # by kind: whether the decision is one
    facts: np.ndarray  # by fact: a whole number from 0 up
    choices: np.ndarray  # by choice: its legal action, or IMPOSSIBLE
    legal: np.ndarray  # by action

    def take(self, rows: np.ndarray) -> "Situations":
        return Situations(*(each[rows] for each in self))


@dataclass(frozen=True)
class Vocabulary:
    """A game offers one through its `Players`."""

    kinds: dict[str, Kind]
    facts: tuple[str, ...]
    flags: frozenset[str]  # the facts that are only true or false
    choices: tuple[str, ...]
    kinds_of: Callable[[np.ndarray], np.ndarray]  # from observations, `Situations.kinds` alone
    describe: Callable[[Any, np.ndarray, np.ndarray], Situations]  # of rules, observations, masks
    terms: dict[str, tuple[str, ...]]  # to define, with the facts and choices that use each
    texts: Path  # the folder of its wording, with a TOML file for each language


def vocabulary_of(game: GameSpec, tool: str = "a guide") -> Vocabulary:
    return needed(game, tool, lambda plugin: players_of(plugin.game).vocabulary())
