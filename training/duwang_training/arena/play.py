"""Two agents on mirrored deals, a block of games at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from duwang_agents import Agent
from duwang_env.core.seeds import derive
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Seated, seated

BLOCK = 2048  # deals; it bounds memory


class Watcher(Protocol):
    """Sees a block's games as the referee. Rows 2i and 2i + 1 are one deal."""

    def begin(self, batch: DuwangBatch) -> None: ...

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        """`before` holds the rows' states as they were when `actions` were chosen."""


def blocks(deals: int, size: int = BLOCK) -> Iterator[range]:
    return (range(first, min(first + size, deals)) for first in range(0, deals, size))


def play_block(
    agents: Sequence[Agent],
    rules: Rules,
    seed: int,
    deals: range,
    watcher: Watcher | None = None,
    advance: Callable[[float], None] = lambda deals: None,
) -> np.ndarray:
    """The first agent's scores (1, ½ or 0) by deal and by its seat. Every game is ended."""
    sides = [seated(agent) for agent in agents]
    numbers = np.arange(2 * deals.start, 2 * deals.stop)
    logged = watcher is not None or any(side.wants_events for side in sides)
    batch = DuwangBatch(len(numbers), rules, logged=logged)
    batch.seed(seed, numbers // 2)
    batch.start(batch.rows)
    if watcher:
        watcher.begin(batch)
    # One leg after the other, with a reset between: each shows an agent the other's hidden cards.
    for leg in (0, 1):
        for index, side in enumerate(sides):
            # An agent that cannot tell games apart needs new luck for each leg.
            side.reset(
                rules, derive(seed, "side", index, 0 if side.wants_ids else int(numbers[leg]))
            )
        for ended in _play_out(batch, batch.rows[leg::2], sides, numbers, watcher):
            advance(ended / 2)
    winners = batch.states["winner"]
    return np.where(winners == NOBODY, 0.5, winners == numbers % 2).reshape(-1, 2)


def scores(
    agents: Sequence[Agent],
    rules: Rules,
    seed: int,
    deals: int,
    watcher: Watcher | None = None,
    advance: Callable[[float], None] = lambda deals: None,
) -> np.ndarray:
    played = [play_block(agents, rules, seed, block, watcher, advance) for block in blocks(deals)]
    return np.concatenate(played)


def _play_out(
    batch: DuwangBatch,
    rows: np.ndarray,
    sides: Sequence[Seated],
    numbers: np.ndarray,
    watcher: Watcher | None,
) -> Iterator[int]:
    """Finish the games in `rows`, and after each round of moves yield how many it ended."""
    game_ids = [2 * numbers, 2 * numbers + 1]  # apart, as one object may have both seats
    while len(rows):
        movers = batch.states["mover"][rows]
        actions = np.empty(len(rows), np.int64)
        for index, (side, ids) in enumerate(zip(sides, game_ids, strict=True)):
            if side.wants_events:
                events, event_rows = batch.events(rows)
                side.hear(events, ids[event_rows])
            theirs = movers == (numbers[rows] + index) % 2
            if len(asked := rows[theirs]):
                moves = side.act(*batch.observe(asked), ids[asked], movers[theirs])
                actions[theirs] = batch.check(asked, moves, forfeits=side.forfeits)
        before = batch.states[rows] if watcher else None
        batch.play(rows, actions, forfeits=True)
        if watcher and before is not None:
            watcher.moved(batch, rows, before, actions)
        over = batch.over[rows]
        rows = rows[~over]
        yield int(over.sum())
