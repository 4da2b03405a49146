"""Finished jobs on disk, one file each. A damaged one is simply done again."""

import hashlib
import os
import sys
from pathlib import Path

import platformdirs

from duwang_env import InputError
from duwang_env.core.files import write_atomically

_FORMAT = b"duwang-job/1\n"


def _header(key: str, result: bytes) -> bytes:
    return _FORMAT + hashlib.sha256(key.encode() + result).digest()


class Cache:
    def __init__(self) -> None:
        chosen = os.environ.get("DUWANG_CACHE")
        self.folder = Path(chosen) if chosen else platformdirs.user_cache_path("duwang") / "jobs"
        self._warned = False

    def recall(self, key: str) -> bytes | None:
        try:
            data = (self.folder / key).read_bytes()
        except OSError:
            return None
        result = data[len(_header(key, b"")) :]
        return result if data.startswith(_header(key, result)) else None

    def keep(self, key: str, result: bytes) -> None:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / key, _header(key, result) + result, durable=False)
        except (OSError, InputError) as error:
            if not self._warned:
                print(
                    f"duwang: finished jobs are not being kept ({error}); "
                    "set DUWANG_CACHE to a folder that can be written",
                    file=sys.stderr,
                )
            self._warned = True
