"""Replaying a record, and checking it on the way."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import msgspec

from duwang_env.core.errors import InputError, naming, one_of
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import RECORD_FORMAT, Game
from duwang_env.kingdom_war.game_setup import checked_content
from duwang_env.kingdom_war.options import ENVIRONMENT, Options
from duwang_env.kingdom_war.views import Viewer


class _WarRecord(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    seed: int | str  # written as text, since some JSON tools round large numbers
    moves: list[str]
    environment: str = ENVIRONMENT
    options: dict[str, Any] = {}
    content: dict[str, Any] | None = None
    generals: dict[str, list[str]] = {}  # by seat, for those that were given theirs
    own_code: list[str] = []
    checksum: str | None = None
    title: str | None = None


@dataclass(frozen=True)
class Replay:
    """A record that replayed exactly. `game` stands after its last move.

    Attributes:
        title: The record's title, if it has one.
        game: The `Game`.

    Example:
        >>> replay(Game(seed=1).record()).to_dict()["options"]["seats"]
        6
    """

    title: str | None
    game: Game

    def to_dict(self, viewer: Viewer = "referee") -> dict[str, Any]:
        """The events and the outcome as JSON-ready data."""
        return {
            "format": "kingdom-war-replay/1",
            "title": self.title,
            "options": asdict(self.game.options),
            "events": [event._asdict() for event in self.game.events(viewer)],
            "outcome": self.game.outcome and self.game.outcome._asdict(),
        }


def replay(record: PathLike | Mapping[str, Any], *, content: Content | None = None) -> Replay:
    """Play a record again, and check its checksum.

    Args:
        record: A file, or parsed data such as `Game.record` gives.
        content: It supplies any skills or kinds of card of your own that the record names.

    Returns:
        The `Replay`.

    Raises:
        InputError: With the first move that is not legal.

    Example:
        >>> game = Game(seed=1)
        >>> replay(game.record()).game.legal == game.legal
        True
    """
    if isinstance(record, Mapping):
        return _replay(record, checked_content(content))
    data = read_mapping(record)
    with naming(record):
        return _replay(data, checked_content(content))


def _replay(data: Mapping[str, Any], code: Content) -> Replay:
    check_format(data.get("format"), RECORD_FORMAT)
    record = convert(data, _WarRecord, "record")
    one_of("environment", record.environment, [ENVIRONMENT])
    if missing := sorted(set(record.own_code) - set(code._own_code())):
        raise InputError(
            f"it was played with its maker's own code for {', '.join(missing)}; "
            "name the module with --content, or give it to kingdom_war_v0.replay(record, content=)"
        )
    written = str(record.seed).strip()
    seed: Any = int(written) if written.isdecimal() and len(written) < 1000 else record.seed
    if not any(name.startswith("command_") for name in record.own_code) and code._commands:
        raise InputError("it was played without the command effects of this content")
    content = code._with_only(record.content) if record.content else None
    given: Any = {
        int(k) if k.isdecimal() and len(k) < 9 else k: v for k, v in record.generals.items()
    }
    game = Game(Options.from_dict(record.options), seed=seed, content=content, generals=given)
    hint = "; its own code may have changed since it was played" if record.own_code else ""
    for number, move in enumerate(record.moves, 1):
        try:
            game.play(move)
        except InputError as error:
            raise type(error)(f"move {number}: {error}{hint}") from None
    if record.checksum not in (None, game._checksum()):
        raise InputError(
            "the moves are legal, but do not give the game in the checksum; "
            f"if you changed them on purpose, delete the checksum{hint}"
        )
    return Replay(record.title, game)
