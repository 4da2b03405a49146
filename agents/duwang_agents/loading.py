"""Finding an agent by name, path or import."""

import functools
import importlib
import inspect
import os
import re
from collections.abc import Callable
from typing import Any

import numpy as np

from duwang_agents.heuristic import HeuristicAgent
from duwang_agents.network import checkpoints
from duwang_agents.network.agent import NetworkAgent
from duwang_agents.sampling import RandomAgent
from duwang_env import InputError
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.seating import Agent
from duwang_env.errors import unknown, whole_number
from duwang_env.files import PathLike

_BUILT_IN: dict[str, Callable[[], Agent]] = {
    "random": lambda: RandomAgent(None),
    "heuristic": HeuristicAgent,
}


class _OneAtATime:
    def __init__(self, choose: Callable[[np.ndarray, np.ndarray], int]) -> None:
        self._choose = choose

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return np.array(list(map(self._choose, observations, action_masks)))


def load(name: PathLike, *, seed: int | None = None) -> Any:
    """An agent from a built-in name, a checkpoint's file or folder, or "module:callable".

    The callable is an agent, something that makes one when called with no arguments, or a
    function of one observation and one mask. Importing it runs its module.
    """
    if not isinstance(name, str | os.PathLike):
        raise InputError(f"an agent's name must be text or a path, not {name!r}")
    if seed is not None:
        whole_number("seed", seed, 0)
    agent = _find(name)
    if seed is not None and hasattr(agent, "reset"):
        agent.reset(Rules(), seed)
    return agent


def _find(name: PathLike) -> Any:
    if isinstance(name, str) and name in _BUILT_IN:
        return _BUILT_IN[name]()
    if isinstance(name, str) and not os.path.exists(name):
        if re.fullmatch(r"[\w.]+:[\w.]+", name):
            return _imported(name)
        if re.fullmatch(r"[\w+-]*", name):
            raise unknown("agent", name, _BUILT_IN)
    return NetworkAgent(checkpoints.read(name).weights)


def _imported(name: str) -> Any:
    module, attribute = name.split(":")
    try:
        found: Any = functools.reduce(
            getattr, attribute.split("."), importlib.import_module(module)
        )
    except Exception as error:
        raise InputError(f"cannot import {name}: {type(error).__name__}: {error}") from error
    if hasattr(found, "act") and not inspect.isclass(found):
        return found
    if _accepts(found, 0):
        found = found()
        if hasattr(found, "act"):
            return found
    if _accepts(found, 2) and not inspect.isclass(found):
        return _OneAtATime(found)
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
