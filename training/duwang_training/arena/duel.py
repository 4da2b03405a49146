"""Two agents on mirrored deals, a block of games at a time."""

from collections.abc import Callable, Iterator, Sequence
from typing import Protocol

import numpy as np

from duwang_agents import Agent
from duwang_env import InputError
from duwang_env.duwang.engine.state import NOBODY
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Seated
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


def play_blocks(
    agents: Sequence[Agent],
    rules: Rules,
    seed: int,
    deals: int,
    watcher: Watcher | None = None,
    block: int = BLOCK,
) -> Iterator[np.ndarray]:
    """Yield the first agent's scores (1, ½ or 0) by deal and by its seat. Every game is ended."""
    sides = [Seated(agent) for agent in agents]
    for index, side in enumerate(sides):
        side.reset(rules, derive(seed, "side", index))
    for first in range(0, deals, block):
        game_ids = np.arange(2 * first, 2 * min(first + block, deals))
        logged = watcher is not None or any(side.wants_events for side in sides)
        tables = Tables(len(game_ids), rules, logged=logged)
        tables.seed(seed, game_ids // 2)
        _play_out(tables, sides, game_ids, watcher)
        winners = tables.states["winner"]
        yield np.where(winners == NOBODY, 0.5, winners == game_ids % 2).reshape(-1, 2)


def scores(
    agents: Sequence[Agent],
    rules: Rules,
    seed: int,
    deals: int,
    watcher: Watcher | None = None,
    advance: Callable[[int], None] = lambda deals: None,
) -> np.ndarray:
    blocks = []
    for block in play_blocks(agents, rules, seed, deals, watcher):
        blocks.append(block.astype(np.float32))
        advance(len(block))
    return np.concatenate(blocks)


def _play_out(
    tables: Tables, sides: Sequence[Seated], game_ids: np.ndarray, watcher: Watcher | None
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
                try:
                    moves = side.act(*tables.observe(asked), game_ids[asked], movers[theirs])
                    actions[theirs] = tables.check(asked, moves)
                except InputError as error:
                    raise type(error)(f"the {('first', 'second')[index]} agent: {error}") from error
        before = tables.states[rows] if watcher else None
        tables.play(rows, actions)
        _announce(tables, rows, sides, game_ids)
        if watcher and before is not None:
            watcher.moved(tables, rows, before, actions)
    for side in sides:
        side.forget(game_ids)


def _announce(
    tables: Tables, rows: np.ndarray, sides: Sequence[Seated], game_ids: np.ndarray
) -> None:
    for side in sides:
        if side.wants_events:
            events, event_rows = tables.events(rows)
            side.hear(events, game_ids[event_rows])
