"""Games on disk, one file each, so that they outlast the server. None is ever deleted."""

import contextlib
import json
import os
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import platformdirs

from duwang_env import InputError
from duwang_env.core.errors import notice
from duwang_env.core.files import read_mapping, write_atomically

_ID = "[A-Za-z0-9_-]{16}"
_PREFIX = "saved-game-"  # so that no other file in a folder that the user chose is taken for one


class SavedGames:
    """A folder that cannot be used costs a notice, and the games then live in memory alone."""

    def __init__(self) -> None:
        chosen = os.environ.get("DUWANG_GAMES")
        self._folder = Path(chosen) if chosen else platformdirs.user_state_path("duwang") / "games"
        self._unwritten: dict[str, tuple[int, Mapping[str, Any]]] = {}  # each with its time

    def _path(self, game_id: str) -> Path:
        if not re.fullmatch(_ID, game_id):
            raise InputError("that is not the id of a game")
        return self._folder / f"{_PREFIX}{game_id}.json"

    def read(self, game_id: str) -> Mapping[str, Any]:
        if unwritten := self._unwritten.get(game_id):
            return unwritten[1]
        return read_mapping(self._path(game_id))

    def write(self, game_id: str, data: Mapping[str, Any]) -> None:
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            write_atomically(self._path(game_id), json.dumps(data), durable=False)
            self._unwritten.pop(game_id, None)
        except (OSError, InputError):
            self._unwritten[game_id] = time.time_ns(), data
            notice(
                f"games will not outlast the server, as {self._folder} cannot be written or its "
                "disk is full; set DUWANG_GAMES to another folder"
            )

    def ids(self) -> list[str]:
        """The most recently played first."""
        played = {}
        with contextlib.suppress(OSError):
            for path in self._folder.iterdir():
                if name := re.fullmatch(rf"{_PREFIX}({_ID})\.json", path.name):
                    played[name[1]] = path.stat().st_mtime_ns
        played |= {game_id: when for game_id, (when, _) in self._unwritten.copy().items()}
        return sorted(played, key=played.__getitem__, reverse=True)
