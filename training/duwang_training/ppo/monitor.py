"""Running PPO to a budget, with evaluations, logs and checkpoints between its updates."""

import contextlib
import dataclasses
import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from duwang_agents import checkpoints
from duwang_agents.origins import OWN_NETWORK
from duwang_env import InputError
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.jobs.progress import ProgressBar
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.curve import ITSELF, company_of
from duwang_training.ppo.evaluation import Evaluator
from duwang_training.ppo.event_log import EventLog
from duwang_training.ppo.opponents import check_plays
from duwang_training.ppo.policy import DivergedError
from duwang_training.ppo.run_state import RunState


def checked_callbacks(given: object) -> list[BaseCallback]:
    callbacks: list[Any] = (
        [] if given is None else list(given) if isinstance(given, list | tuple) else [given]
    )
    for each in callbacks:
        if not isinstance(each, BaseCallback):
            raise InputError(f"a callback must be Stable-Baselines3's BaseCallback, not {each!r}")
    return callbacks


def usable_device(name: str) -> torch.device:
    """SB3 would fall back to the CPU without a word."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.zeros(1, device=name).cpu()
    except (RuntimeError, AssertionError, TypeError, ImportError) as error:
        cause = str(error).splitlines()[0].split(". ")[0]
        raise InputError(f"device {name!r} cannot be used: {cause}") from None
    return torch.device(name)


def _default_threads(may_overlap: bool) -> int:
    """A small network gains nothing from a second thread in each operation. And unless torch was
    told to let such threads sleep, they spin, which stalls any other run on the same cores."""
    if not may_overlap:
        return 1
    sleeps = os.environ.get("OMP_WAIT_POLICY", "").upper() == "PASSIVE"
    return torch.get_num_threads() if sleeps else min(torch.get_num_threads(), 2)


class TrainingMonitor(BaseCallback):
    """It keeps `state` up to date, with its curve and the faults of `opponents`."""

    model: PPO

    def __init__(
        self,
        state: RunState,
        folder: Path,
        evaluator: Evaluator,
        bar: ProgressBar,
        opponents: Sequence[GuardedAgent],
    ) -> None:
        super().__init__()
        self._state, self._folder, self._evaluator, self._bar = state, folder, evaluator, bar
        self._game, self._opponents, self._first_steps = evaluator.game, opponents, state.steps
        self._clock_zero = time.monotonic() - state.seconds
        self._cpu_zero = time.process_time() - state.cpu_seconds
        self._saved_at, self._saved_steps = -math.inf, state.steps
        self._stage = self._current_stage() if state.curve else -1
        self._finished = False

    def run(self, model: PPO, threads: int | None, callbacks: list[BaseCallback]) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            # A user's callback must not find the weights half updated.
            may_overlap = model.settings.overlap and not callbacks
            threads = threads or _default_threads(may_overlap)
            overlap = may_overlap and threads > 1
            torch.set_num_threads(threads // 2 if overlap else threads)
            stack.enter_context(threadpool_limits(1, "blas"))  # NumPy's threads would spin idle
            self.model, model.num_timesteps = model, self._state.steps
            model.save_checkpoint = self._write
            self._save()  # first of all, so that a folder is either empty or can be resumed
            self._bar.say_how_to_resume(self._folder)
            model.set_logger(Logger(None, [EventLog(self._folder / "tensorboard")]))
            try:
                model.learn(sys.maxsize, [self, *callbacks], overlap)
                if not self._finished:  # a callback has stopped it
                    self._review(last=True)
            except DivergedError:
                raise InputError(
                    f"training diverged to NaN or infinity by step {model.num_timesteps:,}; the "
                    f"checkpoint of step {self._saved_steps:,} is kept in {self._folder}. "
                    "Start a new run with a lower learning_rate"
                ) from None

    def _current_stage(self) -> int:
        return int(self._state.progress() * self._state.settings.evaluations)

    def _on_rollout_start(self) -> None:
        self._review()

    def _review(self, last: bool = False) -> None:
        state = self._state
        state.steps = self.model.num_timesteps
        state.seconds = time.monotonic() - self._clock_zero
        state.cpu_seconds = time.process_time() - self._cpu_zero
        self._finished = last or (state.progress() >= 1 and state.steps > 0)
        self._count_faults()
        due = self._current_stage() > self._stage or self._finished
        overdue = state.seconds >= self._saved_at + state.settings.checkpoint_seconds
        if due or overdue:
            self.model.finish_update()
            if not self.model.is_finite():
                raise DivergedError
            self._save()  # before an evaluation, which may be long
        if due:
            self._stage = self._current_stage()
            self._evaluate()
        if self._finished:
            self._count_faults()
            self._save()
        self._bar.move_to(min(state.progress(), 1), f"{state.steps:,} steps")

    def _count_faults(self) -> None:
        state = self._state
        for opponent in self._opponents:
            state.faults += opponent.take_faults()
        if state.opponent and state.steps > self._first_steps:  # by then it has met varied play
            check_plays(state.opponent, state.faults)

    def _on_step(self) -> bool:
        return not self._finished

    def _evaluate(self) -> None:
        state, clock, cpu = self._state, time.monotonic(), time.process_time()
        point = self._evaluator.point(self.model.policy)
        if state.opponent or state.pool or state.exact:  # these could eat the whole budget
            self._clock_zero += time.monotonic() - clock
            self._cpu_zero += time.process_time() - cpu
        state.curve.append(point)
        for name in ("score", "win_rate", "mean_reward"):
            if figure := getattr(point, name):
                self.logger.record(f"eval/{name}", figure.value)
        if point.exploitability is not None:
            self.logger.record("eval/exploitability", point.exploitability)
        self.logger.dump(state.steps)
        other = self._evaluator.other
        self._bar.say(point.line(company_of(self._game, other.name if other else ITSELF)))

    def _save(self) -> None:
        self._write(self._folder / checkpoints.FILE_NAME, self._folder / OWN_NETWORK)
        self._saved_at, self._saved_steps = self._state.seconds, self._state.steps

    def _write(self, path: Path, exported: Path | None = None) -> None:
        policy = self.model.policy
        state = dataclasses.replace(self._state, steps=self.model.num_timesteps)
        training = dataclasses.asdict(state) | self._game.setup()
        parts = self._game.layout, policy.weights(), training, policy.learner_state()
        stem = path.name.removesuffix(".zip").removesuffix(".safetensors")
        checkpoints.save(checkpoints.Checkpoint(*parts), path.with_name(f"{stem}.safetensors"))
        policy.export(self._game, exported or path.with_name(f"{stem}.zip"))
