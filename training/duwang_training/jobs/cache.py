"""Finished jobs on disk, one file each. A damaged one is simply done again."""

import contextlib
import hashlib
import os
import re
from pathlib import Path

import platformdirs

from duwang_env import InputError
from duwang_env.core.errors import notice, whole_number
from duwang_env.core.files import write_atomically

DEFAULT_MEGABYTES = 2000
_FORMAT = b"duwang-job/1\n"
# An entry, or the scratch file of one whose process was killed.
_OUR_NAMES = re.compile(r"[0-9a-f]{64}|\.[0-9a-f]{50,64}\.[0-9a-f]{32}\.tmp")
_BLOCK = 4096  # the least room that a file takes on most disks


def _header(key: str, result: bytes) -> bytes:
    return _FORMAT + hashlib.sha256(key.encode() + result).digest()


def _size_limit() -> int:
    given = os.environ.get("DUWANG_CACHE_MB", "").strip() or str(DEFAULT_MEGABYTES)
    number = int(given) if re.fullmatch(r"\d{1,10}", given) else given
    return whole_number("DUWANG_CACHE_MB", number, 1, 10**9) * 10**6


def _is_ours(path: str) -> bool:
    with contextlib.suppress(OSError), open(path, "rb") as file:
        return file.read(len(_FORMAT)) == _FORMAT
    return False


class Cache:
    """Past its size limit, it drops the entries that were used least recently."""

    def __init__(self) -> None:
        chosen = os.environ.get("DUWANG_CACHE")
        self.folder = Path(chosen) if chosen else platformdirs.user_cache_path("duwang") / "jobs"
        self._limit = _size_limit()
        self._room = 0  # bytes that may be added before the folder is measured again

    def recall(self, key: str) -> bytes | None:
        try:
            data = (self.folder / key).read_bytes()
        except OSError:
            return None
        result = data[len(_header(key, b"")) :]
        if not data.startswith(_header(key, result)):
            return None
        with contextlib.suppress(OSError):
            os.utime(self.folder / key)  # its time of change records its last use
        return result

    def keep(self, key: str, result: bytes) -> None:
        entry = _header(key, result) + result
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self._room -= max(len(entry), _BLOCK)
            write_atomically(self.folder / key, entry, durable=False)
            if self._room < 0:
                self._prune()
        except (OSError, InputError):
            notice(
                f"finished jobs are not being kept, as {self.folder} cannot be written or its "
                "disk is full; set DUWANG_CACHE to another folder"
            )

    def _entries(self) -> list[tuple[int, int, str]]:
        """The last use, size and path of each file that is named like ours, the oldest first."""
        found = []
        with os.scandir(self.folder) as files:
            for file in files:
                with contextlib.suppress(OSError):  # another process may have just pruned it
                    if _OUR_NAMES.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                        stat = file.stat()
                        found.append((stat.st_mtime_ns, max(stat.st_size, _BLOCK), file.path))
        return sorted(found)

    def _prune(self) -> None:
        """Leave a tenth of the limit free, so that the folder is seldom measured."""
        self._room = self._limit // 10
        entries, most = self._entries(), self._limit - self._room
        if sum(size for _, size, _ in entries) <= most:
            return
        # Other programs name files by their digests too, and the folder may be shared with one.
        ours = [(size, path) for _, size, path in entries if _is_ours(path)]
        excess = sum(size for size, _ in ours) - most
        for size, path in ours:
            if excess <= 0:
                break
            with contextlib.suppress(OSError):
                os.unlink(path)
            excess -= size
