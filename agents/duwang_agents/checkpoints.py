"""A checkpoint: one safetensors file with JSON in its header. Opening one runs no code."""

import contextlib
import hashlib
import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from duwang_env import InputError, __version__
from duwang_env.core.errors import naming
from duwang_env.core.files import PathLike, check_format, write_atomically

FORMAT = "duwang-checkpoint/1"
FILE_NAME = "checkpoint.safetensors"
_LEARNER = "learner."

Tensors = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Checkpoint:
    environment: str  # the `layout` of the game that it was trained on
    weights: Tensors
    training: dict[str, Any]
    learner: Tensors = field(default_factory=dict)  # needed to resume, but not to play

    @property
    def rules(self) -> dict[str, Any]:
        """Those that it was made for, in full or as changes from the defaults."""
        return dict(self.training.get("rules") or self.training.get("options") or {})

    def critic(self) -> Tensors:
        """The critic's weights, from among the learner's tensors."""
        names = [name for name in self.learner if name.startswith("critic.") and ":" not in name]
        return {name.removeprefix("critic."): self.learner[name] for name in names}

    def without_optimiser(self) -> "Checkpoint":
        critic = {f"critic.{name}": array for name, array in self.critic().items()}
        return Checkpoint(self.environment, self.weights, self.training, critic)


def digest(tensors: Tensors, description: str = "") -> str:
    hashed = hashlib.sha256(description.encode())
    for name in sorted(tensors):
        hashed.update(name.encode() + tensors[name].tobytes())
    return hashed.hexdigest()


def save(checkpoint: Checkpoint, path: Path, form: str = FORMAT) -> None:
    write_atomically(path, encoded(checkpoint, form))


def encoded(checkpoint: Checkpoint, form: str = FORMAT) -> bytes:
    learner = {_LEARNER + name: array for name, array in checkpoint.learner.items()}
    tensors = {name: array.copy("C") for name, array in {**checkpoint.weights, **learner}.items()}
    description = json.dumps(
        {
            "format": form,
            "environment": checkpoint.environment,
            "version": __version__,
            "training": checkpoint.training,
        }
    )
    metadata = {"duwang": description, "sha256": digest(tensors, description)}
    return safetensors.numpy.save(tensors, metadata)


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[safetensors.safe_open]:
    try:
        with naming(path), safetensors.safe_open(path, "numpy") as file:
            if "duwang" not in (file.metadata() or {}):
                raise InputError("it is a safetensors file, but not a Duwang checkpoint")
            yield file
    except InputError:
        raise
    except (safetensors.SafetensorError, OSError, ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not a checkpoint: {error}") from None


def header(path: Path) -> dict[str, Any]:
    """A file's `format`, `environment` and `training`, unchecked."""
    with _opened(path) as file:
        return dict(json.loads(file.metadata()["duwang"]))


def read(location: PathLike, form: str = FORMAT) -> Checkpoint:
    """Open a checkpoint file, or the one in a run's folder."""
    path = Path(location) / FILE_NAME if Path(location).is_dir() else Path(location)
    if not path.is_file():
        raise InputError(f"there is no checkpoint at {path}")
    with _opened(path) as file:
        metadata = file.metadata()
        description = json.loads(metadata["duwang"])
        check_format(description.get("format"), form)
        tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if metadata.get("sha256") != digest(tensors, metadata["duwang"]):
            raise InputError("the checkpoint is damaged: its checksum does not match")
    learner = {
        name.removeprefix(_LEARNER): tensors.pop(name)
        for name in list(tensors)
        if name.startswith(_LEARNER)
    }
    environment = str(description.get("environment"))
    return Checkpoint(environment, tensors, description.get("training", {}), learner)
