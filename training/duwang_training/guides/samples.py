"""Playing games, and noting what an agent would do at each decision."""

from typing import Any, NamedTuple

import numpy as np

from duwang_agents.guides.guide import GuideAgent
from duwang_agents.guides.vocabulary import OUTSIDE, Kind, Situations, vocabulary_of
from duwang_agents.sampling import pick
from duwang_env.core.driver import AgentLike
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_training.arena.guarded import StrictAgent
from duwang_training.arena.schedule import Advance, Schedule

MOST_DECISIONS = 2**17  # that one call of `sample` keeps, however long the games are


class Samples(NamedTuple):
    seen: Situations
    odds: np.ndarray  # the agent's probability of each action

    @classmethod
    def joined(cls, parts: list["Samples"]) -> "Samples":
        seen = Situations(*map(np.concatenate, zip(*(part.seen for part in parts), strict=True)))
        return cls(seen, np.concatenate([part.odds for part in parts]))

    def take(self, rows: np.ndarray) -> "Samples":
        return Samples(self.seen.take(rows), self.odds[rows])


class _Thinned:
    """Keeps each row with the same chance, which it halves whenever it has too many."""

    def __init__(self, seed: int) -> None:
        self.parts, self._random = list[Samples](), np.random.default_rng(seed)
        self._chance, self._size = 1.0, 0

    def add(self, part: Samples) -> None:
        if len((part := self._some(part, self._chance)).odds):
            self.parts.append(part)
            self._size += len(part.odds)
        if self._size > MOST_DECISIONS:
            self.parts = [self._some(Samples.joined(self.parts), 0.5)]
            self._chance, self._size = self._chance / 2, len(self.parts[0].odds)

    def _some(self, part: Samples, chance: float) -> Samples:
        return part.take(np.flatnonzero(self._random.random(len(part.odds)) < chance))


def by_option(kind: Kind, odds: np.ndarray) -> np.ndarray:
    """From a number for each action, the total for each of a kind's options."""
    options = np.arange(OUTSIDE + 1, kind.options.max() + 1)
    return odds @ (kind.options[:, None] == options).astype(np.float32)


class _Questioned(StrictAgent):
    """The agent is asked at every decision. If there is a `player`, that makes the moves."""

    def __init__(
        self, agent: AgentLike, game: GameSpec, player: GuideAgent | None, seed: int
    ) -> None:
        super().__init__(agent, game)
        self._player, self._describe = player, vocabulary_of(game).describe
        self._random, self.kept = np.random.default_rng(seed), _Thinned(derive(seed, "kept"))

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        # A user's agent is taken by its moves alone, since only those are checked.
        if self.traits.trusted and hasattr(self.agent, "probabilities"):
            odds = self.agent.probabilities(observations, masks).astype(np.float32)
        else:
            actions = super()._ask(observations.copy(), masks, extras)
            odds = np.eye(masks.shape[1], dtype=np.float32)[actions]
        self.kept.add(Samples(self._describe(self.game.rules, observations, masks), odds))
        if self._player:
            odds = self._player.probabilities(observations, masks)
        return pick(odds, self._random.random(len(odds)))


def sample(
    agent: AgentLike,
    game: GameSpec,
    games: int,
    seed: int,
    player: GuideAgent | None,
    advance: Advance,
) -> Samples:
    """The decisions of some games, with `player` in all the seats, or if None the agent.

    If they are too many, it is a uniform sample of them.
    """
    with _Questioned(agent, game, player, derive(seed, "moves")) as driver:
        Schedule(game, seed, ((0,) * game.seats,)).play([driver], games, advance=advance)
    return Samples.joined(driver.kept.parts)
