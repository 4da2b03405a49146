"""Asking an agent for moves without trusting it to give any."""

import time
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from duwang_agents.duwang.heuristic import HeuristicAgent
from duwang_agents.sampling import SeededAgent
from duwang_env.duwang.game import Game
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.spaces import checked_actions


class Question(NamedTuple):
    observations: np.ndarray
    masks: np.ndarray
    extras: dict[str, Any]


class Answer(NamedTuple):
    actions: np.ndarray | None
    seconds: float
    fault: str = ""  # it completes "it ..."


def questions(question: Question) -> Iterator[Question]:
    """The same question, one game at a time."""
    for row in range(len(question.masks)):
        one = slice(row, row + 1)
        extras = {name: values[one] for name, values in question.extras.items()}
        yield Question(question.observations[one], question.masks[one], extras)


def describe(error: BaseException) -> str:
    place = traceback.extract_tb(error.__traceback__)[-1]
    message = f"{type(error).__name__}: {error}"[:300].replace("\n", " ")
    return f"raised {message} ({Path(place.filename).name}, line {place.lineno})"


def answer(agent: Any, question: Question) -> Answer:
    start = time.perf_counter()
    try:
        actions = agent.act(question.observations, question.masks, **question.extras)
    except (Exception, SystemExit) as error:
        return Answer(None, time.perf_counter() - start, describe(error))
    seconds = time.perf_counter() - start
    try:
        return Answer(checked_actions(actions, len(question.masks)), seconds)
    except Exception as error:
        return Answer(None, seconds, f"gave no move: {error}")


def warm_up(agent: object) -> None:
    """Load our own agents' compiled code before any clock runs. Others may keep state."""
    if isinstance(agent, SeededAgent | HeuristicAgent):
        agent.reset(Rules(), 0)
        agent.act(*(array[None] for array in Game(seed=0).observe(0).values()))
