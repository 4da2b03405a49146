"""A solved game's strategy: a table from all that a player has seen to the odds of each move.

Its file is laid out like a checkpoint, so opening one runs no code.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.players import check_layout, check_rules, players_of
from duwang_agents.sampling import SamplingAgent, checked, pick
from duwang_env import InputError
from duwang_env.core.driver import Agent, Traits
from duwang_env.core.errors import naming
from duwang_env.core.nodes import hashed
from duwang_env.core.spec import GameSpec
from duwang_env.core.streams import scramble

if TYPE_CHECKING:
    from scipy import sparse

FORMAT = "duwang-strategy/1"
MEMORY_FORMAT = "duwang-strategy/2"  # the same, but its keys are memories
_GAMES_REMEMBERED = 1 << 20  # at least, of those in which it moved most lately


class Strategy(NamedTuple):
    rules: dict[str, Any]  # as changes from the defaults
    keys: np.ndarray  # of the information sets that have a choice, in rising order
    odds: "sparse.csr_array"  # by information set and action
    by_memory: bool = False  # whether its keys are those of a `RememberingAgent`

    def probabilities(self, keys: np.ndarray, masks: np.ndarray) -> np.ndarray:
        odds = (masks != 0).astype(np.float64)
        rows = np.flatnonzero(odds.sum(axis=1) > 1)
        found = np.searchsorted(self.keys, keys[rows])
        if (found == len(self.keys)).any() or (self.keys[found] != keys[rows]).any():
            raise InputError(
                "a solved strategy knows only its own game, played from the deal; "
                "this situation is not part of that"
            )
        odds[rows] *= self.odds[found].toarray()
        odds = np.where(odds.any(axis=1, keepdims=True), odds, masks != 0)  # a narrowed mask
        return odds / odds.sum(axis=1, keepdims=True)


def observation_keys(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    pairs = zip(observations.astype("<f4"), masks != 0, strict=True)
    return np.array([hashed(seen.tobytes() + legal.tobytes()) for seen, legal in pairs], np.uint64)


def _scrambled(words: Any) -> np.ndarray:
    return np.asarray(scramble(words))


def after_seeing(memories: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """A *memory* is a hash of a seat's observations and moves so far. It starts at 0."""
    return _scrambled(memories ^ observation_keys(seen, np.zeros((len(seen), 0))))


def after_playing(memories: np.ndarray, actions: np.ndarray) -> np.ndarray:
    return _scrambled(memories + np.uint64(1) + actions.astype(np.uint64))


def memory_keys(memories: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """The legal moves may tell a seat something that its observation does not."""
    return _scrambled(memories ^ observation_keys(np.zeros((len(masks), 0)), masks))


class StrategyAgent(SamplingAgent):
    """For a game whose observation holds all that perfect play needs."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        super().__init__(game)
        self.strategy = strategy

    def reset(self, rules: object, seed: int | None) -> None:
        check_rules(self.strategy.rules, self.game, rules, "solved")
        super().reset(rules, seed)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.strategy.probabilities(observation_keys(seen, masks), masks)


class RememberingAgent:
    """A bluff may rest on what a player saw and did earlier, which its observation leaves out."""

    traits = Traits(trusted=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        self.game, self.strategy = game, strategy
        self._start(None)

    def reset(self, rules: object, seed: int | None) -> None:
        check_rules(self.strategy.rules, self.game, rules, "solved")
        self._start(seed)

    def _start(self, seed: int | None) -> None:
        self._random = np.random.default_rng(seed)
        self._recent, self._older = dict[int, int](), dict[int, int]()  # memories, by game id

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray
    ) -> np.ndarray:
        seen, masks = checked(self.game, observations, action_masks)
        if np.shape(game_ids) != (len(seen),):
            raise InputError(f"game_ids must have shape {(len(seen),)}, not {np.shape(game_ids)}")
        ids, known = np.asarray(game_ids).tolist(), self.strategy.keys
        memories = self._memories(ids, seen)
        keys = memory_keys(memories, masks)
        if len(known):  # the memory alone serves when a restriction has changed the legal moves
            found = known.take(np.searchsorted(known, keys), mode="clip") == keys
            keys = np.where(found, keys, memories)
        actions = pick(self.strategy.probabilities(keys, masks), self._random.random(len(ids)))
        self._keep(ids, after_playing(memories, actions))
        return actions

    def replay(self, observations: np.ndarray, game_id: int, action: int) -> None:
        """Be as if it had just made this move, as it did before its game was saved."""
        memories = self._memories([game_id], self.game.checked_observations(observations))
        self._keep([game_id], after_playing(memories, np.array([action])))
        self._random.random()  # or its next move would have the luck of this one

    def _memories(self, ids: list[int], seen: np.ndarray) -> np.ndarray:
        before = [self._recent.get(each) or self._older.get(each, 0) for each in ids]
        return after_seeing(np.array(before, np.uint64), seen)

    def _keep(self, ids: list[int], memories: np.ndarray) -> None:
        if len(self._recent) > _GAMES_REMEMBERED:
            self._recent, self._older = {}, self._recent
        self._recent.update(zip(ids, memories.tolist(), strict=True))


def agent_for(strategy: Strategy, game: GameSpec) -> Agent:
    if strategy.by_memory:
        return RememberingAgent(game, strategy)
    return (players_of(game).strategy_agent() or StrategyAgent)(game, strategy)


def encoded(strategy: Strategy, game: GameSpec, facts: dict[str, Any]) -> bytes:
    tensors = {
        "keys": strategy.keys,
        "starts": strategy.odds.indptr.astype(np.int32),
        "actions": strategy.odds.indices.astype(np.int32),
        "probabilities": strategy.odds.data.astype(np.float32),
    }
    about = facts | {"rules": strategy.rules, "seat_added": game.seat_added}
    form = MEMORY_FORMAT if strategy.by_memory else FORMAT
    return checkpoints.encoded(checkpoints.Checkpoint(game.layout, tensors, about), form)


def agent_from(path: Path, game: GameSpec) -> Agent:
    from scipy import sparse  # slow to import, and no other agent needs it

    by_memory = checkpoints.header(path).get("format") == MEMORY_FORMAT
    stored = checkpoints.read(path, MEMORY_FORMAT if by_memory else FORMAT)
    with naming(path):
        check_layout(stored.environment, game, "solved for")
    try:
        keys, *parts = (stored.weights[n] for n in ("keys", "probabilities", "actions", "starts"))
        odds = sparse.csr_array(tuple(parts), (len(keys), len(game.action_names)))
        odds.check_format()
        strategy = Strategy(dict(stored.training["rules"]), keys, odds, by_memory)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole strategy: {error}") from None
    return agent_for(strategy, game.for_stored(stored.training))
