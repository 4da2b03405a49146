"""Asking agents for their moves in many games at once."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from duwang_env.errors import InputError
from duwang_env.kingdom_war.game import Game


class RandomAgent:
    """Every legal action is equally likely."""

    def __init__(self) -> None:
        self._random = np.random.default_rng()

    def reset(self, options: object, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        counts = np.cumsum(np.asarray(action_masks) != 0, axis=1)
        return (counts > self._random.random((len(counts), 1)) * counts[:, -1:]).argmax(axis=1)


def checked_agent(agent: Any) -> Any:
    if agent is None:
        return RandomAgent()
    if inspect.isclass(agent) or not callable(getattr(agent, "act", None)):
        raise InputError(
            f"an agent is an object with act(observations, action_masks), not {agent!r}; "
            'duwang_agents.load(name, game="kingdom-war") makes one'
        )
    return agent


def reset(agent: Any, options: object, seed: int) -> None:
    if hasattr(agent, "reset"):
        agent.reset(options, seed)


def observed(games: Sequence[Game]) -> tuple[np.ndarray, np.ndarray]:
    """For whoever is asked in each game."""
    seen = [game.observe(game.player or 0) for game in games]
    observations, masks = (np.array([each[name] for each in seen]) for name in seen[0])
    return observations, masks


def let_move(agent: Any, games: Sequence[Game]) -> None:
    """One move in each game."""
    if not games:
        return
    actions = np.asarray(agent.act(*observed(games)))
    try:
        if actions.shape != (len(games),) or actions.dtype.kind not in "iu":
            raise InputError(f"it must give {len(games)} whole numbers, not {actions!r}")
        for game, action in zip(games, actions.tolist(), strict=True):
            game.play(action)
    except InputError as error:
        raise type(error)(f"{type(agent).__name__}.act: {error}") from None
