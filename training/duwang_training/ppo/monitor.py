"""Running PPO to a run's budget, with evaluations, logs and checkpoints between its updates."""

import contextlib
import dataclasses
import math
import os
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from threadpoolctl import threadpool_limits

from duwang_agents import checkpoints
from duwang_agents.origins import OWN_NETWORK
from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import notice
from duwang_env.core.seeds import derive
from duwang_training.arena.guarded import GuardedAgent, StrictAgent
from duwang_training.arena.rewards import own_seat, reward_range, scaled_rewards
from duwang_training.arena.schedule import Lineups, Schedule, blocks, each_seat
from duwang_training.arena.scoring import seat_scores
from duwang_training.jobs.progress import ProgressBar
from duwang_training.ppo.algorithm import PPO
from duwang_training.ppo.event_log import EventLog
from duwang_training.ppo.opponents import check_plays
from duwang_training.ppo.policy import UNPROVEN, DivergedError
from duwang_training.ppo.run_state import CurvePoint, company_of
from duwang_training.ppo.settings import Settings
from duwang_training.solver.exploit import exploitability
from duwang_training.solver.tree import Tree
from duwang_training.stats.intervals import bounded_mean, contrast, rate

if TYPE_CHECKING:
    from duwang_training.ppo.run import Run

# Games against a search are dear. They get this share of a run, and the last evaluation half of it.
_SEARCH_SHARE, _LEAST_SECONDS, _LEAST_DEALS = 0.07, 2.0, 10
_SECONDS_A_STEP = 3e-5  # roughly, for a run whose budget is in steps
_MOST_TRIAL_GAMES, _TRIAL_BLOCK = 6000, 20
_TRIAL_SHARE = 0.5  # of a budget in minutes: the most that the trial adds to it


def _default_threads() -> int:
    """Unless torch was told to let idle threads sleep, they spin, and stall any other run."""
    sleeps = os.environ.get("OMP_WAIT_POLICY", "").upper() == "PASSIVE"
    return torch.get_num_threads() if sleeps else min(torch.get_num_threads(), 2)


