"""The folder that gets a report's files, and the workers that make it."""

import contextlib
import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from duwang_env import InputError
from duwang_env.core.errors import one_of
from duwang_env.core.extras import require
from duwang_env.core.files import PathLike, write_atomically
from duwang_env.core.texts import LANGUAGES
from duwang_training.jobs.pool import Pool, pool
from duwang_training.jobs.progress import Shown
from duwang_training.lab.plan import Plan
from duwang_training.reports.folders import claimed, run_folder
from duwang_training.reports.results import Result

R = TypeVar("R", bound=Result)
Files = Mapping[str, str | bytes]  # by path within the folder
PAGE, _REQUEST = "report.html", ".request"


@dataclass(frozen=True)
class Edition:
    """What a report needs to know beside its figures."""

    report: Path  # the page
    seed: int
    lang: str


@dataclass(frozen=True)
class ReportRun(Edition):
    jobs: Pool
    _digest: bytes
    _working: contextlib.ExitStack

    def write(self, result: R, files: Files) -> R:
        self._working.close()
        folder = self.report.parent
        ordered = {_REQUEST: self._digest, "report.json": result.to_json(), **files}
        for name in sorted(ordered, key=PAGE.__eq__):
            with contextlib.suppress(OSError):  # the write says what is wrong
                (folder / name).parent.mkdir(exist_ok=True)
            write_atomically(folder / name, ordered[name])
        return result


@contextlib.contextmanager
def report_run(
    out: PathLike | None,
    command: str,
    request: object,
    plan: Plan,
    seed: int,
    lang: str,
    workers: int | None,
    ray: str | None,
    progress: Shown,
) -> Iterator[ReportRun]:
    """The folder is held until the last file is written.

    The plan, the seed and the `repr` of `request` settle the result. Their digest is written first
    and the page last, so that the same request, and no other, can finish a folder left between.
    """
    one_of("lang", lang, LANGUAGES)
    if plan.adapt == "retrained" or command == "tune":  # whose search is Optuna's
        require("train")
    folder = run_folder(out, command)
    digest = hashlib.sha256(repr((command, request, plan, seed)).encode()).hexdigest().encode()
    with contextlib.ExitStack() as working:
        resume = _begun(folder, digest)
        jobs = working.enter_context(pool(command, workers, ray, progress=progress))
        with claimed(folder, resume=resume):
            yield ReportRun(folder / PAGE, seed, lang, jobs, digest, working)


def _begun(folder: Path, digest: bytes) -> bool:
    """Whether the folder holds this report, stopped as it was being written."""
    try:
        same = (folder / _REQUEST).read_bytes() == digest
    except (OSError, ValueError):
        return False
    if (folder / PAGE).exists():
        report = "this report, which is finished" if same else "another report"
        raise InputError(f"{folder} is not empty: it holds {report}; choose another folder")
    if not same:
        raise InputError(
            f"{folder} is not empty: it holds a stopped report that had other options; repeat "
            "those to finish it, or choose another folder"
        )
    return True
