"""What an agent must offer, and the one place that asks an agent for its moves."""

import copy
import hashlib
import importlib
import inspect
import os
from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from duwang_env.core.arrays import checked_actions, describe_illegal, illegal_rows
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.spec import GameBatch, GameSpec

_OUR_PACKAGES = ("duwang_env", "duwang_agents", "duwang_training")


class Agent(Protocol):
    """Anything with `act(observations, action_masks)`, which gives one action for each row.

    Rows are different games. If `act` also has the parameters `game_ids` or `events`, it is given
    them. If the agent has `reset(rules, seed)`, that is called before it plays.

    Example:
        >>> class FirstLegal:
        ...     def act(self, observations, action_masks):
        ...         return action_masks.argmax(axis=1)
    """

    def act(self, *arrays: Any, **extras: Any) -> np.ndarray: ...


class Model(Protocol):
    """A Stable-Baselines3 model."""

    policy: Any
    predict: Callable[..., Any]


AgentLike = Agent | Model | str | os.PathLike[str]


def is_model(agent: object) -> bool:
    return hasattr(agent, "get_vec_normalize_env") and not (
        hasattr(agent, "act") or inspect.isclass(agent)
    )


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


class AgentDriver:
    """An agent in some games. A move that is not legal raises, and is not played."""

    def __init__(self, agent: Any, game: GameSpec, name: str | None = None) -> None:
        self.game, self.name = game, name or type(agent).__name__
        if isinstance(agent, str | os.PathLike) or is_model(agent):
            # The one use of the agents package from here; it imports this one, so not statically.
            agent = importlib.import_module("duwang_agents").load(agent, game=game)
        self.agent = agent
        if inspect.isclass(agent) or not callable(getattr(agent, "act", None)):
            raise InputError(
                f"an agent is an object with act(observations, action_masks), not {agent!r}"
            )
        made_for = getattr(agent, "_game", None)
        if isinstance(made_for, GameSpec) and made_for.layout != game.layout:
            raise InputError(
                f"{self.name} was loaded for {made_for.layout}, not {game.layout}; "
                "give duwang_agents.load the same game and content"
            )
        parameters = inspect.signature(agent.act).parameters
        self.wants_ids, self.wants_events = "game_ids" in parameters, "events" in parameters
        self.wants_views = getattr(agent, "_wants_views", False)  # only a program does
        # Our own agents are known to keep no memory, and to look at nothing but their rows.
        ours = type(agent).__module__.partition(".")[0] in _OUR_PACKAGES
        self.built_in = ours and not getattr(agent, "_runs_user_code", False)
        self._heard: dict[int, tuple[int, int]] = {}  # by seat: a game's id, and its events told
        self._copies: list[Any] = []

    def reset(self, seed: int) -> None:
        self._heard.clear()
        if not self.built_in:  # 31 bits suit every library, and the hash cannot be undone
            seed = int.from_bytes(hashlib.sha256(str(seed).encode()).digest()[:4]) >> 1
        self._reset(seed)

    def _reset(self, seed: int) -> None:
        if hasattr(self.agent, "reset"):
            self.agent.reset(self.game.rules, seed)

    def twin(self) -> Self:
        """A driver of a copy of the agent, which shares no memory with this one."""
        twin = copy.copy(self)
        twin._heard, twin._copies = {}, []
        twin._detach()
        return twin

    @property
    def identity(self) -> int:
        """The same for drivers whose agents are one object, and so share its memory."""
        return id(self.agent)

    def _detach(self) -> None:
        refusal = (
            f"{self.name} cannot be copied, so one object would see the cards of several seats; "
            "name its class as module:Class, or in a match or a tournament give trust"
        )
        try:
            twin = copy.deepcopy(self.agent)
        except Exception as error:
            raise InputError(f"{refusal} ({error})") from error
        if twin is self.agent:
            raise InputError(f"{refusal} (its copy is itself)")
        self.agent = twin

    def copy(self, number: int) -> Self:
        """The same twin for the same number, so that each seat of a game can have its own."""
        while len(self._copies) < number:
            self._copies.append(self.twin())
        return self._copies[number - 1] if number else self

    def act(self, batch: GameBatch, rows: np.ndarray, game_ids: np.ndarray) -> np.ndarray:
        """The mover's action in each row. An id names one seat of one game."""
        extras = self._extras(game_ids, lambda: batch.events(rows))
        if self.wants_views:
            extras |= {"seats": batch.movers(rows).tolist(), "views": lambda: batch.views(rows)}
        return self._ask(*batch.observe(rows), extras)

    def choose(self, game: Any, game_id: int) -> int:
        """The mover's action in one `Game` of Duwang's or Kingdom War's kind."""

        def events() -> list[list[Any]]:
            known, told = self._heard.get(game.player, (game_id, 0))
            since = told if known == game_id else 0
            new = game.events(game.player, since)
            self._heard[game.player] = game_id, since + len(new)
            return [new]

        observations, masks = (array[None] for array in game.observe(game.player).values())
        extras = self._extras(np.array([game_id]), events)
        if self.wants_views:
            extras |= {"seats": [game.player], "views": lambda: [game.view(game.player)]}
        return int(self._ask(observations, masks, extras)[0])

    def _extras(self, game_ids: np.ndarray, events: Callable[[], Any]) -> dict[str, Any]:
        extras = {"game_ids": game_ids.copy()} if self.wants_ids else {}
        return extras | ({"events": events()} if self.wants_events else {})

    def _ask(self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]) -> Any:
        answer = self.agent.act(observations, masks.copy(), **extras)
        try:
            actions = checked_actions(answer, len(masks))
        except InputError as error:
            raise InputError(f"{self.name}.act: {error}") from None
        for row in illegal_rows(actions, masks):
            fault = describe_illegal(actions[row], masks[row], self.game.action_names)
            raise IllegalMoveError(f"{self.name}.act: its move is not legal: it {fault}")
        return actions


def driver_of(agent: Any, game: GameSpec) -> AgentDriver:
    return agent if isinstance(agent, AgentDriver) else AgentDriver(agent, game)
