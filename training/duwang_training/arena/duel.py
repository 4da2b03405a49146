"""Two agents on mirrored deals, a block of games at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from duwang_agents import Agent
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Seated, seated
from duwang_env.duwang.tables import Tables
from duwang_env.seeds import derive

BLOCK = 1024  # deals; it bounds memory


class Watcher(Protocol):
    """Sees a block's games as the referee. Rows 2i and 2i + 1 are one deal."""

    def begin(self, tables: Tables) -> None: ...

    def moved(
        self, tables: Tables, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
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
    for index, side in enumerate(sides):
        # An agent that cannot tell games apart needs new luck for each block.
        side.reset(rules, derive(seed, "side", index, 0 if side.wants_ids else deals.start))
    game_ids = np.arange(2 * deals.start, 2 * deals.stop)
    logged = watcher is not None or any(side.wants_events for side in sides)
    tables = Tables(len(game_ids), rules, logged=logged)
    tables.seed(seed, game_ids // 2)
    _play_out(tables, sides, game_ids, watcher, advance)
    winners = tables.states["winner"]
    return np.where(winners == NOBODY, 0.5, winners == game_ids % 2).reshape(-1, 2)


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
    tables: Tables,
    sides: Sequence[Seated],
    game_ids: np.ndarray,
    watcher: Watcher | None,
    advance: Callable[[float], None],
) -> None:
    rows = tables.rows
    tables.start(rows)
    _announce(tables, rows, sides, game_ids)
    if watcher:
        watcher.begin(tables)
    while len(rows := rows[~tables.over[rows]]):
        movers = tables.states["mover"][rows]
        actions = np.empty(len(rows), np.int64)
        for index, side in enumerate(sides):
            theirs = movers == (game_ids[rows] + index) % 2
            if len(asked := rows[theirs]):
                moves = side.act(*tables.observe(asked), game_ids[asked], movers[theirs])
                actions[theirs] = tables.check(asked, moves, forfeits=side.forfeits)
        before = tables.states[rows] if watcher else None
        tables.play(rows, actions, forfeits=True)
        _announce(tables, rows, sides, game_ids)
        if watcher and before is not None:
            watcher.moved(tables, rows, before, actions)
        advance(np.count_nonzero(tables.over[rows]) / 2)


def _announce(
    tables: Tables, rows: np.ndarray, sides: Sequence[Seated], game_ids: np.ndarray
) -> None:
    for side in sides:
        if side.wants_events:
            events, event_rows = tables.events(rows)
            side.hear(events, game_ids[event_rows])
