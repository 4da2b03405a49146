"""What an agent must offer, and the one place that asks an agent for its moves."""

import inspect
from collections import defaultdict
from typing import Any, Protocol

import numpy as np

from duwang_env.core.errors import InputError
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.spaces import checked_actions
from duwang_env.duwang.views import readable_events


class Agent(Protocol):
    """`act(observations, action_masks)` is all that an agent needs; docs/agents.md has more."""

    def act(self, *arrays: Any, **extras: Any) -> np.ndarray: ...


class _RandomOpponent:
    def __init__(self) -> None:
        self._random = np.random.default_rng()

    def reset(self, rules: Rules, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return ((1 + self._random.random(action_masks.shape)) * action_masks).argmax(axis=1)


class Seated:
    """An agent in some games. It is given game ids and events only if `act` names them."""

    forfeits = False  # whether an illegal move from here loses the game, rather than raising

    def __init__(self, agent: Agent | None) -> None:
        self.agent: Any = _RandomOpponent() if agent is None else agent
        if inspect.isclass(agent) or not callable(getattr(self.agent, "act", None)):
            hint = f"; duwang_agents.load({agent!r}) makes one" if isinstance(agent, str) else ""
            raise InputError(
                f"an agent is an object with act(observations, action_masks), not {agent!r}{hint}"
            )
        asked_for = inspect.signature(self.agent.act).parameters
        self.wants_ids = "game_ids" in asked_for
        self.wants_events = "events" in asked_for
        self._unheard: dict[int, list[np.ndarray]] = defaultdict(list)

    def reset(self, rules: Rules, seed: int) -> None:
        self._unheard.clear()
        if hasattr(self.agent, "reset"):
            self.agent.reset(rules, seed)

    def hear(self, events: np.ndarray, game_ids: np.ndarray) -> None:
        """Keep the referee's events, each with its game, until the agent next moves there."""
        games, starts, sizes = np.unique(game_ids, return_index=True, return_counts=True)
        for game, start, size in zip(games.tolist(), starts, sizes, strict=True):
            self._unheard[game].append(events[start : start + size])

    def forget(self, game_ids: np.ndarray) -> None:
        if self._unheard:
            for game in game_ids.tolist():
                self._unheard.pop(game, None)

    def act(
        self, observations: np.ndarray, masks: np.ndarray, game_ids: np.ndarray, seats: np.ndarray
    ) -> np.ndarray:
        extras: dict[str, Any] = {}
        if self.wants_ids:
            extras["game_ids"] = game_ids.copy()
        if self.wants_events:
            extras["events"] = [
                [
                    event
                    for part in self._unheard.pop(game, ())
                    for event in readable_events(seat, part)
                ]
                for game, seat in zip(game_ids.tolist(), seats.tolist(), strict=True)
            ]
        return self._ask(observations, masks, extras)

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        actions = self.agent.act(observations, masks, **extras)
        try:
            return checked_actions(actions, len(masks))
        except InputError as error:
            raise InputError(f"{type(self.agent).__name__}.act: {error}") from None


def seated(agent: Agent | None) -> Seated:
    return agent if isinstance(agent, Seated) else Seated(agent)
