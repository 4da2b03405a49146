"""How a game is shown to a person. Its plugin's `presenter` gives one of these."""

from __future__ import annotations

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeVar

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
_CANCEL = "cancel"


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


def keyed(options: Sequence[Option]) -> list[Option]:
    """Each with the key that picks it, or else with a mark that it is barred."""
    return [
        replace(each, key="×" if each.barred else each.key or str(number))
        for number, each in enumerate(options, 1)
    ]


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

    def all_texts(self, language: str) -> dict[str, str]:
        return {**catalogue(_LOCALES, language), **self.texts(language)}

    def words(self, language: str) -> Words:
        return Words(language, self.all_texts(language))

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

    def replayed(
        self, record: Mapping[str, Any], viewer: Viewer, moves: int | None = None
    ) -> HumanGame[P]:
        """A record's game at its end, or after that many moves. `HumanGame.seen_by` makes one."""
        raise InputError(f"a record of {self.game.name} cannot be stepped through in the browser")

    def question(self, played: HumanGame[P], words: Words) -> Prompt:
        """The prompt, with an option to cancel the last pick while that can be done."""
        prompt = self.prompt(played, words)
        if not (prompt.undo and played.picks):
            return replace(prompt, undo=None)
        cancel = Option(_CANCEL, words("terminal.cancel", name=played.picks[-1]), key="c")
        return replace(prompt, options=[*prompt.options, cancel])

    def answer(
        self, played: HumanGame[P], question: Prompt, move: str, lines: int, words: Words
    ) -> None:
        """Play one of a question's options. `lines` is the length of the log before it."""
        picks = played.picks if question.undo else []
        if question.undo and move == _CANCEL:
            question.undo()
            played.picks = picks[:-1]
            played.moves_made += 1
            return
        played.play(move)
        name = next((each.name for each in question.options if each.move == move), move)
        unnoticed = played.game.player == played.seat and not self.log(played, lines, words)
        played.picks = [*picks, name] if unnoticed else []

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

    def site(self, options: TableOptions) -> Site[G, P]:
        """Its page in a browser. The plain one shows what the terminal does."""
        from duwang_app.web.plain_site import PlainSite  # which imports this file

        return PlainSite(self, options)
