"""The player of a solved game, as plain data that a job can give and take."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from duwang_agents.players import players_of
from duwang_agents.sampling import checked, pick
from duwang_agents.strategy import Strategy, observation_keys
from duwang_env.core.driver import Agent, Traits
from duwang_env.core.spec import GameSpec
from duwang_env.core.streams import scramble
from duwang_training.solver.policies import strategy_of
from duwang_training.solver.tree import InformationSets, Tree


@dataclass(frozen=True)
class Solution:
    """A `Strategy`'s keys, and the parts of its sparse table."""

    keys: np.ndarray
    odds: np.ndarray
    actions: np.ndarray
    starts: np.ndarray

    def agent(self, game: GameSpec) -> Agent:
        shape = len(self.keys), len(game.action_names)
        odds = sparse.csr_array((self.odds, self.actions, self.starts), shape)
        make = players_of(game).strategy_agent() or _Remembering
        return make(game, Strategy(game.changes(), self.keys, odds))


def _scrambled(words: Any) -> np.ndarray:
    return np.asarray(scramble(words))


def _seen(observations: np.ndarray) -> np.ndarray:
    return observation_keys(observations, np.zeros((len(observations), 0)))


def _offered(memories: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """The legal moves may tell a seat something that its observation does not."""
    return _scrambled(memories ^ observation_keys(np.zeros((len(masks), 0)), masks))


def _played(memories: np.ndarray, actions: np.ndarray) -> np.ndarray:
    return _scrambled(memories + np.uint64(1) + actions.astype(np.uint64))


def _memories(seat: InformationSets) -> np.ndarray:
    """For each information set, a hash of the seat's observations and moves up to there."""
    seen, (sets, actions) = _seen(seat.observations)[seat.views], seat.sequences()
    before = np.zeros(seat.starts[-1], np.uint64)
    while True:  # each pass settles one more move
        memories = _scrambled(before[seat.parents] ^ seen)
        after = np.append(np.uint64(0), _played(memories[sets], actions))
        if np.array_equal(after, before):
            return memories
        before = after


def solution_of(tree: Tree, policies: list[np.ndarray]) -> Solution:
    if players_of(tree.game).strategy_agent():
        _, keys, odds = strategy_of(tree, policies)
        return Solution(keys, odds.data, odds.indices, odds.indptr)
    all_keys, tables = [], []
    for seat, policy in zip(tree.seats, policies, strict=True):
        shape, choice = (len(seat.keys), len(tree.game.action_names)), seat.sizes > 1
        table = sparse.csr_array((policy[1:], seat.sequences()), shape)[choice]
        memories = _memories(seat)[choice]
        # The second key serves when a restriction has changed the legal moves.
        all_keys += [_offered(memories, seat.masks[seat.views[choice]]), memories]
        tables += [table, table]
    keys, order = np.unique(np.concatenate(all_keys), return_index=True)
    odds = sparse.vstack(tables, "csr")[order]
    return Solution(keys, odds.data, odds.indices, odds.indptr)


class _Remembering:
    """A bluff may rest on what a player saw and did earlier, which its observation leaves out."""

    traits = Traits(trusted=True)

    def __init__(self, game: GameSpec, strategy: Strategy) -> None:
        self.game, self._strategy = game, strategy
        self.reset(game.rules, None)

    def reset(self, rules: Any, seed: int | None) -> None:
        self._random, self._memories = np.random.default_rng(seed), dict[int, int]()

    def act(
        self, observations: np.ndarray, action_masks: np.ndarray, game_ids: np.ndarray
    ) -> np.ndarray:
        (seen, masks), ids = checked(self.game, observations, action_masks), game_ids.tolist()
        before = np.array([self._memories.get(each, 0) for each in ids], np.uint64)
        memories, known = _scrambled(before ^ _seen(seen)), self._strategy.keys
        keys = _offered(memories, masks)
        if len(known):
            found = known.take(np.searchsorted(known, keys), mode="clip") == keys
            keys = np.where(found, keys, memories)
        actions = pick(self._strategy.probabilities(keys, masks), self._random.random(len(ids)))
        self._memories.update(zip(ids, _played(memories, actions).tolist(), strict=True))
        return actions
