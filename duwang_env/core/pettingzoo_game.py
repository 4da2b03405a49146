"""Any turn-based PettingZoo AEC environment with discrete actions, as a game."""

import functools
import json
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from duwang_env.core.errors import InputError
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.spec import NO_MOVER, GameSpec, play_at_random
from duwang_env.core.user_code import describe

MAX_MOVES = 10_000  # a longer game is truncated, so that two stubborn agents cannot hang a match
_SAMPLE_GAMES = 32
_MASK = "action_mask"
F = TypeVar("F", bound=Callable[..., Any])


def _blames_the_game(method: F) -> F:
    """Whatever the environment raises is bad input, and is never an agent's fault."""

    @functools.wraps(method)
    def guarded(self: Any, *arguments: Any) -> Any:
        try:
            return method(self, *arguments)
        except InputError:
            raise
        except (Exception, SystemExit) as error:
            raise InputError(f"the game {self.name} {describe(error)}") from error

    return guarded  # type: ignore[return-value]


def _without_mask(space: Any, observation: Any = None) -> tuple[Any, Any]:
    """The space, and an observation in it, less any action mask."""
    if not isinstance(space, spaces.Dict):
        return space, observation
    rest = {key: part for key, part in space.items() if key != _MASK}
    if len(rest) == 1:
        ((key, part),) = rest.items()
        return part, observation and observation[key]
    return spaces.Dict(rest), observation


class PettingZooSpec(GameSpec):
    """Its rules are the keyword arguments of `make`. Seats follow `possible_agents`."""

    def __init__(self, make: Callable[..., Any], name: str, rules: Mapping[str, Any]) -> None:
        self._make, self.name, self.rules = make, name, dict(rules)
        try:
            self._changes = json.loads(json.dumps(self.rules, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the rules of {name} are stored with its results, and so must be plain data; "
                f"bind other arguments with functools.partial ({error})"
            ) from None
        self._describe()

    @_blames_the_game
    def _describe(self) -> None:
        env = self._make(**self.rules)
        metadata = getattr(env, "metadata", {})
        if isinstance(env, ParallelEnv) or metadata.get("is_parallelizable"):
            self._refuse("its players move at the same time (it is parallel, or parallelizable)")
        if not isinstance(env, AECEnv):
            self._refuse(f"it gives a {type(env).__name__}, not a PettingZoo AEC environment")
        self.agents = list(env.possible_agents)
        self.seats = len(self.agents)
        if self.seats < 2:
            self._refuse("it has fewer than two players")
        self.actions = [env.action_space(agent) for agent in self.agents]
        for space in self.actions:
            if not isinstance(space, spaces.Discrete):
                kind = "continuous" if isinstance(space, spaces.Box) else type(space).__name__
                self._refuse(f"its actions are {kind}, and must be Discrete")
        self.environment = f"pettingzoo:{metadata.get('name') or type(env.unwrapped).__name__}"
        self.action_names = tuple(map(str, range(max(int(each.n) for each in self.actions))))
        self.range_is_stated = "reward_range" in metadata
        if self.range_is_stated:
            low, high = map(float, metadata["reward_range"])
            self.reward_range = low, high
        self.views = [env.observation_space(agent) for agent in self.agents]
        seen = [_without_mask(space)[0] for space in self.views]
        alike = all(type(each) is type(seen[0]) and each.shape == seen[0].shape for each in seen)
        self.flattens = not (alike and isinstance(seen[0], spaces.Box) and seen[0].shape)
        # If the seats observe different things, a last one-hot part tells them apart.
        self.marks_seat = self.flattens and any(each != seen[0] for each in seen)
        size = max(map(spaces.flatdim, seen)) + self.seats * self.marks_seat
        shape = (size,) if self.flattens else seen[0].shape
        self.observation_space = spaces.Box(-np.inf, np.inf, shape, np.float32)

    def _refuse(self, reason: str) -> None:
        raise InputError(f"{self.name} does not fit: {reason}")

    @functools.cached_property
    def reward_range(self) -> tuple[float, float]:  # type: ignore[override]
        """If the game states none, that of some random games, and at least -1 to 1."""
        batch, rows = self.batch(_SAMPLE_GAMES), np.arange(_SAMPLE_GAMES)
        batch.deal(rows, 0)
        play_at_random(batch, rows, np.random.default_rng(0))
        return float(batch.returns(rows).min(initial=-1)), float(batch.returns(rows).max(initial=1))

    def changes(self) -> dict[str, Any]:
        return dict(self._changes)

    def setup(self) -> dict[str, Any]:
        """Two functions may make one class of environment into different games."""
        return super().setup() | {"made_by": self.name.rpartition(":")[2]}

    def restored(self, setup: Mapping[str, Any]) -> Self:
        if (made_by := setup.get("made_by")) != self.setup()["made_by"]:
            raise InputError(f"a resumed run keeps its game, which is {made_by}, not {self.name}")
        return super().restored(setup)

    def with_rules(self, rules: Any) -> Self:
        return type(self)(self._make, self.name, rules)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        return ObjectBatch(self, size, lambda: _Environment(self))


class _Environment(GameObject):
    def __init__(self, game: PettingZooSpec) -> None:
        self._game, self.name = game, game.name
        self._env: Any = None

    @_blames_the_game
    def reset(self, seed: int) -> None:
        if self._env is None:
            self._env = self._game._make(**self._game.rules)
        self._env.reset(seed=seed >> 32)  # NumPy's older generators take 32 bits
        self.returns, self.truncated, self._moves = [0.0] * self._game.seats, False, 0
        self._find_mover()

    def _find_mover(self) -> None:
        env, self.mover = self._env, NO_MOVER
        self.truncated |= any(env.truncations.values())
        while not all(env.terminations[each] or env.truncations[each] for each in env.agents):
            agent = env.agent_selection
            if env.terminations[agent] or env.truncations[agent]:
                env.step(None)
            elif self._moves >= MAX_MOVES:
                self.truncated = True
                return
            else:
                self.mover = self._game.agents.index(agent)
                return

    @_blames_the_game
    def observe(self) -> tuple[Any, Any]:
        game, agent = self._game, self._env.agent_selection
        whole = self._env.observe(agent)
        holder = whole if isinstance(whole, Mapping) and _MASK in whole else self._env.infos[agent]
        mask = np.zeros(len(game.action_names), np.int8)
        mask[: game.actions[self.mover].n] = np.asarray(holder.get(_MASK, 1)) != 0
        if not mask.any():
            raise InputError(f"the game {self.name} asks {agent} to move, but allows no action")
        space, seen = _without_mask(game.views[self.mover], whole)
        if not game.flattens:
            return np.reshape(seen, game.observation_space.shape), mask
        flat = np.zeros(game.observation_space.shape, np.float32)
        flat[: spaces.flatdim(space)] = np.asarray(spaces.flatten(space, seen))
        if game.marks_seat:
            flat[self.mover - game.seats] = 1
        return flat, mask

    @_blames_the_game
    def play(self, action: int) -> None:
        self._env.step(action + int(self._game.actions[self.mover].start))
        self._moves += 1
        rewards = (float(self._env.rewards.get(agent, 0)) for agent in self._game.agents)
        self.returns = [old + new for old, new in zip(self.returns, rewards, strict=True)]
        self._find_mover()
