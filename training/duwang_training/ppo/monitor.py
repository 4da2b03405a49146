"""Running PPO to a budget, with evaluations, logs and checkpoints between its updates."""

import contextlib
import math
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from duwang_training.jobs.progress import ProgressBar
from duwang_training.ppo.run_state import CurvePoint
from duwang_training.stats.intervals import Estimate


class TrainingMonitor(BaseCallback):
    """`journal` is a `Budget` with `settings`. Evaluations are charged to it unless `free`."""

    def __init__(
        self,
        journal: Any,
        bar: ProgressBar,
        yardstick: str,
        win_rate: Callable[[], Estimate],
        save: Callable[[], None],
        *,
        free: bool = False,
    ) -> None:
        super().__init__()
        self._journal, self._bar, self._yardstick = journal, bar, yardstick
        self._win_rate, self._write, self._free = win_rate, save, free
        self._clock_zero = time.monotonic() - journal.seconds
        self._cpu_zero = time.process_time() - journal.cpu_seconds
        self._saved_at = -math.inf
        self._stage = self._current_stage() if journal.curve else -1
        self._finished = False

    def run(self, model: BaseAlgorithm, folder: Path, threads: int | None) -> None:
        with contextlib.ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads or torch.get_num_threads())
            model.num_timesteps = self._journal.steps
            self._save()  # first of all, so that a folder is either empty or can be resumed
            self._bar.say_how_to_resume(folder)
            logger = Logger(None, [TensorBoardOutputFormat(str(folder / "tensorboard"))])
            stack.callback(logger.close)
            model.set_logger(logger)
            model.learn(sys.maxsize, self, reset_num_timesteps=False)

    def _current_stage(self) -> int:
        return int(self._journal.progress() * self._journal.settings.evaluations)

    def _on_rollout_start(self) -> None:
        journal = self._journal
        journal.steps = self.model.num_timesteps
        journal.seconds = time.monotonic() - self._clock_zero
        journal.cpu_seconds = time.process_time() - self._cpu_zero
        self._finished = journal.progress() >= 1 and journal.steps > 0
        due = self._current_stage() > self._stage
        # Before an evaluation, which may be long; but a finished run's checkpoint has the last one.
        overdue = journal.seconds >= self._saved_at + journal.settings.checkpoint_seconds
        if (due or overdue) and not self._finished:
            self._save()
        if due or self._finished:
            self._stage = self._current_stage()
            self._evaluate()
        if self._finished:
            self._save()
        self._bar.move_to(min(journal.progress(), 1), f"{journal.steps:,} steps")

    def _on_step(self) -> bool:
        return not self._finished

    def _evaluate(self) -> None:
        journal, clock, cpu = self._journal, time.monotonic(), time.process_time()
        win_rate = self._win_rate()
        if self._free:
            self._clock_zero += time.monotonic() - clock
            self._cpu_zero += time.process_time() - cpu
        journal.curve.append(CurvePoint(journal.steps, journal.seconds, win_rate))
        self.logger.record("eval/win_rate", win_rate.value)
        self.logger.dump(journal.steps)
        self._bar.say(
            f"{journal.seconds:5.0f} s {journal.steps:>13,} steps   "
            f"against {self._yardstick} {win_rate.percent()}"
        )

    def _save(self) -> None:
        self._saved_at = self._journal.seconds
        self._write()
