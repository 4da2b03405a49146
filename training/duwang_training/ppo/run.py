"""Starting or resuming a training run."""

import contextlib
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_agents import checkpoints
from duwang_agents.loading import checkpoint_of
from duwang_env import InputError, load_game
from duwang_env.core.errors import notice, whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, convert
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec
from duwang_env.registry import DEFAULT, GameLike
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.learner import learner_of
from duwang_training.ppo.run_state import CurvePoint, RunState
from duwang_training.ppo.settings import Settings
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.results import Result
from duwang_training.solver.tree import build

_NO_MEMORY = "allocate memory|not enough memory|out of memory|bad_alloc"


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    """The result of `train`.

    Attributes:
        checkpoint: The agent's file, which any tool takes as an agent.
        steps: The decisions that it has learned from.
        curve: Its evaluations, each with `steps`, `seconds`, `win_rate` and `mean_reward`, and
            with `exact` its `exploitability`.
        evaluated_against: The agent that those were played against.
    """

    FORMAT = "duwang-training/1"

    checkpoint: Path
    settings: Settings
    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]
    evaluated_against: str

    def __str__(self) -> str:
        first, last = self.curve[0], self.curve[-1]
        against = "against" if self.game.seats == 2 else "at a table of"
        lines = [
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s",
            f"Win rate {against} {self.evaluated_against}: {last.win_rate.percent()}, "
            f"from {first.win_rate.value:.1%} at the start",
        ]
        if last.mean_reward:
            lines.append(f"Mean reward: {last.mean_reward.number(3)}")
        if last.exploitability is not None:
            lines.append(f"Exact exploitability: {last.exploitability:.4f}")
        return "\n".join([*lines, f"Checkpoint: {self.checkpoint}"])


def train(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    game: GameLike = DEFAULT,
    rules: Any = None,
    settings: Any = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    exact: bool = False,
    progress: bool = False,
) -> TrainResult:
    """Train an agent from nothing, by PPO in self-play.

    Args:
        out: A new or empty folder for the run. By default, one under `runs/`.
        minutes: How long to train: by default 3 minutes, or 20 for Kingdom War.
        steps: Train for this many decisions instead. A seed then repeats the run.
        seed: Of the whole run; 0 by default.
        game: Anything that `duwang_env.load_game` takes.
        rules: The game's rules, or a dict of changes from its defaults.
        settings: A `Settings`, or a dict of changes to the game's usual ones.
        device: The torch device, such as "cpu", "cuda" or "auto".
        threads: For torch; by default, one a core.
        resume: Go on with the run in `out`. It keeps its seed, rules and settings. A budget
            given now replaces its own, and includes what is already spent.
        exact: Put exact exploitability on the curve. The game must be one that `solve` takes.
            The time that it takes is not counted against the budget.
        progress: Show a progress bar and each evaluation.

    Returns:
        The checkpoint's path and the learning curve.

    Example:
        >>> train(steps=1, settings={"games": 64, "evaluation_deals": 10}).steps
        2048
    """
    run = Run(run_folder(out, "train", resume=resume), load_game(game, rules=rules), resume)
    with run.held():
        run.plan(minutes, steps, seed, rules, settings)
        if run.state.opponent:
            raise InputError(
                f"{run.folder} trains against {run.state.opponent}; resume it with exploit"
            )
        run.state.exact |= exact
        return run.train(device, threads, progress)


@contextlib.contextmanager
def _memory_explained() -> Iterator[None]:
    try:
        yield
    except (MemoryError, RuntimeError) as error:
        # On a CPU, torch has no class of error for this.
        if isinstance(error, RuntimeError) and not re.search(_NO_MEMORY, str(error)):
            raise
        raise InputError(
            "there is not enough memory to train with these settings; start a new run with "
            "smaller games, rollout_steps, minibatch or width"
        ) from None


class Run:
    """Within `held`, call `plan` and then `train`. A bad request writes nothing."""

    def __init__(self, folder: Path, game: GameSpec, resume: bool) -> None:
        self.folder, self.game, self._resume = folder, game, resume
        self.start: checkpoints.Checkpoint | None = None  # the weights that it goes on from
        self._claims = contextlib.ExitStack()

    def held(self) -> contextlib.ExitStack:
        """A context that keeps other runs out of the folder, once this one has begun to use it."""
        if self._resume:
            self._claims.enter_context(claimed(self.folder, resume=True))
        return self._claims

    def plan(
        self, minutes: float | None, steps: int | None, seed: int | None, rules: Any, settings: Any
    ) -> None:
        learner = learner_of(self.game)
        if self._resume:
            self._recall(seed, rules, settings)
        else:
            self.state = RunState(
                seed=whole_number("seed", 0 if seed is None else seed, 0),
                settings=learner.checked_settings(
                    {} if settings is None else settings, learner.settings
                ),
                budget_minutes=learner.minutes,
            )
        self.state.set_budget(minutes, steps)

    def _recall(self, seed: int | None, rules: Any, settings: Any) -> None:
        asked, learner = self.game, learner_of(self.game)
        stored = checkpoints.read(self.folder)
        if stored.environment.partition(" with content ")[0] == asked.environment:
            self.game = asked.restored(stored.training)
        self.start = checkpoint_of(self.folder, self.game)
        self.state = state = convert(stored.training, RunState, "checkpoint")
        state.settings = convert(state.settings, type(learner.settings), "checkpoint")
        given = settings and learner.checked_settings(settings, state.settings)
        for name, wanted, kept in (
            ("seed", seed, state.seed),
            (
                "rules",
                None if rules is None and not asked.changes() else asked.changes(),
                self.game.changes(),
            ),
            ("settings", given or None, state.settings),
        ):
            if wanted is not None and wanted != kept:
                raise InputError(f"a resumed run keeps its {name}, which is {kept}")

    def train(
        self, device: str, threads: int | None, progress: bool, opponent: GuardedAgent | None = None
    ) -> TrainResult:
        """Self-play, or a best response to `opponent`, until the budget is spent."""
        state, learner = self.state, learner_of(self.game)
        if threads is not None:
            whole_number("threads", threads, 1, 1024)
        require("train")
        from duwang_training.ppo.algorithm import usable_device
        from duwang_training.ppo.monitor import TrainingMonitor

        torch_device = usable_device(device)
        tree = build(self.game, progress=progress) if state.exact and not state.finished() else None
        self._claims.enter_context(claimed(self.folder, resume=self._resume))
        if state.finished():
            notice(
                f"the run in {self.folder} has spent its budget, with {state.steps:,} steps in "
                f"{state.seconds / 60:.1f} minutes; to train on, give a larger total as --steps "
                "or --minutes"
            )
        else:
            # A resumed run deals new games, not the ones that it began with.
            seed = derive(state.seed, "from step", state.steps)
            with (
                opponent.copy(1)
                if opponent
                else GuardedAgent(learner.yardstick, self.game) as other,
                progress_bar.bar("training", 1, shown=progress) as bar,
                _memory_explained(),
            ):
                model = learner.model(state.settings, seed, torch_device, state.progress, opponent)
                if self.start:
                    model.restore(self.start)
                TrainingMonitor(state, self.folder, other, bar, tree).run(model, threads)
        return TrainResult(
            game=self.game,
            seed=state.seed,
            checkpoint=self.folder / checkpoints.FILE_NAME,
            settings=state.settings,
            steps=state.steps,
            seconds=state.seconds,
            cpu_seconds=state.cpu_seconds,
            curve=state.curve,
            evaluated_against=state.opponent or learner.yardstick,
        )