class TrainingMonitor(BaseCallback):
    """It keeps the run's state up to date, with its curve and the faults of its opponents."""

    model: PPO

    def __init__(
        self, run: "Run", model: PPO, baseline: GuardedAgent | None, tree: Tree | None
    ) -> None:
        super().__init__()
        self.model, self._run, self._baseline, self._tree = model, run, baseline, tree
        self._state, self._first_steps = run.state, run.state.steps
        self._saved_at, self._saved_steps, self._finished = -math.inf, run.state.steps, False
        self._seconds_a_deal = 0.0  # in the latest evaluation
        # The checkpoint gives these weights as its agent, until newer ones beat them.
        self._proven = run.start.weights if run.start and run.state.must_lead else None

    def run(self, threads: int | None, callbacks: Sequence[BaseCallback], bar: ProgressBar) -> None:
        model, state, folder, self._bar = self.model, self._state, self._run.folder, bar
        self._clock_zero = time.monotonic() - state.seconds
        self._cpu_zero = time.process_time() - state.cpu_seconds
        self._stage = self._current_stage() if state.curve else -1
        # A user's callback must not find the weights half updated.
        may_overlap = model.settings.overlap and not callbacks
        # A small network gains nothing from a second thread in each operation.
        threads = threads or (_default_threads() if may_overlap else 1)
        overlap = may_overlap and threads > 1
        with contextlib.ExitStack() as stack:
            stack.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads // 2 if overlap else threads)
            stack.enter_context(threadpool_limits(1, "blas"))  # NumPy's threads would spin idle
            model.num_timesteps, model.save_checkpoint = state.steps, self._write
            self._save()  # first of all, so that a folder is either empty or can be resumed
            bar.say_how_to_resume(self._run.out)
            model.set_logger(Logger(None, [EventLog(folder / "tensorboard")]))
            try:
                model.learn(sys.maxsize, [self, *callbacks], overlap)
                if not self._finished:  # a callback has stopped it
                    self._review(last=True)
            except DivergedError:
                raise InputError(
                    f"training diverged to NaN or infinity by step {model.num_timesteps:,}; the "
                    f"checkpoint of step {self._saved_steps:,} is kept in {folder}. "
                    "Start a new run with a lower learning_rate"
                ) from None

    def point(self) -> CurvePoint:
        """The learner takes each seat in turn among the baseline, or with none has them all."""
        game, state, policy, other = self._run.game, self._state, self.model.policy, self._baseline
        agent, seats = policy.agent(game, bool(state.opponent), averaged=True), game.seats
        deals = min(max(int(self._affordable_deals()), _LEAST_DEALS), self._usual_deals())
        seed = derive(state.seed, "evaluation", state.steps)
        lineups: Lineups = each_seat(seats) if other else ((0,) * seats,) * seats
        schedule = Schedule(game, seed, lineups, mirrored=seats == 2 and bool(other), trusted=True)
        start = time.process_time()
        played = schedule.play([agent, other or agent], deals)
        self._seconds_a_deal = (time.process_time() - start) / deals
        wins, rewards, scores = (
            own_seat(each).mean(axis=1)
            for each in (seat_scores(game, played), played.returns, scaled_rewards(game, played))
        )
        return CurvePoint(
            steps=state.steps,
            seconds=state.seconds,
            win_rate=None if game.cooperative else rate(wins, repeats=played.counts),
            mean_reward=bounded_mean(rewards, *reward_range(game, played), played.counts),
            exploitability=exploitability(self._tree, agent) if self._tree else None,
            score=rate(scores, repeats=played.counts),
        )

    def _try_against(self, proven: checkpoints.Tensors) -> None:
        """Both take each seat of the same deals, among the run's opponent or else `proven`.

        They play as their files would. A lead of the bare networks could vanish once both
        simulate new content.
        """
        game, state, weights = self._run.game, self._state, self.model.policy.weights()
        new, old = (players_of(game).make(each, "") for each in (weights, proven))
        games = min(state.steps // (self._run.learner.steps_a_trial or 1), _MOST_TRIAL_GAMES)
        deals, seed = max(games // game.seats, 2), derive(state.seed, "trial", state.steps)
        self._bar.say(f"comparing it with the agent that it began as, on up to {deals:,} deals")
        each, other = each_seat(game.seats), self._baseline if self._run.opponents else None
        end = time.monotonic() + 60 * _TRIAL_SHARE * (state.budget_minutes or math.inf)

        def wins(block: range, lineups: Lineups, *agents: AgentLike) -> np.ndarray:
            schedule = Schedule(game, seed, lineups, trusted=True)
            return seat_scores(game, schedule.play_block(agents, block))

        ours, theirs = [], []
        for block in blocks(deals, _TRIAL_BLOCK):
            ours.append(own_seat(wins(block, each, new, other or old)))
            if other:
                theirs.append(own_seat(wins(block, each, old, other)))
            else:  # among its own copies, one game shows it in every seat
                theirs.append(wins(block, ((0,) * game.seats,), old)[:, 0])
            if time.monotonic() > end:  # simulation can make a game many times dearer
                break
        state.lead = contrast(np.vstack(ours).mean(axis=1), np.vstack(theirs).mean(axis=1), 1)[0]
        if state.lead.low > 0:
            self._proven = weights

    def _usual_deals(self) -> int:
        """At a table, where games are slow, `evaluation_deals` counts games."""
        deals, seats = self._state.settings.evaluation_deals, self._run.game.seats
        return deals if seats == 2 else max(deals // seats, 2)

    def _affordable_deals(self) -> float:
        """Those that fit in the time of one stage's evaluation, or by then of the last."""
        game, state, settings = self._run.game, self._state, self._state.settings
        if not (each := self._search_seconds() * game.seats):
            return self._usual_deals()
        is_last = state.progress() >= 1 or self._finished
        # A run by steps must repeat exactly, as must a last evaluation that resuming checks.
        if state.budget_minutes and not (is_last and (state.own_network or not game.fingerprint())):
            each = self._seconds_a_deal or each
        whole = 60 * (state.budget_minutes or 0) + _SECONDS_A_STEP * (state.budget_steps or 0)
        seconds = max(_SEARCH_SHARE * whole, _LEAST_SECONDS) / 2
        # A user who asks for more deals than usual gets more in proportion.
        seconds *= max(settings.evaluation_deals / Settings.evaluation_deals, 1)
        return seconds / each / (1 if is_last else settings.evaluations)

    def _is_due(self) -> bool:
        """Stages go without an evaluation until they can pay for one that says something."""
        if (stages := self._current_stage() - self._stage) <= 0:
            return False
        enough = min(self._usual_deals(), _LEAST_DEALS)
        return self._stage < 0 or stages * self._affordable_deals() >= enough

    def _search_seconds(self) -> float:
        """What a game costs the baseline, if that is a search that the user did not choose."""
        if self._run.opponents or not self._baseline:
            return 0.0
        return players_of(self._run.game).seconds_a_game(self._baseline.name)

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
        due = self._finished or self._is_due()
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
            if self._proven:
                self._try_against(self._proven)
            self._count_faults()
            self._save()
        self._bar.move_to(min(state.progress(), 1), f"{state.steps:,} steps")

    def _count_faults(self) -> None:
        state = self._state
        for opponent in self._run.opponents:
            state.faults += opponent.take_faults()
        if state.opponent and state.steps > self._first_steps:  # by then it has met varied play
            check_plays(state.opponent, state.faults)

    def _on_step(self) -> bool:
        return not self._finished

    def _evaluate(self) -> None:
        state, clock, cpu = self._state, time.monotonic(), time.process_time()
        try:
            point = self.point()
        except InputError as error:  # as where a rare position cannot be resampled
            if not self._search_seconds():
                raise
            notice(f"the curve starts again, against random, since search failed: {error}")
            state.set_figures_aside()
            state.baseline = self._run.evaluated_against = "random"
            self._baseline = StrictAgent("random", self._run.game)
            point = self.point()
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
        self._bar.say(point.line(company_of(self._run.game, self._run.evaluated_against)))

    def _save(self) -> None:
        self._write(self._run.folder / checkpoints.FILE_NAME, self._run.folder / OWN_NETWORK)
        self._saved_at, self._saved_steps = self._state.seconds, self._state.steps

    def _write(self, path: Path, exported: Path | None = None) -> None:
        policy = self.model.policy
        state = dataclasses.replace(self._state, steps=self.model.num_timesteps)
        training = dataclasses.asdict(state) | self._run.game.setup()
        weights, resumable = policy.weights(), policy.learner_state()
        if self._proven and exported:  # what a callback saves is always the latest
            resumable = {**resumable, **{UNPROVEN + name: each for name, each in weights.items()}}
            weights = self._proven
        parts = self._run.game.layout, weights, training, resumable
        stem = path.name.removesuffix(".zip").removesuffix(".safetensors")
        checkpoints.save(checkpoints.Checkpoint(*parts), path.with_name(f"{stem}.safetensors"))
        policy.export(self._run.game, exported or path.with_name(f"{stem}.zip"))
