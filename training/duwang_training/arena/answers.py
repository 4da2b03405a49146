"""Asking an agent for moves without trusting it to give any."""

import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.program_agent import Moves
from duwang_env.core.arrays import checked_actions
from duwang_env.core.driver import Agent, AgentDriver
from duwang_env.core.spec import FORFEIT
from duwang_env.core.user_code import describe


class Query(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    extras: dict[str, Any]

    def part(self, rows: slice) -> "Query":
        extras = {name: values[rows] for name, values in self.extras.items()}
        return Query(self.observations[rows], self.masks[rows], extras)


def failure(fault: str, seconds: float) -> Moves:
    """That of a whole call, which is put down to its first game."""
    return Moves(np.array([FORFEIT]), {0: fault}, seconds)


def one_by_one(query: Query) -> Iterator[Query]:
    """The same query, one game at a time."""
    return (query.part(slice(row, row + 1)) for row in range(len(query.masks)))


def _raised(error: BaseException) -> str:
    cause: BaseException | None = error
    while isinstance(cause, SystemError):  # Numba wraps a Ctrl-C in these
        cause = cause.__cause__
    if isinstance(cause, KeyboardInterrupt):
        raise cause from None
    return describe(error)


def answer(agent: Agent, query: Query) -> Moves:
    start = time.perf_counter()
    try:
        actions = agent.act(query.observations, query.masks.copy(), **query.extras)
    except (Exception, SystemExit) as error:
        return failure(_raised(error), time.perf_counter() - start)
    seconds = time.perf_counter() - start
    try:
        return Moves(checked_actions(actions, len(query.masks)), {}, seconds)
    except Exception as error:
        return failure(f"gave no move: {error}", seconds)


def answer_each(choose: Callable[[np.ndarray, np.ndarray], Any], query: Query) -> Moves:
    """Ask a function about each game, once. A fault costs only its own."""
    actions, faults, start = np.zeros(len(query.masks), np.int64), {}, time.perf_counter()
    for row, mask in enumerate(query.masks.copy()):
        try:
            move = choose(query.observations[row], mask)
        except (Exception, SystemExit) as error:
            faults[row] = _raised(error)
            continue
        try:
            actions[row] = move if type(move) in (int, np.int64) else checked_actions([move], 1)[0]
        except Exception as error:
            faults[row] = f"gave no move: {error}"
    return Moves(actions, faults, time.perf_counter() - start)


def warm_up(driver: AgentDriver) -> None:
    """Load compiled code before any clock runs. Only for a trusted agent, since it sees a deal."""
    batch, row = driver.game.batch(1, history=driver.wants_events), np.zeros(1, np.int64)
    batch.deal(row, 0)
    if batch.movers(row)[0] >= 0:
        driver.reset(0)
        driver.act(batch, row, row)
