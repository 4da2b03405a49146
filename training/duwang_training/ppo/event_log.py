"""TensorBoard's log of a run."""

import time
import uuid
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import scalar

from duwang_env.core.errors import notice


class EventLog(KVWriter):
    """The stock writer has a thread that dies on a full disk, and takes the run with it."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / f"events.out.tfevents.{int(time.time())}.{uuid.uuid4().hex[:8]}"
        self._failed = False
        self._append([Event(wall_time=time.time(), file_version="brain.Event:2")])

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        shown = [name for name in key_values if "tensorboard" not in key_excluded[name]]
        summaries = (scalar(name, key_values[name]) for name in shown)
        self._append([Event(wall_time=time.time(), step=step, summary=each) for each in summaries])

    def _append(self, events: list[Event]) -> None:
        if self._failed:  # nothing after a broken record could be read
            return
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                for event in events:
                    RecordWriter(file).write(event.SerializeToString())
        except OSError as error:
            self._failed = True
            notice(f"training goes on without its log in {self._path.parent}: {error.strerror}")
