"""What every stored result has in common, and where results may go."""

import dataclasses
import json
import os
import time
import uuid
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

from duwang_env import InputError, __version__
from duwang_env.core.files import PathLike
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.spaces import ENVIRONMENT
from duwang_training.reports.printing import Printable


@dataclass(frozen=True, kw_only=True)
class Stored(Printable):
    FORMAT: ClassVar[str]
    ENVIRONMENT: ClassVar[str]

    seed: int

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        made_by = {"format": self.FORMAT, "version": __version__, "environment": self.ENVIRONMENT}
        fields = made_by | dataclasses.asdict(self)
        return json.dumps(fields, indent=2, allow_nan=False, default=str) + "\n"


@dataclass(frozen=True, kw_only=True)
class Result(Stored):
    ENVIRONMENT: ClassVar[str] = ENVIRONMENT

    rules: Rules


def run_folder(out: PathLike | None, kind: str, *, resume: bool) -> Path:
    """`out`, or a folder under `runs/` named by the time and so that simultaneous runs differ."""
    if out is None:
        if resume:
            raise InputError("resume needs out, the folder of the run to go on with")
        return Path(f"runs/{kind}-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:4]}")
    if resume and Path(out).is_file():
        raise InputError(f"resume needs the run's folder, not the file {out}")
    return Path(out)


def check_unused(folder: Path) -> Path:
    """For work that writes only when it ends: refuse now what `new_folder` would refuse then."""
    existing = next(each for each in (folder, *folder.parents) if os.path.lexists(each))
    if not (existing.is_dir() and os.access(existing, os.W_OK | os.X_OK)):
        raise InputError(
            f"cannot use {folder} as a folder: {existing} is not one that can be written"
        )
    if existing == folder and any(folder.iterdir()):
        raise InputError(f"{folder} is not empty; choose another folder")
    return folder


def new_folder(out: PathLike) -> Path:
    """Make the folder of a new run. One that holds anything is refused."""
    folder = Path(out)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if any(folder.iterdir()):
            raise InputError(f"{folder} is not empty; choose another folder, or resume that run")
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder: {error.strerror}") from None
    return folder


def new_file(out: PathLike) -> Path:
    """Check, before the work starts, that its result can go to `out` and replaces nothing."""
    path = Path(out)
    try:
        if path.exists():
            raise InputError(f"{path} already exists; choose another name, or delete it")
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None
    return path
