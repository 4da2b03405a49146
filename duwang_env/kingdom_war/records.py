"""Replaying a record, and checking it on the way."""

from collections.abc import Mapping
from typing import Any

import msgspec

from duwang_env.errors import InputError
from duwang_env.files import PathLike, check_format, convert, read_mapping
from duwang_env.kingdom_war.content import Content, checked_content
from duwang_env.kingdom_war.game import RECORD_FORMAT, Game
from duwang_env.kingdom_war.options import Options


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    seed: int | str  # written as text, since some JSON tools round large numbers
    moves: list[str]
    options: dict[str, Any] = {}
    content: dict[str, Any] | None = None
    checksum: str | None = None
    title: str | None = None


def replay(record: PathLike | Mapping[str, Any], content: Content | None = None) -> Game:
    """The game after a record's last move. `content` supplies any skills or cards of your own."""
    if isinstance(record, Mapping):
        return _replay(record, checked_content(content))
    data = read_mapping(record)
    try:
        return _replay(data, checked_content(content))
    except InputError as error:
        raise type(error)(f"{record}: {error}") from None


def _replay(data: Mapping[str, Any], code: Content) -> Game:
    check_format(data.get("format"), RECORD_FORMAT)
    record = convert(data, _Record, "record")
    written = str(record.seed).strip()
    seed: Any = int(written) if written.isdecimal() and len(written) < 1000 else record.seed
    content = code.with_only(record.content) if record.content else None
    game = Game(Options.from_dict(record.options), seed=seed, content=content)
    for number, move in enumerate(record.moves, 1):
        try:
            game.play(move)
        except InputError as error:
            raise type(error)(f"move {number}: {error}") from None
    if record.checksum not in (None, game._checksum()):
        raise InputError(
            "the moves are legal, but do not give the game in the checksum; "
            "if you changed them on purpose, delete the checksum"
        )
    return game
