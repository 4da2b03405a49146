"""Where results may go, so that no run overwrites another's."""

import contextlib
import os
import tempfile
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

import filelock

from duwang_env import InputError
from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike, write_atomically

_LOCK = ".lock"
_SCRATCH = f".*.{'[0-9a-f]' * 32}.tmp"  # left by a run that was killed as it wrote


def run_folder(out: PathLike | None, kind: str, *, resume: bool = False) -> Path:
    """`out`, or a folder under `runs/` named by the time and so that simultaneous runs differ."""
    if out is None:
        if resume:
            raise InputError("resume needs out, the folder of the run to go on with")
        return Path(f"runs/{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}")
    if resume and Path(out).is_file():
        raise InputError(f"resume needs the run's folder, not the file {out}")
    return Path(out)


def _check_empty(folder: Path) -> None:
    """A run that was killed before it stored anything leaves only its lock and scratch files."""
    if any(each.name != _LOCK and not each.match(_SCRATCH) for each in folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another folder, or resume that run")


@contextlib.contextmanager
def claimed(folder: Path, *, resume: bool = False) -> Iterator[Path]:
    """Hold a folder for this run alone. Unless the run resumes, it must be new or empty.

    The system frees the lock when the process ends, however it ends. Claims may nest.
    """
    with contextlib.ExitStack() as stack:
        try:
            if not resume:
                folder.mkdir(parents=True, exist_ok=True)
                _check_empty(folder)  # before the lock, which would litter somebody's folder
            if folder.is_dir():  # if not, the run says what it misses
                stack.enter_context(filelock.FileLock(folder / _LOCK, timeout=0, is_singleton=True))
            if not resume:
                _check_empty(folder)
            for scratch in folder.glob(_SCRATCH):
                scratch.unlink()
        except filelock.Timeout:
            raise InputError(f"{folder} is in use by another run; choose another folder") from None
        except OSError as error:
            raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from None
        yield folder


def new_file(out: PathLike) -> Path:
    """Check, before the work starts, that its result can go to `out` and replaces nothing."""
    path = Path(out)
    try:
        if path.exists():
            raise InputError(f"{path} already exists; choose another name, or delete it")
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return path


def write_new(path: Path, content: bytes | str) -> Path:
    """Write to a path from `new_file`, or beside it if another run has taken it meanwhile.

    It returns the path that was written.
    """
    spare = path.with_stem(f"{path.stem[:50]}-{uuid.uuid4().hex[:8]}")
    try:
        write_atomically(spare, content)
    except InputError as error:
        raise InputError(str(error).replace(spare.name, path.name)) from None
    try:
        os.link(spare, path)  # unlike a rename, it never replaces a file
        spare.unlink()
    except OSError:
        if os.path.lexists(path):
            notice(f"{path} has appeared meanwhile, so the result is in {spare}")
            return spare
        spare.rename(path)  # this disk has no links
    return path
