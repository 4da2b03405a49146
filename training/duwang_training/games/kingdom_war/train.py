"""Starting or resuming a run of PPO against frozen copies of itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from duwang_agents.checkpoints import FILE_NAME
from duwang_agents.kingdom_war import network
from duwang_env import InputError
from duwang_env.core.files import PathLike, convert
from duwang_env.core.validation import between
from duwang_env.kingdom_war.content import Content, checked_content
from duwang_env.kingdom_war.options import Options, checked_options
from duwang_training.games.kingdom_war.tables import WarResult, stored
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.run import ready_device
from duwang_training.ppo.run_state import Budget, CurvePoint
from duwang_training.ppo.settings import (
    CheckedSettings,
    Epochs,
    EvaluationDeals,
    Evaluations,
    Fraction,
    LearningRate,
    Minibatch,
    RolloutSteps,
    Seconds,
    Width,
)
from duwang_training.reports.results import run_folder

DEFAULT_MINUTES = 20.0


@dataclass(frozen=True, kw_only=True)
class Settings(CheckedSettings):
    """docs/kingdom-war.md explains each field."""

    games: Annotated[int, between(1, 2**16)] = 64
    rollout_steps: RolloutSteps = 64
    minibatch: Minibatch = 512
    epochs: Epochs = 2
    learning_rate: LearningRate = 1e-3
    gae_lambda: Fraction = 0.8
    clip_range: Fraction = 0.2
    entropy_start: Fraction = 0.02
    entropy_end: Fraction = 0.005
    width: Width = 96
    frozen_copies: Annotated[int, between(1, 1000)] = 8
    rollouts_a_copy: Annotated[int, between(1)] = 5
    evaluations: Evaluations = 6
    evaluation_deals: EvaluationDeals = 120
    checkpoint_seconds: Seconds = 15.0


@dataclass(kw_only=True)
class Journal(Budget):
    options: Options
    content: dict[str, Any] | None
    settings: Settings


@dataclass(frozen=True, kw_only=True)
class TrainResult(WarResult):
    FORMAT = "kingdom-war-training/1"

    checkpoint: Path
    settings: Settings
    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]

    def __str__(self) -> str:
        return (
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s\n"
            f"Win rate at a table of random: {self.curve[-1].win_rate.percent()}, "
            f"from {self.curve[0].win_rate.percent()} at the start\n"
            f"Checkpoint: {self.checkpoint}"
        )


def train(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    options: Options | None = None,
    content: Content | None = None,
    settings: Settings | None = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> TrainResult:
    """Train into the folder `out`, for `minutes` (20 by default) or the learner's `steps`.

    A resumed run keeps its seed, options and settings, and must be given the same content.
    """
    folder, content = run_folder(out, "train", resume=resume), checked_content(content)
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be a kingdom_war.Settings object, not {settings!r}")
    if earlier := network.read(folder, content) if resume else None:
        journal = convert(earlier.training, Journal, "checkpoint")
        journal.check_kept(seed=seed, options=options, settings=settings)
        if journal.content != stored(content):
            raise InputError("a resumed run must be given the content that it began with")
    else:
        journal = Journal(
            seed=Journal.first_seed(seed),
            options=checked_options(options),
            content=stored(content),
            settings=settings or Settings(),
            budget_minutes=DEFAULT_MINUTES,
        )
    journal.set_budget(minutes, steps)
    content._check_enough(journal.options)
    torch_device = ready_device(folder, device, threads, resume)
    if not journal.finished():
        from duwang_training.games.kingdom_war.ppo import learn

        with progress_bar.bar("training", 1, shown=progress) as bar:
            learn(journal, content, folder, earlier, torch_device, threads, bar)
    return TrainResult(
        options=journal.options,
        content=journal.content,
        seed=journal.seed,
        checkpoint=folder / FILE_NAME,
        settings=journal.settings,
        steps=journal.steps,
        seconds=journal.seconds,
        cpu_seconds=journal.cpu_seconds,
        curve=journal.curve,
    )
