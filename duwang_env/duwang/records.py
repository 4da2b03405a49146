"""Replaying a record, and checking it on the way."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Annotated, Any

import msgspec

from duwang_env.core.errors import InputError, naming, whole_number
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.core.records import Stop
from duwang_env.duwang.game import Game
from duwang_env.duwang.game_batch import RECORD_FORMAT
from duwang_env.duwang.narration import Narrator
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.views import Viewer

NAMED_RECORD_FORMAT = "duwang-record/2"  # adds `players` and `stopped`
_Name = Annotated[str, msgspec.Meta(min_length=1)]


class _Checkpoint(msgspec.Struct, forbid_unknown_fields=True):
    after_moves: int
    hp: tuple[int, int] | None = None
    hand_sizes: tuple[int, int] | None = None
    pile: int | None = None


class _Record(msgspec.Struct, forbid_unknown_fields=True):
    format: str
    draws: list[str]
    moves: list[str]
    title: str | None = None
    rules: dict[str, Any] | None = None
    position: dict[str, Any] | None = None
    checkpoints: list[_Checkpoint] | None = None


class _NamedRecord(_Record, kw_only=True):
    players: tuple[_Name, _Name]
    stopped: Stop | None = None


@dataclass(frozen=True)
class Replay:
    """A record that replayed exactly. `game` stands after its last move.

    Attributes:
        title: The record's title, if it has one.
        game: The `Game`.
        checkpoints: How many of the record's checkpoints were checked.
        players: The two players' names, if the record has them.
        stopped: The `player` who resigned or forfeited and the `reason`, if one did. That is not
            a move, so `game` is then unfinished.

    Example:
        >>> replay(Game(seed=1).record()).to_dict()["table"]["hp"]
        (20, 20)
    """

    title: str | None
    game: Game
    checkpoints: int
    players: tuple[str, str] | None = None
    stopped: Stop | None = None

    def narration(self, viewer: Viewer = "referee", lang: str = "en") -> str:
        """The game told turn by turn, in "en" or "zh"."""
        return "\n".join(Narrator(self.players, lang).whole_game(self.game, viewer, self.stopped))

    def to_dict(self, viewer: Viewer = "referee") -> dict[str, Any]:
        """The events and the final table as JSON-ready data."""
        named = {"players": self.players, "stopped": msgspec.to_builtins(self.stopped)}
        return {
            "format": "duwang-replay/1",
            "title": self.title,
            **{key: value for key, value in named.items() if value},
            "rules": self.game.rules.to_dict(),
            "checkpoints": self.checkpoints,
            "events": [event._asdict() for event in self.game.events(viewer)],
            "table": asdict(self.game.view(viewer)),
        }


def replay(record: PathLike | Mapping[str, Any]) -> Replay:
    """Replay a record, and check its checkpoints.

    Args:
        record: A file, or parsed data such as `Game.record` gives.

    Returns:
        The `Replay`.

    Raises:
        InputError: With the first move or checkpoint that is wrong.

    Example:
        >>> game = Game(seed=1)
        >>> replay(game.record()).game.legal == game.legal
        True
    """
    if isinstance(record, Mapping):
        return _replay(record)
    data = read_mapping(record)
    with naming(record):
        return _replay(data)


def with_players(
    record: Mapping[str, Any], players: Sequence[str], stopped: Stop | None
) -> dict[str, Any]:
    """What `Game.record` gave, with who played and who gave up."""
    stop = {"stopped": msgspec.to_builtins(stopped)} if stopped else {}
    return {**record, "format": NAMED_RECORD_FORMAT, "players": list(players), **stop}


def _parsed(data: Mapping[str, Any]) -> _Record:
    if data.get("format") == NAMED_RECORD_FORMAT:
        return convert(data, _NamedRecord, "record")
    check_format(data.get("format"), RECORD_FORMAT)
    if newer := sorted({"players", "stopped"} & set(data)):
        raise InputError(f"a record with {newer[0]} needs the format {NAMED_RECORD_FORMAT!r}")
    return convert(data, _Record, "record")


def _replay(data: Mapping[str, Any]) -> Replay:
    record = _parsed(data)
    due = defaultdict(list)
    for checkpoint in record.checkpoints or ():
        if not 0 <= checkpoint.after_moves <= len(record.moves):
            raise InputError(
                f"a checkpoint is after {checkpoint.after_moves} moves, "
                f"but the record has {len(record.moves)}"
            )
        due[checkpoint.after_moves].append(checkpoint)

    game = Game(Rules.from_dict(record.rules or {}), position=record.position, draws=record.draws)
    drawn = 0
    for made, move in enumerate([None, *record.moves]):
        with naming(f"move {made}" if made else "the start"):
            if move is not None:
                game.play(action_id(move))
            drawn += game._latest_draws()
            if drawn > len(record.draws):
                raise InputError(f"a card is drawn, but draws lists only {len(record.draws)}")
            for checkpoint in due[made]:
                _verify(checkpoint, game)
    if drawn < len(record.draws):
        raise InputError(f"draws lists {len(record.draws)} cards, but the moves draw only {drawn}")
    checked = len(record.checkpoints or ())
    if not isinstance(record, _NamedRecord):
        return Replay(record.title, game, checked)
    if record.stopped:
        whole_number("stopped.player", record.stopped.player, 0, 1)
    if record.stopped and game.outcome:
        raise InputError("the record says that a player stopped, but its moves finish the game")
    return Replay(record.title, game, checked, record.players, record.stopped)


def _verify(checkpoint: _Checkpoint, game: Game) -> None:
    view = game.view("spectator")
    for name in ("hp", "hand_sizes", "pile"):
        stated, found = getattr(checkpoint, name), getattr(view, name)
        if stated is not None and stated != found:
            raise InputError(f"the checkpoint says {name} is {stated}, but it is {found}")
