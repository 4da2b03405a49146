"""Counting what happens in games, and turning the counts into estimates."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from duwang_training.stats.intervals import Estimate, mean, rate

Block = dict[str, np.ndarray]  # by name, with a row for each game
# These have one row, and a column for each move: the decisions at which it was legal, those at
# which it was one of several, how often it was chosen there, and how often random play would be.
MOVE_COUNTS = "moves legal", "moves offered", "moves chosen", "moves by luck"


@dataclass(frozen=True)
class Example:
    record: dict[str, Any]
    size: int  # of several of one kind, the largest is kept


class Tally:
    """Watches one block of games as the referee, and adds to `counts[name][row]`."""

    any_order = True  # it does not mind the order in which different games move

    def __init__(self, games: int) -> None:
        self.counts: Block = defaultdict(lambda: np.zeros(games, np.float32))
        self.counts["games"] += 1

    def begin(self, batch: Any) -> None:
        """The games have been dealt."""

    def moved(self, batch: Any, rows: np.ndarray, before: Any, actions: np.ndarray) -> None:
        """`before` is the rows' `snapshot` from when `actions` were chosen."""
        self.counts["decisions"][rows] += 1

    def end(self) -> None:
        """The games are over."""

    def examples(self, seed: int) -> dict[str, Example]:
        """Typical and extreme games, by kind. Each row was dealt by `seed` and its number."""
        return {}


def block_of(games: Sequence[Mapping[str, int]]) -> Block:
    """From each game's own counts."""
    names = dict.fromkeys(name for each in games for name in each)
    block = {name: np.array([each.get(name, 0) for each in games], np.int32) for name in names}
    return block | {"games": np.ones(len(games), np.int16)}


def compact(block: Block) -> Block:
    """Most counts fit a byte, which matters over millions of games."""
    return {
        name: each.astype(np.min_scalar_type(-1 - int(np.abs(each).max())))
        if (each % 1 == 0).all()
        else each
        for name, each in block.items()
    }


class Counts:
    """The blocks of a match, joined. `counts[name]` has a row for each game."""

    def __init__(self, blocks: Iterable[Block] = ()) -> None:
        self.blocks = list(blocks)

    def __len__(self) -> int:
        return sum(len(each["games"]) for each in self.blocks)

    def __getitem__(self, name: str) -> np.ndarray:
        parts = [each[name] if name in each else 0 * each["games"] for each in self.blocks]
        joined = np.concatenate(parts)
        return joined.astype(np.int64) if joined.dtype.kind == "i" else joined

    def names(self, prefix: str) -> list[str]:
        return sorted({name for each in self.blocks for name in each if name.startswith(prefix)})

    def moves(self) -> dict[str, int]:
        """The totals of the `MOVE_COUNTS`, each under its name and the move's number."""
        return {
            f"{name} {move}": round(total)
            for name in MOVE_COUNTS
            if (rows := [each[name] for each in self.blocks if name in each])
            for move, total in enumerate(np.concatenate(rows).sum(axis=0).tolist())
            if total
        }

    def per_game(self, name: str, each: float = 1) -> Estimate:
        """`each` is about what one occurrence adds to the count."""
        if not (counted := self[name]).any():
            # Never seen is not impossible: this is Poisson's bound for a count of zero.
            return Estimate(0.0, 0.0, each * -math.log(0.025) / len(self))
        found = mean(counted, self["games"])
        return Estimate(found.value, max(found.low, min(counted.min(), 0)), found.high)


def share(successes: np.ndarray, trials: np.ndarray) -> Estimate | None:
    """None if the thing that it is a share of never happened."""
    return rate(successes, trials) if trials.any() else None


def average(totals: np.ndarray, counts: np.ndarray, least: float = 0.0) -> Estimate | None:
    """Of something that is never below `least`. None if there was nothing to average."""
    if not counts.any():
        return None
    found = mean(totals, counts)
    return Estimate(found.value, max(found.low, least), found.high)
