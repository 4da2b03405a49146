"""The games that a server holds, by id."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from duwang_app.web.site import Site
from duwang_env import InputError

MOST_GAMES = 200


class GoneError(InputError):
    """No such game is stored."""


class GameStore:
    """When full, it drops the least recently used game, sparing those in progress if it can."""

    def __init__(self, site: Site) -> None:
        self._site, self._lock = site, threading.Lock()
        self._games: dict[str, tuple[Any, threading.Lock]] = {}  # the least recently used first
        self._record = (site.record, threading.Lock()) if site.record else None  # never dropped

    def add(self, game: Any) -> str:
        game_id, games = secrets.token_urlsafe(12), self._games
        with self._lock:
            if len(games) >= MOST_GAMES:
                del games[min(games, key=lambda each: self._site.in_progress(games[each][0]))]
            games[game_id] = game, threading.Lock()
        return game_id

    @contextmanager
    def open(self, game_id: str) -> Iterator[Any]:
        """The game, locked against other requests."""
        with self._lock:
            stored = self._record if game_id == "record" else self._games.pop(game_id, None)
            if stored is None:
                raise GoneError("there is no such game; it may have made room for newer ones")
            if stored is not self._record:
                self._games[game_id] = stored
        game, lock = stored
        with lock:
            yield game
