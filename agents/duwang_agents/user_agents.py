"""An agent from a user's own code, named as module:callable."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from duwang_env import InputError
from duwang_env.core.driver import Agent
from duwang_env.core.user_code import imported


class FunctionAgent:
    """A function of one observation and one mask."""

    def __init__(self, choose: Callable[[np.ndarray, np.ndarray], int]) -> None:
        self.choose = choose

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return np.array(list(map(self.choose, observations, action_masks)))


def imported_agent(name: str) -> Agent:
    found = imported(name)
    if hasattr(found, "act") and not inspect.isclass(found):
        return found
    takes_a_move = _accepts(found, 2) and not inspect.isclass(found)
    if _accepts(found, 0):
        try:
            made = found()
        except (Exception, SystemExit) as error:
            if takes_a_move and isinstance(error, TypeError):  # behind a decorator's *args
                return FunctionAgent(found)
            raise InputError(f"cannot make {name}: {type(error).__name__}: {error}") from error
        if hasattr(made, "act"):
            return made
        found, takes_a_move = made, _accepts(made, 2)
    if takes_a_move:
        return FunctionAgent(found)
    raise InputError(
        f"{name} must be an agent (an object with act), make one when called with no arguments, "
        "or be a function of (observation, action_mask)"
    )


def _accepts(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True
