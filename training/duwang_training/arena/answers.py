"""Asking an agent for moves without trusting it to give any."""

import time
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from duwang_env.core.arrays import checked_actions
from duwang_env.core.driver import AgentDriver
from duwang_env.core.user_code import describe


class Query(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    extras: dict[str, Any]


class Answer(NamedTuple):
    actions: np.ndarray | None
    seconds: float
    fault: str = ""  # it completes "it ..."


def one_by_one(query: Query) -> Iterator[Query]:
    """The same query, one game at a time."""
    for row in range(len(query.masks)):
        one = slice(row, row + 1)
        extras = {name: values[one] for name, values in query.extras.items()}
        yield Query(query.observations[one], query.masks[one], extras)


def answer(agent: Any, query: Query) -> Answer:
    start = time.perf_counter()
    try:
        actions = agent.act(query.observations, query.masks.copy(), **query.extras)
    except (Exception, SystemExit) as error:
        cause: BaseException | None = error
        while isinstance(cause, SystemError):  # Numba wraps a Ctrl-C in these
            cause = cause.__cause__
        if isinstance(cause, KeyboardInterrupt):
            raise cause from None
        return Answer(None, time.perf_counter() - start, describe(error))
    seconds = time.perf_counter() - start
    try:
        return Answer(checked_actions(actions, len(query.masks)), seconds)
    except Exception as error:
        return Answer(None, seconds, f"gave no move: {error}")


def warm_up(driver: AgentDriver) -> None:
    """Load a trusted agent's compiled code before any clock runs. Others may keep state."""
    if driver.traits.trusted:
        batch, row = driver.game.batch(1, history=driver.wants_events), np.zeros(1, np.int64)
        batch.deal(row, 0)
        if batch.movers(row)[0] >= 0:
            driver.reset(0)
            driver.act(batch, row, row)
