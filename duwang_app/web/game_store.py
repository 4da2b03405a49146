"""The games that a server holds, by id."""

import secrets
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from duwang_app.human_game import HumanGame
from duwang_app.web.saved_games import SavedGames
from duwang_app.web.site import Site
from duwang_env import InputError
from duwang_training.reports.words import Words

MOST_GAMES = 200  # in memory
_Held = tuple[HumanGame[Any], "threading.Lock"]


class GoneError(InputError):
    """No such game is stored."""


class GameStore:
    """When full, it forgets the least recently used game. A person's comes back from its file."""

    def __init__(self, site: Site[Any, Any]) -> None:
        self._site, self._lock, self._saved = site, threading.Lock(), SavedGames()
        self._games: dict[str, _Held] = {}  # the least recently used first
        self._record = (site.record, threading.Lock()) if site.record else None  # never dropped
        self._finished: set[str] = set()  # spares reading their files again

    def unfinished(self, game_ids: Sequence[str] | None, words: Words) -> list[dict[str, object]]:
        """A reminder of each game that is not over, among these or else all that are saved.

        They come in order, and `latest` says whether no game comes before one, finished or not.
        """
        found: list[dict[str, object]] = []
        for place, game_id in enumerate(self._saved.ids() if game_ids is None else game_ids):
            if game_id in self._finished:
                continue
            with suppress(InputError):  # a damaged file hides no other game
                played = self._site.restored(self._saved.read(game_id), with_agents=False)
                if played.over:
                    self._finished.add(game_id)
                else:
                    text = self._site.reminder(played, words)
                    found.append({"game": game_id, "text": text, "latest": place == 0})
        return found

    def add(self, game: HumanGame[Any]) -> str:
        game_id = secrets.token_urlsafe(12)
        with self._lock:
            self._hold(game_id, (game, threading.Lock()))
        self._save(game_id, game)
        return game_id

    def _hold(self, game_id: str, held: _Held) -> None:
        self._games[game_id] = held
        if len(self._games) > MOST_GAMES:
            del self._games[next(iter(self._games))]

    def _save(self, game_id: str, game: HumanGame[Any]) -> None:
        if data := self._site.saved(game):
            self._saved.write(game_id, data)

    def _find(self, game_id: str) -> _Held:
        if game_id == "record" and self._record:
            return self._record
        if not (held := self._games.pop(game_id, None)):
            try:
                held = self._site.restored(self._saved.read(game_id)), threading.Lock()
            except InputError:  # its cause would tell the page of this machine's files
                raise GoneError("there is no such game, or its opponent is not on offer") from None
        self._hold(game_id, held)
        return held

    @contextmanager
    def open(self, game_id: str, *, saving: bool = False) -> Iterator[HumanGame[Any]]:
        """The game, locked against other requests. `saving` writes it to disk afterwards."""
        with self._lock:
            game, lock = self._find(game_id)
        with lock:
            moves_made = game.moves_made
            try:
                yield game
            except Exception:
                if game.moves_made != moves_made:  # a user's rules failed part way through a move
                    self._games.pop(game_id, None)
                raise
            if saving:
                self._save(game_id, game)
