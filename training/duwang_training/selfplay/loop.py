"""Running PPO to a budget, with evaluations, logs and checkpoints between its updates."""

import contextlib
import dataclasses
import math
import sys
import time
from pathlib import Path

import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger, TensorBoardOutputFormat

from duwang_agents import Agent
from duwang_agents.network import checkpoints
from duwang_agents.network.agent import GreedyAgent, NetworkAgent
from duwang_env.seeds import derive
from duwang_training.arena.duel import scores
from duwang_training.arena.entrants import Entrant
from duwang_training.intervals import rate
from duwang_training.progress import Bar
from duwang_training.selfplay.journal import CurvePoint, Journal
from duwang_training.selfplay.ppo import SelfPlayPPO


class _Overseer(BaseCallback):
    model: SelfPlayPPO

    def __init__(self, journal: Journal, folder: Path, bar: Bar, yardstick: Entrant) -> None:
        super().__init__()
        self._yardstick = yardstick
        self._journal, self._folder, self._bar = journal, folder, bar
        self._clock_zero = time.monotonic() - journal.seconds
        self._cpu_zero = time.process_time() - journal.cpu_seconds
        self._saved_at = -math.inf
        self._stage = self._current_stage() if journal.curve else -1
        self._finished = False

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
            self.save()
        if due or self._finished:
            self._stage = self._current_stage()
            self._evaluate()
        if self._finished:
            self.save()
        self._bar.move_to(min(journal.progress(), 1), f"{journal.steps:,} steps")

    def _on_step(self) -> bool:
        return not self._finished

    def _evaluate(self) -> None:
        journal = self._journal
        player = GreedyAgent if journal.opponent else NetworkAgent
        agents: list[Agent] = [player(self.model.policy.weights()), self._yardstick]
        seed = derive(journal.seed, "evaluation", journal.steps)
        clock, cpu = time.monotonic(), time.process_time()
        by_deal = scores(agents, journal.rules, seed, journal.settings.evaluation_deals)
        if journal.opponent:  # a slow one's evaluations could eat the whole budget
            self._clock_zero += time.monotonic() - clock
            self._cpu_zero += time.process_time() - cpu
        win_rate = rate(by_deal.mean(axis=1))
        journal.curve.append(CurvePoint(journal.steps, journal.seconds, win_rate))
        self.logger.record("eval/win_rate", win_rate.value)
        self.logger.dump(journal.steps)
        self._bar.say(
            f"{journal.seconds:5.0f} s {journal.steps:>13,} steps   "
            f"against {self._yardstick.name} {win_rate.percent()}"
        )

    def save(self) -> None:
        self._saved_at = self._journal.seconds
        checkpoint = checkpoints.Checkpoint(
            self.model.policy.weights(),
            dataclasses.asdict(self._journal),
            self.model.learner_state(),
        )
        checkpoints.save(checkpoint, self._folder / checkpoints.FILE_NAME)


def learn(
    journal: Journal,
    folder: Path,
    earlier: checkpoints.Checkpoint | None,
    device: torch.device,
    threads: int | None,
    bar: Bar,
    opponent: Entrant | None,
) -> None:
    """Train until the journal's budget is spent, keeping the journal up to date."""
    # A resumed run deals new games, not the ones that it began with.
    seed = derive(journal.seed, "from step", journal.steps)
    threads_before = torch.get_num_threads()
    with contextlib.ExitStack() as stack:
        stack.callback(torch.set_num_threads, threads_before)
        torch.set_num_threads(threads or threads_before)
        model = SelfPlayPPO(
            journal.rules, journal.settings, seed, device, journal.progress, opponent
        )
        if earlier:
            model.restore(earlier)
        model.num_timesteps = journal.steps
        yardstick = stack.enter_context(opponent.twin() if opponent else Entrant("heuristic"))
        overseer = _Overseer(journal, folder, bar, yardstick)
        overseer.init_callback(model)
        overseer.save()  # first of all, so that a folder is either empty or can be resumed
        bar.say_how_to_resume(folder)
        logger = Logger(None, [TensorBoardOutputFormat(str(folder / "tensorboard"))])
        stack.callback(logger.close)
        model.set_logger(logger)
        model.learn(sys.maxsize, overseer, reset_num_timesteps=False)
