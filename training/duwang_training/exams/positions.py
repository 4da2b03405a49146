"""A set of positions with their values, its file, and the way back to them."""

import hashlib
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Annotated, Any

import msgspec
import numpy as np

from duwang_agents.players import check_layout
from duwang_env import InputError
from duwang_env.core.errors import naming
from duwang_env.core.files import PathLike, check_format, convert, read_mapping
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec

FORMAT = "duwang-position-set/1"
MAX_POSITIONS = 10_000
_Number = Annotated[int, msgspec.Meta(ge=0, lt=2**31)]
_Chance = Annotated[float, msgspec.Meta(ge=-1000, le=1000)]  # a game's range may be a guess
BeforeMove = Callable[[GameBatch, np.ndarray, np.ndarray], None]  # is given rows and actions


@dataclass(frozen=True)
class Position:
    """Values are the mover's, from 0 at the bottom of the range of rewards to 1 at the top."""

    deal: _Number
    moves: Annotated[list[_Number], msgspec.Meta(max_length=100_000)]  # since the deal
    weight: Annotated[float, msgspec.Meta(gt=0, le=1e6)] = 1.0  # the decisions that it stands for
    values: list[_Chance] = field(default_factory=list)  # of the legal actions, in rising order
    best: _Chance = 0.0  # the best move's, without the bias of picking the largest


@dataclass(frozen=True, kw_only=True)
class Method:
    """How a set was made."""

    name: str | None = None  # of a standard set, with its version
    examiner: str | None = None  # None if the values are exact
    playouts: int | None = None
    horizon: int | None = None


@dataclass(frozen=True, kw_only=True)
class PositionSet:
    environment: str
    rules: dict[str, Any]
    seed: Annotated[int, msgspec.Meta(ge=0)]
    method: Method
    observed: str  # a digest of what the movers see
    positions: Annotated[list[Position], msgspec.Meta(min_length=1, max_length=MAX_POSITIONS)]

    def to_json(self) -> str:
        fields = {"format": FORMAT} | msgspec.to_builtins(self, enc_hook=str)
        return json.dumps(fields, separators=(",", ":")).replace('{"deal"', '\n{"deal"') + "\n"

    def digest(self) -> str:
        return hashlib.sha256(self.to_json().encode()).hexdigest()[:16]


def reached(
    game: GameSpec,
    seed: int,
    positions: Sequence[Position],
    *,
    history: bool = False,
    before_move: BeforeMove | None = None,
) -> GameBatch:
    """A batch with a row for each position."""
    batch, rows = game.batch(len(positions), history=history), np.arange(len(positions))
    batch.deal(rows, seed, np.array([each.deal for each in positions]))
    lengths = np.array([len(each.moves) for each in positions])
    moves = np.array([move for each in positions for move in each.moves], np.int64)
    starts = lengths.cumsum() - lengths
    for step in range(lengths.max()):
        rows = rows[lengths[rows] > step]
        if before_move:
            before_move(batch, rows, moves[starts[rows] + step])
        batch.play(rows, moves[starts[rows] + step])
    return batch


def _digest_of(observations: np.ndarray, masks: np.ndarray) -> str:
    return hashlib.sha256(observations.astype("<f4").tobytes() + masks.tobytes()).hexdigest()[:16]


def set_of(game: GameSpec, seed: int, method: Method, positions: list[Position]) -> PositionSet:
    shown = reached(game, seed, positions).observe(np.arange(len(positions)))
    return PositionSet(
        environment=game.layout,
        rules=game.changes(),
        seed=seed,
        method=method,
        observed=_digest_of(*shown),
        positions=positions,
    )


def read_set(path: PathLike, game: GameSpec, *, own_rules: bool) -> tuple[PositionSet, GameSpec]:
    """A stored set, if its moves still lead to the positions that were valued. With it comes the
    game, which with `own_rules` takes the set's."""
    data = read_mapping(path)
    with naming(path):
        check_format(data.get("format"), FORMAT)
        stored = convert(data, PositionSet, "position set")
        check_layout(stored.environment, game, "made for")
        game = game.with_rules(stored.rules) if own_rules else game
        if game.with_rules(stored.rules) != game:
            raise InputError("it was made under other rules; leave the rules out, or make a set")
        batch = reached(game, stored.seed, stored.positions, before_move=_check_legal)
        observations, masks = _shown(batch, np.arange(len(stored.positions)))
        valued = [len(each.values) for each in stored.positions]
        if _digest_of(observations, masks) != stored.observed or valued != masks.sum(1).tolist():
            raise _changed()
    return stored, game


def _changed() -> InputError:
    return InputError("its moves do not lead to its positions, so it or the game has been changed")


def _shown(batch: GameBatch, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if (batch.movers(rows) == NO_MOVER).any():
        raise _changed()
    return batch.observe(rows)


def _check_legal(batch: GameBatch, rows: np.ndarray, actions: np.ndarray) -> None:
    masks = _shown(batch, rows)[1]
    if actions.max() >= masks.shape[1] or not masks[np.arange(len(rows)), actions].all():
        raise _changed()
