"""Telling what an agent's file holds."""

import contextlib
import enum
from pathlib import Path

from duwang_agents import checkpoints
from duwang_env import InputError
from duwang_env.core.files import read_text


class FileKind(enum.Enum):
    """Each value completes "the file is ..."."""

    CHECKPOINT = "a checkpoint"
    STRATEGY = "a solved strategy"
    GUIDE = "a guide"
    ONNX = "exported"
    SB3 = "a Stable-Baselines3 model"


BY_SUFFIX = {".onnx": FileKind.ONNX, ".zip": FileKind.SB3}


def kind_of(path: Path) -> FileKind:
    """A file of no kind is taken for a checkpoint, whose reader says what is wrong with it."""
    if kind := BY_SUFFIX.get(path.suffix.lower()):
        return kind
    with contextlib.suppress(InputError):
        is_strategy = str(checkpoints.header(path).get("format")).startswith("duwang-strategy/")
        return FileKind.STRATEGY if is_strategy else FileKind.CHECKPOINT
    with contextlib.suppress(InputError):
        if path.suffix.lower() == ".toml" or "duwang-guide/" in read_text(path):
            return FileKind.GUIDE
    return FileKind.CHECKPOINT
