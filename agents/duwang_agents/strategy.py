"""A solved game's strategy: a table from all that a player has seen to the odds of each move.

Its file is laid out like a checkpoint, so opening one runs no code.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from duwang_agents import checkpoints
from duwang_agents.players import check_layout, check_rules, players_of
from duwang_agents.sampling import SamplingAgent
from duwang_env import InputError
from duwang_env.core.driver import Agent, Traits
from duwang_env.core.errors import naming
from duwang_env.core.nodes import hashed
from duwang_env.core.spec import GameSpec

if TYPE_CHECKING:
    from scipy import sparse

FORMAT = "duwang-strategy/1"


class Strategy(NamedTuple):
    rules: dict[str, Any]  # as changes from the defaults
    keys: np.ndarray  # of the information sets that have a choice, in rising order
    odds: "sparse.csr_array"  # by information set and action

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


class StrategyAgent(SamplingAgent):
    """For a game whose observation holds all that perfect play needs. Any other game needs its
    own agent, from its `Players`, which remembers the keys of its tree."""

    traits = Traits(trusted=True, luck_by_id=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        super().__init__(game)
        self.strategy = strategy

    def reset(self, rules: object, seed: int | None) -> None:
        check_rules(self.strategy.rules, self.game, rules, "solved")
        super().reset(rules, seed)

    def _probabilities(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self.strategy.probabilities(observation_keys(seen, masks), masks)


def encoded(strategy: Strategy, game: GameSpec, facts: dict[str, Any]) -> bytes:
    tensors = {
        "keys": strategy.keys,
        "starts": strategy.odds.indptr.astype(np.int32),
        "actions": strategy.odds.indices.astype(np.int32),
        "probabilities": strategy.odds.data.astype(np.float32),
    }
    about = facts | {"rules": strategy.rules, "seat_added": game.seat_added}
    return checkpoints.encoded(checkpoints.Checkpoint(game.layout, tensors, about), FORMAT)


def agent_from(path: Path, game: GameSpec) -> Agent:
    from scipy import sparse  # slow to import, and no other agent needs it

    stored = checkpoints.read(path, FORMAT)
    with naming(path):
        check_layout(stored.environment, game, "solved for")
    try:
        keys, *parts = (stored.weights[n] for n in ("keys", "probabilities", "actions", "starts"))
        odds = sparse.csr_array(tuple(parts), (len(keys), len(game.action_names)))
        odds.check_format()
        strategy = Strategy(dict(stored.training["rules"]), keys, odds)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole strategy: {error}") from None
    agent = players_of(game).strategy_agent() or StrategyAgent
    return agent(game.for_stored(stored.training), strategy)
