"""Asking an agent for moves without trusting it to give any."""

import time
from collections.abc import Iterator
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


def failure(fault: str, seconds: float) -> Moves:
    """That of a whole call, which is put down to its first game."""
    return Moves(np.array([FORFEIT]), {0: fault}, seconds)


def one_by_one(query: Query) -> Iterator[Query]:
    """The same query, one game at a time."""
    for row in range(len(query.masks)):
        one = slice(row, row + 1)
        extras = {name: values[one] for name, values in query.extras.items()}
        yield Query(query.observations[one], query.masks[one], extras)


def answer(agent: Agent, query: Query) -> Moves:
    start = time.perf_counter()
    try:
        actions = agent.act(query.observations, query.masks.copy(), **query.extras)
    except (Exception, SystemExit) as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):  # Numba wraps a Ctrl-C in these
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        return failure(describe(error), time.perf_counter() - start)
    seconds = time.perf_counter() - start
    try:
        return Moves(checked_actions(actions, len(query.masks)), {}, seconds)
    except Exception as error:
        return failure(f"gave no move: {error}", seconds)


def warm_up(driver: AgentDriver) -> None:
    """Load compiled code before any clock runs. Only for a trusted agent, since it sees a deal."""
    batch, row = driver.game.batch(1, history=driver.wants_events), np.zeros(1, np.int64)
    batch.deal(row, 0)
    if batch.movers(row)[0] >= 0:
        driver.reset(0)
        driver.act(batch, row, row)
