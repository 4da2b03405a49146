"""What the server needs from a game in order to show it in a browser."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from duwang_env import InputError


class StaleError(InputError):
    """The move was chosen for an earlier state of the game."""


class ApiRequest(NamedTuple):
    language: str
    viewer: str | None
    since: int  # the frames that the page already has
    body: Any  # parsed from JSON, or the bytes of a file
    at: int | None = None  # the point of the game that the page shows, if it says


class Site(Protocol):
    """One game's page and its answers. The server stores games without looking inside them."""

    static: Path  # the folder of index.html
    record: Any  # a game to serve under the id "record", or None
    workbench: Any  # a `Workbench`, or None if the game has no such page

    @property
    def routes(self) -> Mapping[tuple[str, str], Callable[[Any, ApiRequest], Any]]:
        """What answers each method and path under /api/games/ID, given the stored game."""

    @property
    def page_routes(self) -> Mapping[tuple[str, str], Callable[[ApiRequest], Any]]:
        """What answers each method and path under /api/ that concerns no stored game."""

    def setup(self) -> Any:
        """The answer to GET /api/setup."""

    def new_game(self, body: Any) -> Any:
        """The game that POST /api/games asks for."""

    def read_record(self, file: Path) -> Any:
        """The game in a file that the page has sent."""

    def read_rules(self, file: Path) -> Mapping[str, Any]:
        """The changes to the default rules in a file that the page has sent."""

    def saved(self, game: Any) -> Mapping[str, Any] | None:
        """The game as JSON-ready data, or None if it need not outlast the server."""

    def restored(self, data: Mapping[str, Any]) -> Any:
        """The game that `saved` described. It raises `InputError` if that cannot go on."""

    def reminder(self, data: Mapping[str, Any], language: str) -> str | None:
        """A sentence on the game that `saved` described, or None if it is over."""

    def warm_up(self) -> None:
        """Compile and load now, so that no first move waits for it."""
