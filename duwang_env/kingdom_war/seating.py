"""Asking agents for their moves in many games at once."""

import inspect
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options


class RandomAgent:
    """Every legal action is equally likely."""

    def __init__(self) -> None:
        self._random = np.random.default_rng()

    def reset(self, options: object, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def probabilities(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        legal = np.asarray(action_masks) != 0
        return legal / legal.sum(axis=1, keepdims=True)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        counts = np.cumsum(np.asarray(action_masks) != 0, axis=1)
        return (counts > self._random.random((len(counts), 1)) * counts[:, -1:]).argmax(axis=1)


def observed(games: Sequence[Game]) -> tuple[np.ndarray, np.ndarray]:
    """For whoever is asked in each game."""
    seen = [game.observe(game.player or 0) for game in games]
    observations, masks = (np.array([each[name] for each in seen]) for name in seen[0])
    return observations, masks


class Seated:
    """An agent in any seats of any games. It is given ids and events only if `act` names them."""

    def __init__(self, agent: Any, content: Content, name: str | None = None) -> None:
        self.agent = RandomAgent() if agent is None else agent
        self.name = name or type(self.agent).__name__
        if inspect.isclass(agent) or not callable(getattr(self.agent, "act", None)):
            raise InputError(
                f"an agent is an object with act(observations, action_masks), not {agent!r}; "
                'duwang_agents.load(name, game="kingdom-war") makes one'
            )
        made_for = getattr(agent, "_content", None)
        if isinstance(made_for, Content) and made_for._layout_digest != content._layout_digest:
            raise InputError(
                f"{self.name} was loaded for other generals or cards than this game's; "
                'pass the same content to duwang_agents.load(name, game="kingdom-war", content=)'
            )
        self._wants = {"game_ids", "events"} & inspect.signature(self.agent.act).parameters.keys()
        # An id names one seat of one game, so that an agent's memory cannot mix two seats' secrets.
        self._ids: dict[tuple[Game, int], int] = {}
        self._heard: Counter[tuple[Game, int]] = Counter()

    def reset(self, options: Options, seed: int) -> None:
        self._ids.clear()
        self._heard.clear()
        if hasattr(self.agent, "reset"):
            self.agent.reset(options, seed)

    def _extras(self, games: Sequence[Game]) -> dict[str, Any]:
        places = [(game, game.player or 0) for game in games]
        extras: dict[str, Any] = {}
        if "game_ids" in self._wants:
            ids = [self._ids.setdefault(place, len(self._ids)) for place in places]
            extras["game_ids"] = np.array(ids, np.int64)
        if "events" in self._wants:
            extras["events"] = [game.events(seat, self._heard[game, seat]) for game, seat in places]
            self._heard.update(dict(zip(places, map(len, extras["events"]), strict=True)))
        return extras

    def move(self, games: Sequence[Game]) -> None:
        """One move in each game."""
        actions = np.asarray(self.agent.act(*observed(games), **self._extras(games)))
        try:
            if actions.shape != (len(games),) or actions.dtype.kind not in "iu":
                raise InputError(f"it must give {len(games)} whole numbers, not {actions!r}")
            for game, action in zip(games, actions.tolist(), strict=True):
                game.play(action)
        except InputError as error:
            raise type(error)(f"{self.name}.act: {error}") from None
