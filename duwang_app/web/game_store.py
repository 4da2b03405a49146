"""The games that a server holds, and what its page may do with them."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import msgspec

from duwang_app.games.duwang.coach import Coach
from duwang_app.games.duwang.human_game import HumanGame, Roster
from duwang_app.games.duwang.prompts import prompt_for
from duwang_app.locales import LANGUAGES, book
from duwang_env import InputError
from duwang_env.duwang.rules import FULL_DECK
from duwang_env.duwang.views import Viewer
from duwang_env.duwang_v0 import Rules

MOST_GAMES, MOST_TURNS = 200, 500


class GoneError(InputError):
    """No such game is stored."""


class StaleError(InputError):
    """The move was chosen for an earlier state of the game."""


class NewGame(msgspec.Struct, forbid_unknown_fields=True):
    """One agent is an opponent. Two play each other."""

    agents: Annotated[list[str], msgspec.Meta(min_length=1, max_length=2)]
    seat: Literal[0, 1] | None = None
    seed: int | None = None
    rules: dict[str, Any] = {}


class Move(msgspec.Struct, forbid_unknown_fields=True):
    at: int  # the person's moves so far; counting the opponent's would show when it was asked
    move: str


@dataclass
class _Stored:
    sitting: HumanGame
    lock: threading.Lock = field(default_factory=threading.Lock)


def check_length(rules: Rules) -> Rules:
    if rules.max_turns > MOST_TURNS:
        raise InputError(f"max_turns must be at most {MOST_TURNS} in the browser")
    return rules


@dataclass
class GameStore:
    roster: Roster
    coach: Coach
    rules: Rules  # this and the next three are what the page suggests
    seat: int | None = None
    seed: int | None = None
    language: str | None = None
    record: HumanGame | None = None  # it is always kept, as the game "record"

    def __post_init__(self) -> None:
        self._games: dict[str, _Stored] = {}  # the least recently used first
        self._record = _Stored(self.record) if self.record else None
        self._lock = threading.Lock()

    def setup(self) -> dict[str, Any]:
        return {
            "agents": self.roster.names,
            "rules": self.rules,
            "seat": self.seat,
            "seed": None if self.seed is None else str(self.seed),
            "language": self.language,
            "words": {language: book(language) for language in LANGUAGES},
            "opening": "record" if self.record else None,
        }

    def begin(self, wish: NewGame) -> str:
        rules = check_length(Rules.from_dict(self.rules.changes() | wish.rules))
        sides = [self.roster.seat(name) for name in wish.agents]
        if len(sides) == 1:
            sitting = HumanGame.against(sides[0], wish.seat, rules, wish.seed)
        else:
            sitting = HumanGame.dealt(sides, rules, wish.seed)
        stored, name = _Stored(sitting), secrets.token_urlsafe(12)
        with self._lock:
            if len(self._games) >= MOST_GAMES:
                del self._games[min(self._games, key=self._worth_keeping)]
            self._games[name] = stored
        return name

    def _worth_keeping(self, name: str) -> bool:
        sitting = self._games[name].sitting
        return bool(sitting.choices) and not sitting.over

    @contextmanager
    def open(self, name: str) -> Iterator[HumanGame]:
        with self._lock:
            stored = self._record if name == "record" else self._games.pop(name, None)
            if stored is None:
                raise GoneError("there is no such game; it may have made room for newer ones")
            if stored is not self._record:
                self._games[name] = stored
        with stored.lock:
            yield stored.sitting


def state(sitting: HumanGame, language: str, viewer: Viewer | None, since: int) -> dict[str, Any]:
    words, over = book(language), sitting.over
    names = sitting.names(words)
    if viewer is None:
        viewer = "referee" if sitting.seat is None else sitting.seat
    return {
        "at": len(sitting.choices),
        "seat": sitting.seat,
        "viewer": viewer,
        "names": names,
        "title": sitting.title,
        # A whole deck goes without saying, which spares every reply a list of 52 cards.
        "rules": {
            name: each for name, each in vars(sitting.game.rules).items() if each != FULL_DECK
        },
        "frames": [
            vars(frame) | {"line": frame.line.text(words, names), "kind": frame.line.key}
            for frame in sitting.frames(viewer)[since:]
        ],
        "prompt": None if over else prompt_for(sitting.game, int(viewer), words),
        "ending": sitting.ending(words) if over else None,
        # The seed would give away every card.
        "seed": str(sitting.seed) if over and sitting.seed is not None else None,
    }


def play(sitting: HumanGame, move: Move) -> None:
    if move.at != len(sitting.choices):
        raise StaleError("the game has moved on since that move was chosen")
    sitting.play(move.move)


def review(sitting: HumanGame, coach: Coach) -> dict[str, Any]:
    if not sitting.over or sitting.seat is None:
        raise InputError("only a finished game that a person played has a review")
    found, winner = coach.review(sitting.game.rules, sitting.choices), sitting.winner()
    return vars(found) | {
        "frames": [choice.frame for choice in sitting.choices],
        "result": 0.5 if winner is None else float(winner == sitting.seat),
    }
