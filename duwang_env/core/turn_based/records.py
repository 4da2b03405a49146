"""Replaying a record. It is plain data, and the caller gives the class: none is imported."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Annotated, Any

import msgspec

from duwang_env.core.errors import IllegalMoveError, InputError, naming, shown, whole_number
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.turn_based.game import TurnBasedGame
from duwang_env.core.turn_based.referee import RECORD_FORMAT, MisdrawnError, UndrawnError

if TYPE_CHECKING:
    from duwang_env.core.turn_based.spec import TurnBasedSpec


class _TurnBasedRecord(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    game: str
    rules: dict[str, Any]
    moves: list[str]
    draws: list[Annotated[int, msgspec.Meta(ge=0)]]
    rewards: list[float] | None = None  # None if it stops before the end
    title: str = ""


def replay(
    make: Callable[[dict[str, Any]], TurnBasedSpec],
    game_class: type[TurnBasedGame],
    source: Mapping[str, Any] | PathLike,
    moves: int | None,
) -> TurnBasedGame:
    is_file = isinstance(source, str | os.PathLike)
    data = read_mapping(source) if isinstance(source, str | os.PathLike) else source
    with naming(source) if is_file else contextlib.nullcontext():
        record = read(game_class, data)
        whole = checked(spec := make(record.rules), record)
    if moves is None:
        return whole
    moves = whole_number("moves", moves, 0, len(record.moves))
    return spec.make().follow(record.moves[:moves], record.draws).game


def read(game_class: Callable[..., TurnBasedGame], data: object) -> _TurnBasedRecord:
    if not isinstance(data, Mapping):
        raise InputError(f"a record is a dict or a file, not {shown(data)}")
    check_format(data.get("format"), RECORD_FORMAT)
    record = convert(data, _TurnBasedRecord, "record")
    if record.game != game_class.__name__:
        raise InputError(f"the record is of {shown(record.game)}, not {game_class.__name__}")
    return record


def checked(spec: TurnBasedSpec, record: _TurnBasedRecord) -> TurnBasedGame:
    """The game at the record's end."""
    try:
        return _played(spec, record)
    except UndrawnError:
        raise InputError("the record has fewer draws than the game makes") from None
    except InputError as error:
        if isinstance(error.__cause__, MisdrawnError):
            raise InputError(f"a draw does not fit: {error.__cause__}") from None
        raise


def _played(spec: TurnBasedSpec, record: _TurnBasedRecord) -> TurnBasedGame:
    referee = spec.make().follow((), record.draws)
    for number, move in enumerate(record.moves, 1):
        legal = [] if referee.mover == NO_MOVER else referee.legal()
        if move not in legal:
            instead = f"the legal moves were {', '.join(legal)}" if legal else "the game was over"
            raise IllegalMoveError(f"move {number} is {shown(move)}, but {instead}")
        referee.take(move)
    if referee.drawn < len(record.draws):
        raise InputError("the record has more draws than the game makes")
    if (rewards := referee.record()["rewards"]) != record.rewards:
        raise InputError(f"the record's rewards are {record.rewards}, but the game gives {rewards}")
    return referee.game
