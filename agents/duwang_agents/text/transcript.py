"""Every prompt and reply of one model, as lines of JSON. A stopped run resumes from them."""

import codecs
import hashlib
import json
import os
import re
import threading
from collections import Counter
from pathlib import Path
from typing import Self

import msgspec

from duwang_env import InputError
from duwang_env.core.errors import naming, notice
from duwang_env.core.files import check_format

FORMAT = "duwang-transcript/1"


class Call(msgspec.Struct, kw_only=True):
    format: str = FORMAT
    key: str  # of the seed, the game and the prompt
    agent: str
    version: str  # of the prompt
    game_id: str | None  # as text, since it may be too large for a JavaScript number
    attempt: int
    prompt: str
    reply: str
    reasoning: str | None
    cut_off: bool
    action: int | None  # None if the reply named no legal move
    prompt_tokens: int | None
    completion_tokens: int | None
    seconds: float


class _Line(msgspec.Struct, omit_defaults=True):
    format: str
    finished: list[str] | None = None  # the keys of a run whose replies are not to be used again


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


class Transcript:
    """`identity` is all that settles how the model replies. Threads and copies may share one."""

    def __init__(self, label: str, identity: object) -> None:
        folder = Path(os.environ.get("DUWANG_TRANSCRIPTS") or "runs/transcripts")
        readable = re.sub(r"[^A-Za-z0-9.]+", "-", label)[-60:].strip(".-")
        self.path = folder / f"{readable}-{digest(identity)[:12]}.jsonl"
        self._file = self.path.absolute()  # in case the current folder changes
        self._lock = threading.Lock()
        self._asked = Counter[str]()
        self._used: list[str] = []
        self.earlier: dict[str, Call] = {}  # the calls that may be recalled, by key
        self.is_open = False

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def open(self, *, recall: bool) -> None:
        """Begin a run. A file that cannot be written is refused before any call is paid for."""
        self._asked.clear()
        self._used, self.earlier = [], {}
        self._append(b"")
        if recall:
            with naming(self.path):
                self._read()
        self.is_open = True

    def _read(self) -> None:
        damaged = 0
        with self._file.open("rb") as file:
            for line in filter(bytes.strip, file):
                line = line.removeprefix(codecs.BOM_UTF8)
                try:
                    head = msgspec.json.decode(line, type=_Line)
                    check_format(head.format, FORMAT)
                    if head.finished is None:
                        call = msgspec.json.decode(line, type=Call)
                        self.earlier[call.key] = msgspec.structs.replace(call, prompt="")
                    for key in head.finished or ():
                        self.earlier.pop(key, None)
                except (msgspec.DecodeError, UnicodeDecodeError):
                    damaged += 1
        if damaged:
            notice(f"{self.path} has damaged lines ({damaged:,}), whose calls will be made again")

    def key_for(self, *question: object) -> str:
        """A question may recur, as a deal does against each opponent. It then gets a new reply."""
        asked = digest(*question)
        self._asked[asked] += 1
        return f"{asked}-{self._asked[asked]}"

    def recall(self, key: str) -> Call | None:
        self._used.append(key)
        return self.earlier.get(key)

    def keep(self, call: Call) -> None:
        self._append(msgspec.json.encode(call) + b"\n")

    def finish(self) -> None:
        """Keep this run's replies from being recalled."""
        if self._used:
            self._append(msgspec.json.encode(_Line(FORMAT, self._used)) + b"\n")

    def _append(self, line: bytes) -> None:
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, self._file.open("a+b") as file:
                if size := file.seek(0, os.SEEK_END):
                    file.seek(size - 1)
                    if file.read(1) != b"\n":  # a write was cut short
                        line = b"\n" + line
                file.write(line)
        except OSError as error:
            raise InputError(
                f"cannot write {self.path}: {error.strerror}; set DUWANG_TRANSCRIPTS to a folder "
                "for prompts and replies"
            ) from None
