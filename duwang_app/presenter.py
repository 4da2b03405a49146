"""How a game is shown to a person. Its plugin's `presenter` gives one of these."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeVar

from rich.console import RenderableType

from duwang_agents.players import players_of
from duwang_app.human_game import HumanGame, P, Viewer
from duwang_env import InputError
from duwang_env.core.spec import GameSpec
from duwang_env.core.texts import catalogue
from duwang_training.reports.words import Words

if TYPE_CHECKING:
    from duwang_app.web.site import Site, TableOptions

G = TypeVar("G", bound=GameSpec)
_LOCALES = Path(__file__).with_name("locales")


@dataclass(frozen=True)
class Option:
    move: str  # as the game's `play` takes it
    name: str
    does: str = ""
    key: str = ""  # what picks it; by default its number in the list
    style: str = ""  # of its name, as rich takes it
    barred: bool = False  # it is listed, but cannot be picked


@dataclass(frozen=True)
class Prompt:
    title: str
    text: str
    options: Sequence[Option]
    with_view: bool = True  # whether the view is shown first
    # Where a choice takes several moves, what takes back the last. It is offered only while
    # nothing has happened, and nobody else has been asked.
    undo: Callable[[], None] | None = None


class Topic(NamedTuple):
    title: str
    paragraphs: Sequence[str] = ()


class Narration(NamedTuple):
    title: str | None
    text: str
    data: Mapping[str, object]  # for --json


class Coach(Protocol[P]):
    def advice(self, played: HumanGame[P], words: Words) -> Sequence[Topic]:
        """On the move that the person is asked for, from only what they can see."""

    def review(self, played: HumanGame[P], words: Words) -> Sequence[Topic]:
        """Of a finished game."""


class Presenter(ABC, Generic[G, P]):
    """What `play` and `replay` need of a game. It keeps no state, so it serves any number of games.

    Until a game is over, show only what the person's seat may know.

    Attributes:
        game: The game under the rules in play.
        opponents: The agents that a person is offered. The text `agent.NAME` describes each.
    """

    opponents: Sequence[str] = ()

    def __init__(self, game: G) -> None:
        self.game = game

    @property
    def usual_opponent(self) -> str:
        return players_of(self.game).baseline

    def texts(self, language: str) -> Mapping[str, str]:
        """The game's own, by dotted key."""
        return {}

    def words(self, language: str) -> Words:
        return Words(language, {**catalogue(_LOCALES, language), **self.texts(language)})

    @abstractmethod
    def deal(self, seed: int) -> P:
        """A new game, which the same seed repeats."""

    @abstractmethod
    def log(self, played: HumanGame[P], since: int, words: Words) -> Sequence[str]:
        """The person's log, less `since` lines. A heading begins with a newline."""

    @abstractmethod
    def view(self, played: HumanGame[P], words: Words) -> RenderableType:
        """The game as it stands."""

    @abstractmethod
    def prompt(self, played: HumanGame[P], words: Words) -> Prompt:
        """What the person is asked now."""

    @abstractmethod
    def help(self, played: HumanGame[P], words: Words) -> Sequence[Topic]:
        """How to play."""

    @abstractmethod
    def ending(self, played: HumanGame[P], words: Words) -> str:
        """Who won."""

    @abstractmethod
    def narration(self, file: Path, viewer: Viewer, words: Words) -> Narration:
        """A record, checked and told as `viewer` saw it."""

    def record(self, played: HumanGame[P]) -> Mapping[str, object]:
        return played.game.record()

    def move_named(self, typed: str) -> str:
        """The move that a person means, if a move has several spellings."""
        return typed

    def reporting(self) -> contextlib.AbstractContextManager[None]:
        """It wraps play, and may turn an error in a user's rules into an `InputError`."""
        return contextlib.nullcontext()

    def coach(self, name: str | None) -> Coach[P] | None:
        """The one that is named, or else the usual one."""
        if name is not None:
            raise InputError(f"--coach does not go with --game {self.game.name}")
        return None

    def site(self, options: TableOptions) -> Site[G, P] | None:
        """Its page in a browser."""
        return None
