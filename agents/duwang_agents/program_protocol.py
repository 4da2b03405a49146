"""The messages between us and a program that plays. docs/other-languages.md describes them."""

import codecs
import dataclasses
from collections import OrderedDict
from collections.abc import Sequence
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec

from duwang_agents.processes import NoAnswerError
from duwang_env.core.errors import shown
from duwang_env.core.spec import GameSpec

PROTOCOL = "duwang-program/1"
MAX_BATCH = 4096
_MOST_KEPT_BYTES = 128 * 2**20  # of events; a block of a match needs less
_ENTRY_BYTES = 300  # about what a game takes besides

Field = Literal["view", "events", "observation"]
T = TypeVar("T")


class Greeting(msgspec.Struct):
    protocol: str
    batch: Annotated[int, msgspec.Meta(ge=1, le=MAX_BATCH)] = 1
    fields: tuple[Field, ...] = get_args(Field)


class Reply(msgspec.Struct):
    request: int
    moves: list[str | int]


_encode = msgspec.json.Encoder(enc_hook=lambda array: array.tolist()).encode


def line(kind: str, **fields: object) -> bytes:
    return _encode({"type": kind, **fields}) + b"\n"


def hello(game: GameSpec) -> bytes:
    return line(
        "hello",
        protocol=PROTOCOL,
        game=game.name,
        environment=game.layout,
        seats=game.seats,
        actions=game.action_names,
        observation_shape=game.observation_space.shape,
    )


def parsed(answer: bytes, shape: type[T]) -> T:
    try:
        return msgspec.json.decode(answer.removeprefix(codecs.BOM_UTF8), type=shape)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        text, why = answer.decode(errors="replace").rstrip(), str(error).replace("`$.", "`")
        raise NoAnswerError(f"wrote a malformed line, {shown(text)} ({why[:200]})") from None


def plain(view: object) -> object:
    """A view in which a named tuple has become a mapping, since JSON would lose its names."""
    if not dataclasses.is_dataclass(view):
        return view
    fields = ((field.name, getattr(view, field.name)) for field in dataclasses.fields(view))
    return {name: each._asdict() if hasattr(each, "_asdict") else each for name, each in fields}


class GameHistories:
    """Each game's events, so that a restarted program can be told all that it had been told."""

    def __init__(self) -> None:
        self._games: OrderedDict[int, bytearray] = OrderedDict()  # as JSON, each after a comma
        self._told: dict[int, int] = {}  # bytes, by game
        self._size = 0

    def add(self, game: int, events: Sequence[Any]) -> None:
        news = b"," + _encode([each._asdict() for each in events])[1:-1] if events else b""
        self._size += len(news) + (0 if game in self._games else _ENTRY_BYTES)
        self._games.setdefault(game, bytearray()).extend(news)
        self._games.move_to_end(game)

    def untold(self, game: int) -> msgspec.Raw:
        events = self._games[game]
        told, self._told[game] = self._told.get(game, 0), len(events)
        return msgspec.Raw(b"[%b]" % bytes(events[told + 1 :]))

    def tell_again(self) -> None:
        self._told.clear()

    def trim(self) -> None:
        """Forget the stalest games. Nothing says when one ends, and training never resets."""
        while self._size > _MOST_KEPT_BYTES:
            game, events = self._games.popitem(last=False)
            self._told.pop(game, None)
            self._size -= len(events) + _ENTRY_BYTES
