"""A game in a browser: what its page may ask for."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Generic, NamedTuple

import msgspec

from duwang_agents.players import players_of
from duwang_app.human_game import AgentMenu, HumanGame, P
from duwang_app.presenter import G, Presenter
from duwang_env import InputError
from duwang_env.core.errors import notice, whole_number
from duwang_env.core.files import check_format, convert
from duwang_env.core.records import Stop
from duwang_env.registry import DEFAULT
from duwang_training.reports.words import Words

if TYPE_CHECKING:
    from duwang_app.workbench.bench import Workbench

_SAVED_FORMAT = "duwang-saved-game/2"
_FIRST_SAVED_FORMAT = "duwang-saved-game/1"  # it names no game
_FIXED_RULES = "this page cannot change the rules; give them to duwang play"


class StaleError(InputError):
    """The move was chosen for an earlier state of the game."""


class TableOptions(NamedTuple):
    """From the command line. The seat, seed and language are only what the page suggests."""

    agents: Sequence[str] = ()
    coach: str | None = None
    seat: int | None = None
    seed: int | None = None
    language: str | None = None


class ApiRequest(NamedTuple):
    words: Words  # in the page's language
    viewer: str | None
    since: int  # the frames that the page already has
    body: Any  # parsed from JSON, or the bytes of a file
    at: int | None = None  # the person's moves so far, as the page has them
    step: int | None = None  # the moves after which a finished game is shown


class _NewGame(msgspec.Struct, forbid_unknown_fields=True):
    agents: Annotated[list[str], msgspec.Meta(min_length=1)]  # an opponent, or one for each seat
    seat: int | None = None
    seed: int | None = None
    rules: dict[str, Any] = {}


class _Move(msgspec.Struct, forbid_unknown_fields=True):
    at: int  # counting the opponent's moves too would show when it was asked
    move: str


class _SavedGame(msgspec.Struct, forbid_unknown_fields=True):
    """Unlike a record it has the seed, and so the cards to come."""

    format: str
    players: list[str | None]
    rules: dict[str, Any]
    seed: int
    moves: list[str]
    stopped: Stop | None
    game: str = DEFAULT
    content: dict[str, Any] | None = None
    made_by: str | None = None  # a user's code, which is only compared with the server's


def _usual_agents(presenter: Presenter[G, P]) -> Sequence[str]:
    if presenter.opponents:
        return presenter.opponents
    names = [presenter.usual_opponent, *players_of(presenter.game).built_in()]
    return [*names, "search"] if presenter.game.can_resample else names


def check_current(played: HumanGame[P], at: int | None) -> None:
    if at not in (None, played.moves_made):
        raise StaleError("the game has moved on since that move was chosen")


class Site(ABC, Generic[G, P]):
    """It deals, plays and saves any game. A subclass adds its page, and what that is sent."""

    static: Path  # the folder of index.html
    workbench: Workbench | None = None
    takes_rules = False  # from a request. They are arguments of the game's code, and may name files

    def __init__(self, presenter: Presenter[G, P], options: TableOptions) -> None:
        self.presenter, self.options = presenter, options
        self.check_rules(presenter.game)
        self.menu = AgentMenu(presenter.game, options.agents, _usual_agents(presenter))
        self.record: HumanGame[P] | None = None  # the game with the id "record"
        # What answers each method and path: under /api/games/ID, and elsewhere under /api/.
        # A game that is answered is stored, and the page gets its id.
        self.routes: dict[tuple[str, str], Callable[[HumanGame[P], ApiRequest], object]] = {
            ("GET", ""): self.state,
            ("POST", "/moves"): self._move,
            ("POST", "/resign"): self._resign,
            ("GET", "/record"): self._record,
        }
        self.page_routes: dict[tuple[str, str], Callable[[ApiRequest], object]] = {}

    @abstractmethod
    def setup(self) -> object:
        """The answer to GET /api/setup."""

    @abstractmethod
    def state(self, played: HumanGame[P], request: ApiRequest) -> object:
        """A game as the page draws it."""

    def check_rules(self, game: G) -> None:
        """Refuse rules under which a game could be too long for the page."""

    def read_rules(self, fields: Mapping[str, object], words: Words) -> Mapping[str, object]:
        """The changes to the default rules, given a rules file's content."""
        raise InputError(_FIXED_RULES)

    @abstractmethod
    def read_record(self, record: Path | Mapping[str, object]) -> HumanGame[P]:
        """A record as a game to step through."""

    @abstractmethod
    def reminder(self, played: HumanGame[P], words: Words) -> str:
        """A sentence on where an unfinished game stands."""

    def _presenter_for(self, game: G, rules: Mapping[str, object]) -> Presenter[G, P]:
        same = rules == game.changes()  # an adapted game is slow to make again
        return type(self.presenter)(game if same else game.with_rules(rules))

    def new_game(self, body: object) -> HumanGame[P]:
        form = convert(body, _NewGame, "game")
        if form.rules and not self.takes_rules:
            raise InputError(_FIXED_RULES)
        game = self.presenter.game
        presenter = self._presenter_for(game, game.changes() | form.rules)
        self.check_rules(presenter.game)
        whole_number("seat", form.seat or 0, 0, presenter.game.seats - 1)
        played = HumanGame.deal(presenter, self.menu, form.agents, form.seed, form.seat)
        played.let_agents_move()
        return played

    def warm_up(self) -> None:
        """Compile and load now, so that no first move waits for it."""
        self.new_game({"agents": [self.presenter.usual_opponent], "seat": 1, "seed": 0})

    def _move(self, played: HumanGame[P], request: ApiRequest) -> object:
        move = convert(request.body, _Move, "move")
        check_current(played, move.at)
        self.play(played, move.move, request.words)
        played.let_agents_move()
        return self.state(played, request._replace(viewer=None, step=None))

    def play(self, played: HumanGame[P], move: str, words: Words) -> None:
        played.play(move)

    def _resign(self, played: HumanGame[P], request: ApiRequest) -> object:
        check_current(played, request.at)
        played.resign()
        return self.state(played, request._replace(viewer=None, step=None))

    def _record(self, played: HumanGame[P], request: ApiRequest) -> object:
        played.check_over("the record")
        return self.presenter.record(played)

    def saved(self, played: HumanGame[P]) -> Mapping[str, object] | None:
        """What `restored` needs, if a person plays this game."""
        if played.seat is None or played.seed is None or not (game := played.spec):
            return None
        if not game.follows_seed:
            notice(f"games will not outlast the server, as a seed does not repeat {game.name}")
            return None
        setup = game.setup()
        saved = _SavedGame(
            format=_SAVED_FORMAT,
            players=played.players,
            rules=game.changes(),
            seed=played.seed,
            moves=played.game.record()["moves"],
            stopped=played.stopped,
            game=game.name,
            content=setup.get("content"),
            made_by=setup.get("made_by"),
        )
        return msgspec.to_builtins(saved)

    def _game_of(self, saved: _SavedGame) -> G:
        """The server's game, with the saved content if that is only data. Nothing is imported."""
        game = self.presenter.game
        setup = game.setup()
        if saved.game == game.name:
            if (saved.content, saved.made_by) == (setup.get("content"), setup.get("made_by")):
                return game
            if saved.made_by is None:
                return game.with_content(saved.content)
        raise InputError("it is a saved game of another game, or of other code")

    def restored(self, data: Mapping[str, object], *, with_agents: bool = True) -> HumanGame[P]:
        """The opponent's past moves are replayed, not asked for: it may have been retrained."""
        if data.get("format") != _FIRST_SAVED_FORMAT:
            check_format(data.get("format"), _SAVED_FORMAT)
        saved = convert(data, _SavedGame, "saved game")
        presenter = self._presenter_for(self._game_of(saved), saved.rules)
        seats, stop = presenter.game.seats, saved.stopped
        if len(saved.players) != seats or saved.players.count(None) != 1:
            raise InputError("a saved game has one person, and an agent in each other seat")
        whole_number("stopped.player", stop.player if stop else 0, 0, seats - 1)
        if with_agents:
            menu = self.menu
            if not set(saved.players) <= {None, *menu.names}:  # the baseline follows the rules
                menu = AgentMenu(presenter.game, (), _usual_agents(presenter))
            played = HumanGame.deal(presenter, menu, saved.players, saved.seed)
        else:
            played = HumanGame(presenter.deal(saved.seed), saved.players)
        for move in saved.moves:
            played.play(move)
        played.stopped = stop
        played.let_agents_move()
        return played
