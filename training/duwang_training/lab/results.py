"""What the lab's commands have in common: their results, and the folder that gets their files."""

import contextlib
import hashlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duwang_agents import checkpoints
from duwang_agents.loading import checkpoint_of, file_of
from duwang_agents.origins import mismatches
from duwang_env import InputError
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.spec import GameSpec
from duwang_training.jobs.pool import Pool, pool
from duwang_training.lab.game_lab import GameLab, Network, lab_of
from duwang_training.lab.plan import Plan
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.results import Result

Files = Mapping[str, str | bytes]  # by path within the folder
_PAGE, _REQUEST = "report.html", ".request"


@dataclass(frozen=True)
class Start:
    agent: str
    sha256: str  # of its file


@dataclass(frozen=True)
class StartingPoint:
    name: Start
    checkpoint: checkpoints.Checkpoint
    network: Network


def starting_point(lab: GameLab, name: PathLike | None) -> StartingPoint:
    name = lab.start if name is None else name
    checkpoint, file = checkpoint_of(name, lab.game), file_of(name, lab.game)
    network = Network(weights=dict(checkpoint.weights), critic=dict(checkpoint.critic()))
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    return StartingPoint(Start(str(name), digest), checkpoint, network)


def start_mismatches(start: Start, games: Sequence[GameSpec], plan: Plan) -> list[str]:
    """How the games were new to the start, and what was done about that."""
    found = dict.fromkeys(each for game in games for each in mismatches([start.agent], game))
    if plan.instant and start.agent != (usual := lab_of(games[0]).start):
        return [f"The intervals allow for the error of {usual}'s estimates, not {start.agent}'s"]
    remedy = "It was retrained for them" if plan.steps else "It played them with no retraining"
    return [f"{each}. {remedy}" for each in found]


def saved_agents(
    networks: Sequence[Network], game: GameSpec, start: Start, steps: int, stem: str = "seed"
) -> dict[str, bytes]:
    """Retrained networks as checkpoints, by their paths in a report's folder."""
    files, training = {}, game.setup() | {"started_from": start.agent, "steps": steps}
    for number, network in enumerate(networks if steps else ()):
        critic = {f"critic.{name}": array for name, array in network["critic"].items()}
        checkpoint = checkpoints.Checkpoint(game.layout, network["weights"], training, critic)
        files[f"agents/{stem}-{number}.safetensors"] = checkpoints.encoded(checkpoint)
    return files


@dataclass(frozen=True, kw_only=True)
class LabResult(Result):
    plan: Plan
    start: Start
    report: Path
    agents: list[Path]


def files_line(report: Path) -> str:
    return f"Report: {report} (and .json, .csv)"


@dataclass(frozen=True)
class ReportRun:
    jobs: Pool
    report: Path
    write: Callable[[Result, Files], None]  # given the result, report.html and any other files


@contextlib.contextmanager
def report_run(
    out: PathLike | None,
    command: str,
    request: object,
    workers: int | None,
    ray: str | None,
    progress: bool,
    needs_torch: bool = True,
) -> Iterator[ReportRun]:
    """Workers for a report, and its folder, which is held until the last file is written.

    The `repr` of `request` settles the result. Its digest is written first and the page last, so
    that the same request, and no other, can finish a folder that was left between the two.
    """
    folder = run_folder(out, command)
    digest = hashlib.sha256(repr((command, request)).encode()).hexdigest().encode()
    if needs_torch:
        require("train")

    def begun() -> bool:
        try:
            same = (folder / _REQUEST).read_bytes() == digest
        except (OSError, ValueError):
            return False
        if (folder / _PAGE).exists():
            report = "this report, which is finished" if same else "another report"
            raise InputError(f"{folder} is not empty: it holds {report}; choose another folder")
        if not same:
            raise InputError(
                f"{folder} is not empty: it holds a stopped report that had other options; repeat "
                "those to finish it, or choose another folder"
            )
        return True

    def write(result: Result, files: Files) -> None:
        working.close()
        ordered = {_REQUEST: digest, "report.json": result.to_json(), **files}
        for name in sorted(ordered, key=_PAGE.__eq__):
            with contextlib.suppress(OSError):  # the write says what is wrong
                (folder / name).parent.mkdir(exist_ok=True)
            write_atomically(folder / name, ordered[name])

    with contextlib.ExitStack() as working:
        resume = begun()
        jobs = working.enter_context(pool(command, workers, ray, progress=progress))
        with claimed(folder, resume=resume):
            yield ReportRun(jobs, folder / _PAGE, write)
