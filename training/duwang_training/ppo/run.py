"""Starting or resuming a training run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from duwang_agents import checkpoints
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, convert
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.jobs import progress as progress_bar
from duwang_training.ppo.run_state import CurvePoint, Journal
from duwang_training.ppo.settings import Settings
from duwang_training.reports.results import Result, new_folder, run_folder

DEFAULT_MINUTES = 3.0


@dataclass(frozen=True, kw_only=True)
class TrainResult(Result):
    FORMAT = "duwang-training/1"

    checkpoint: Path
    settings: Settings
    steps: int
    seconds: float
    cpu_seconds: float
    curve: list[CurvePoint]

    def __str__(self) -> str:
        return (
            f"Trained for {self.steps:,} steps in {self.seconds:.0f} s\n"
            f"Win rate against heuristic: {self.curve[-1].win_rate.percent()}\n"
            f"Checkpoint: {self.checkpoint}"
        )


def train(
    out: PathLike | None = None,
    *,
    minutes: float | None = None,
    steps: int | None = None,
    seed: int | None = None,
    rules: Rules | None = None,
    settings: Settings | None = None,
    device: str = "cpu",
    threads: int | None = None,
    resume: bool = False,
    progress: bool = False,
) -> TrainResult:
    """Train by self-play into the folder `out`, for `minutes` (3 by default) or `steps`.

    A resumed run keeps its seed (0 by default), rules and settings. A budget given to it
    replaces its own, and includes what is already spent.
    """
    folder = run_folder(out, "train", resume=resume)
    journal, earlier = planned(folder, minutes, steps, seed, rules, settings, resume)
    if journal.opponent:
        raise InputError(f"{folder} trains against {journal.opponent}; resume it with exploit")
    return run(folder, journal, earlier, device, threads, progress, resume)


def planned(
    folder: Path,
    minutes: float | None,
    steps: int | None,
    seed: int | None,
    rules: Rules | None,
    settings: Settings | None,
    resume: bool,
) -> tuple[Journal, checkpoints.Checkpoint | None]:
    """Check a request, and give the run's journal and the checkpoint that it goes on from."""
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be a Settings object, not {settings!r}")
    if earlier := checkpoints.read(folder) if resume else None:
        journal = convert(earlier.training, Journal, "checkpoint")
        journal.check_kept(seed=seed, rules=rules, settings=settings)
    else:
        journal = Journal(
            rules=checked_rules(rules),
            seed=Journal.first_seed(seed),
            settings=settings or Settings(),
            budget_minutes=DEFAULT_MINUTES,
        )
    journal.set_budget(minutes, steps)
    return journal, earlier


def ready_device(folder: Path, device: str, threads: int | None, resume: bool) -> Any:
    """Make the last checks on a run of either game, and then its folder."""
    if threads is not None:
        whole_number("threads", threads, 1, 1024)
    require("train")
    from duwang_training.ppo.algorithm import usable_device

    torch_device = usable_device(device)
    if not resume:
        new_folder(folder)
    return torch_device


def run(
    folder: Path,
    journal: Journal,
    earlier: checkpoints.Checkpoint | None,
    device: str,
    threads: int | None,
    progress: bool,
    resume: bool,
    opponent: GuardedAgent | None = None,
) -> TrainResult:
    torch_device = ready_device(folder, device, threads, resume)
    if not journal.finished():
        from duwang_training.ppo.loop import learn

        with progress_bar.bar("training", 1, shown=progress) as bar:
            learn(journal, folder, earlier, torch_device, threads, bar, opponent)
    return TrainResult(
        rules=journal.rules,
        seed=journal.seed,
        checkpoint=folder / checkpoints.FILE_NAME,
        settings=journal.settings,
        steps=journal.steps,
        seconds=journal.seconds,
        cpu_seconds=journal.cpu_seconds,
        curve=journal.curve,
    )
