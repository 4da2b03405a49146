"""Many games stepped at once, with both seats in the caller's hands."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import gymnasium
import numpy as np

from duwang_env.core.errors import whole_number
from duwang_env.core.recycling import Recycler
from duwang_env.core.validation import MAX_BATCH
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, VIEW
from duwang_env.duwang.engine.state import STATE
from duwang_env.duwang.game_batch import DuwangBatch, forfeits_on, observe
from duwang_env.duwang.rules import Rules, checked_rules, packed
from duwang_env.duwang.single import NOT_RESET


@dataclass(frozen=True, eq=False)
class Step:
    """One row a game. Every array is the caller's to keep."""

    observation: np.ndarray
    action_mask: np.ndarray
    player: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    _ended: np.ndarray = field(repr=False)
    _endings: np.ndarray = field(repr=False)  # only the ended rows are filled in
    _rules: Rules = field(repr=False)

    @functools.cached_property
    def final_player(self) -> np.ndarray:
        """Who made the last move of a game that just ended; -1 in the other rows."""
        players = np.full(len(self.player), -1)
        players[self._ended] = self._endings["mover"][self._ended]
        return players

    @functools.cached_property
    def final_observation(self) -> np.ndarray:
        """What `final_player` saw as the game ended; zeros in the other rows."""
        observations = np.zeros(self.observation.shape, np.float32)
        rows = np.flatnonzero(self._ended)
        observations[rows] = observe(self._endings, self._rules, rows)[0]
        return observations


@functools.cache
def _helpers(threads: int, process: int) -> ThreadPoolExecutor:
    """Kept outside the batch so that it pickles, and by process since threads do not fork."""
    return ThreadPoolExecutor(threads, thread_name_prefix="duwang")


class Batch:
    def __init__(
        self, size: int, seed: int | None, rules: Rules | None, threads: int, illegal: str
    ) -> None:
        self.size = whole_number("the batch size", size, 1, MAX_BATCH)
        self.rules = checked_rules(rules)
        self._extra_threads = whole_number("threads", threads, 1, 1024) - 1
        self._forfeits = forfeits_on(illegal)
        self._games = DuwangBatch(self.size, self.rules)
        self._games.seed(seed)
        self._observations = Recycler((self.size, OBSERVATION_SIZE), np.float32)
        self._masks = Recycler((self.size, ACTIONS), np.int8)
        self._started = False

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game anew. Without a seed, the random streams go on."""
        batch = self._games
        if seed is not None:
            batch.seed(seed)
        batch.deal(batch.rows)
        self._started = True
        observations, masks = batch.observe(batch.rows)
        players = batch.states["mover"].astype(np.int64)
        rewards = np.zeros((self.size, 2), np.float32)
        terminated, truncated, ended = np.zeros((3, self.size), np.bool_)
        outputs = (observations, masks, players, rewards, terminated, truncated)
        return Step(*outputs, ended, np.empty(self.size, STATE), self.rules)

    def step(self, actions: np.ndarray) -> Step:
        """Make one move in every game, or none if any is refused. A finished game restarts."""
        if not self._started:
            raise gymnasium.error.ResetNeeded(NOT_RESET)
        batch, size, rules = self._games, self.size, packed(self.rules)
        checked = batch.check(batch.rows, actions, forfeits=self._forfeits)
        outputs = (
            self._observations.take(),
            self._masks.take(),
            np.empty(size, np.int64),
            np.empty((size, 2), np.float32),
            np.empty(size, np.bool_),
            np.empty(size, np.bool_),
        )

        endings, next_row = np.empty(size, STATE), np.zeros(1, np.int64)

        def work() -> None:
            inputs = [batch.states, rules, batch.logs, checked, next_row, np.empty(1, VIEW)]
            kernels.step_batch(*[*inputs, *outputs, endings])

        jobs = [
            _helpers(self._extra_threads, os.getpid()).submit(work)
            for _ in range(self._extra_threads)
        ]
        work()
        for job in jobs:
            job.result()
        return Step(*outputs, outputs[-2] | outputs[-1], endings, self.rules)


def batch(
    size: int,
    *,
    seed: int | None = None,
    rules: Rules | None = None,
    threads: int = 1,
    illegal: str = "raise",
) -> Batch:
    """`size` games in one array. Game i plays the same whatever the size and the threads."""
    return Batch(size, seed, rules, threads, illegal)
