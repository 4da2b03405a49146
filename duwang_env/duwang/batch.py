"""Many games stepped at once, with both seats in the caller's hands."""

import functools
import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

import numpy as np

from duwang_env.core.envs import NOT_RESET, ResetNeededError, forfeits_on
from duwang_env.core.errors import InputError, one_of, whole_number
from duwang_env.core.recycling import Recycler
from duwang_env.core.validation import MAX_BATCH
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, VIEW
from duwang_env.duwang.engine.state import STATE
from duwang_env.duwang.game_batch import DuwangBatch, observe
from duwang_env.duwang.rules import Rules, RulesLike, checked_rules
from duwang_env.duwang.views import VIEWERS, Event, Viewer, readable_events


@dataclass(frozen=True, eq=False)
class Step:
    """What a batch gives after a reset or a step: one row a game, in arrays that are yours.

    A game that ended has restarted: its observation, mask and player are the new game's.

    Attributes:
        observation: What the player to move sees.
        action_mask: That player's legal actions.
        player: Who is to move.
        rewards: What the step earned, by seat.
        terminated: Whether the step won the game for someone.
        truncated: Whether the step reached `max_turns`.

    Example:
        >>> batch(8, seed=0).reset().rewards.shape
        (8, 2)
    """

    observation: np.ndarray
    action_mask: np.ndarray
    player: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    _ended: np.ndarray = field(repr=False)
    _endings: np.ndarray = field(repr=False)  # only the ended rows are filled in
    _rules: Rules = field(repr=False)
    _logs: tuple[np.ndarray, np.ndarray] | None = field(default=None, repr=False)

    def events(self, viewer: Viewer, *, final: bool = False) -> list[list[Event]]:
        """What happened in this step of each game, if the batch was made with `events=True`.

        Args:
            viewer: 0, 1, "spectator" or "referee". Cards that the viewer cannot see are "?".
            final: A game that restarted gives its new deal. With this it gives the old game's
                last events, and the other games give none.
        """
        one_of("viewer", viewer, VIEWERS)
        if self._logs is None:
            raise InputError("events need a batch made with events=True")
        return [
            readable_events(viewer, log["events"][: log["size"]]) if ended or not final else []
            for log, ended in zip(self._logs[bool(final)], self._ended, strict=True)
        ]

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
    """What `duwang_v0.batch` makes."""

    def __init__(
        self,
        size: int,
        seed: int | None,
        rules: RulesLike,
        threads: int,
        illegal: str,
        events: bool = False,
    ) -> None:
        self.size = whole_number("the batch size", size, 1, MAX_BATCH)
        self.rules = checked_rules(rules)
        self._extra_threads = whole_number("threads", threads, 1, 1024) - 1
        self._forfeits = forfeits_on(illegal)
        self._games = DuwangBatch(self.size, self.rules, logged=bool(events))
        self._logged = bool(events)
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._observations = Recycler((self.size, OBSERVATION_SIZE), np.float32)
        self._masks = Recycler((self.size, ACTIONS), np.int8)
        self._started = False

    def reset(self, seed: int | None = None) -> Step:
        """Deal every game anew. Without a seed, the random streams go on."""
        batch = self._games
        # Seeded only now, so that copies of a batch that has no seed deal different games.
        if seed is not None or not self._started:
            batch.seed(self._seed if seed is None else seed)
        batch.deal(batch.rows)
        self._started = True
        rewards = np.zeros((self.size, 2), np.float32)
        terminated, truncated, ended = np.zeros((3, self.size), np.bool_)
        outputs = (
            *batch.observe(batch.rows),
            batch.movers(batch.rows),
            rewards,
            terminated,
            truncated,
        )
        logs = (batch.logs.copy(), batch.logs) if self._logged else None
        return Step(*outputs, ended, np.empty(self.size, STATE), self.rules, logs)

    def state(self) -> np.ndarray:
        """Both seats' observations, one row a game, for a centralised critic."""
        if not self._started:
            raise ResetNeededError(NOT_RESET)
        rows, seats = self._games.rows.repeat(2), np.tile([0, 1], self.size)
        return self._games.look(rows, seats).reshape(self.size, -1)

    def step(self, actions: np.ndarray) -> Step:
        """Make one move in every game, or none if any is refused. A finished game restarts."""
        if not self._started:
            raise ResetNeededError(NOT_RESET)
        batch, size, rules = self._games, self.size, self._games.packed
        checked = batch.check(batch.rows, actions, forfeits=self._forfeits)
        if self._logged:
            return self._logged_step(checked)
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

    def _logged_step(self, actions: np.ndarray) -> Step:
        """The same step in stages, since the one-pass kernel keeps no events."""
        batch, rows = self._games, self._games.rows
        movers = batch.movers(rows)
        batch.play_checked(rows, actions)
        ended, truncated = batch.over, batch.truncated(rows)
        rewards = batch.returns(rows).astype(np.float32)
        endings, last_logs = batch.states.copy(), batch.logs.copy()
        endings["mover"] = movers
        batch.deal(rows[ended])
        outputs = (*batch.observe(rows), batch.movers(rows), rewards, ended & ~truncated, truncated)
        return Step(*outputs, ended, endings, self.rules, (batch.logs.copy(), last_logs))


def batch(
    size: int,
    *,
    seed: int | None = None,
    rules: RulesLike = None,
    threads: int = 1,
    illegal: str = "raise",
    events: bool = False,
) -> Batch:
    """Many games in one array. Game i plays the same whatever the size and the threads.

    Args:
        size: The number of games.
        seed: The seed of the deals. Without one, they differ on each run.
        rules: `Rules`, or a dict of changes from the defaults.
        threads: Threads to step with; they pay off from a few thousand games.
        illegal: With "raise", an illegal action raises and no game moves. With "forfeit", it
            loses its game.
        events: Whether to keep what `Step.events` needs. Steps are then slower, on one thread.

    Returns:
        A batch with `reset(seed)` and `step(actions)`, which give a `Step`, and `state()`.

    Example:
        >>> games = batch(8, seed=0)
        >>> step = games.reset()
        >>> games.step(step.action_mask.argmax(axis=1)).observation.shape
        (8, 360)
    """
    return Batch(size, seed, rules, threads, illegal, events)
