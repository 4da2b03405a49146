"""Starting or resuming a training run."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from duwang_agents.network import checkpoints
from duwang_env import InputError
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.errors import whole_number
from duwang_env.files import PathLike, convert
from duwang_training import progress as progress_bar
from duwang_training.extras import require
from duwang_training.results import Result, new_folder, unused_name
from duwang_training.selfplay.journal import CurvePoint, Journal
from duwang_training.selfplay.settings import Settings, real_number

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
            f"Win rate against heuristic: {self.curve[-1].against_heuristic.percent()}\n"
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
    if minutes is not None and steps is not None:
        raise InputError("give minutes or steps, not both")
    if resume and out is None:
        raise InputError("resume needs out, the folder of the run to go on with")
    if not isinstance(settings, Settings | None):
        raise InputError(f"settings must be a Settings object, not {settings!r}")
    if threads is not None:
        whole_number("threads", threads, 1, 1024)
    journal = Journal(
        rules=checked_rules(rules),
        seed=0 if seed is None else whole_number("seed", seed, 0),
        settings=settings or Settings(),
        budget_minutes=DEFAULT_MINUTES,
    )
    earlier = None
    if resume and out is not None:
        earlier = checkpoints.read(out)
        journal = _resumed(earlier, seed=seed, rules=rules, settings=settings)
    if steps is not None:
        journal.budget_steps, journal.budget_minutes = whole_number("steps", steps, 1), None
    if minutes is not None:
        if not real_number("minutes", minutes):
            raise InputError("minutes must be more than 0")
        journal.budget_steps, journal.budget_minutes = None, float(minutes)

    require("train")
    from duwang_training.selfplay.loop import learn
    from duwang_training.selfplay.ppo import usable_device

    torch_device = usable_device(device)
    folder = Path(unused_name("train") if out is None else out)
    if not resume:
        new_folder(folder)
    elif not folder.is_dir():
        raise InputError(f"resume needs the run's folder, not the file {folder}")
    if journal.progress() < 1 or not journal.steps:
        with progress_bar.bar("training", 1, shown=progress) as bar:
            bar.say(f"If this run stops, go on with: --out {shlex.quote(str(folder))} --resume")
            learn(journal, folder, earlier, torch_device, threads, bar)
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


def _resumed(checkpoint: checkpoints.Checkpoint, **given: object) -> Journal:
    journal = convert(checkpoint.training, Journal, "checkpoint")
    for name, value in given.items():
        if value is not None and value != getattr(journal, name):
            raise InputError(f"a resumed run keeps its {name}, which is {getattr(journal, name)}")
    return journal
