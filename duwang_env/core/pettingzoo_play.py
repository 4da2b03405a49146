"""Playing one PettingZoo environment."""

from __future__ import annotations

import contextlib
import functools
import math
import re
import uuid
from collections.abc import Mapping
from numbers import Real
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np
from gymnasium import spaces
from pettingzoo.utils import wrappers

from duwang_env.core.adapted import MAX_MOVES, blames_the_game
from duwang_env.core.errors import InputError, shown
from duwang_env.core.objects import GameObject
from duwang_env.core.spec import NO_MOVER

if TYPE_CHECKING:
    from duwang_env.core.pettingzoo_game import PettingZooSpec

_MOST_IDLE = 512
# They only guard against misuse, which cannot happen here, and take half of a simple game's time.
_CHECKING_WRAPPERS = (
    wrappers.OrderEnforcingWrapper,
    wrappers.AssertOutOfBoundsWrapper,
    wrappers.TerminateIllegalWrapper,
)
_FLAGS = frozenset((0, 1))
MASK, _SB3_MASK = "action_mask", "action_masks"
_LIKE_A_MASK = re.compile("masks?|(legal|valid|avail|available)_?(move|action|mask)s?(_mask)?")


@functools.lru_cache(maxsize=4)
def _idle(loading: uuid.UUID) -> list[Any]:
    """Environments that are no longer in use. To make one takes as long as several games."""
    return []


class Environment(GameObject):
    """It is played as PettingZoo's own loop plays it: `last`, then `step`, until nobody is left."""

    def __init__(self, game: PettingZooSpec) -> None:
        self._game, self.name = game, game.name
        self._env: Any = None
        self._seed: int | None = None
        self._actions: list[int] = []
        self._idle: list[Any] | None = None
        self._shown = 0  # how many of the first moves are known to have been no secret
        self._is_maskless = False  # until it is seen to have no mask under any name

    def _fault(self, fault: str) -> InputError:
        return InputError(f"the game {self.name} {fault}")

    def _new_env(self) -> Any:
        game = self._game
        if vars(game).get("follows_seed"):  # so a used one is known to be as good as a new one
            self._idle = _idle(game._loading)
            with contextlib.suppress(IndexError):
                return self._idle.pop()
        env: Any = game._make(**game.rules)
        while type(env) in _CHECKING_WRAPPERS:
            env = env.env
        return env

    def __del__(self) -> None:
        if self._idle is not None and self._env is not None and len(self._idle) < _MOST_IDLE:
            self._idle.append(self._env)

    @blames_the_game
    def reset(self, seed: int) -> None:
        if self._env is None:
            self._env = self._new_env()
        self._env.reset(seed=seed >> 33)  # a C or C++ engine takes a signed 32-bit integer
        self.returns: list[float] = [0.0] * self._game.seats
        self.truncated, self._seed, self._actions, self._shown = False, seed, [], 0
        self.counts: dict[str, float] = {}
        # The sums of `rewards`, and how what `last` gave has compared with them.
        self._listed = dict.fromkeys(self._game.agents, 0.0)
        self._has_paid = self._has_paid_again = False
        self._gives_totals = True
        self._find_mover()

    @blames_the_game
    def play(self, action: int) -> None:
        self._env.step(action + int(self._game.actions[self.mover].start))
        self._actions.append(action)
        self._list_rewards()
        self._find_mover()

    def _list_rewards(self) -> None:
        for agent, reward in self._env.rewards.items():
            if agent in self._listed:
                self._listed[agent] += reward

    def _find_mover(self) -> None:
        env, self.mover = self._env, NO_MOVER
        owed = {} if env.agents else env._cumulative_rewards  # to those whom `last` will not tell
        if not env.agents:
            self._read_counts()
        while env.agents:
            agent = env.agent_selection
            _, reward, terminated, truncated, _ = env.last(observe=False)
            if not (terminated or truncated):
                if len(self._actions) < MAX_MOVES:
                    self.mover = self._pay(agent, reward)
                    return
                self.truncated, owed = True, env._cumulative_rewards
                self._read_counts()
                break
            self._pay(agent, reward)
            self._read_counts()
            self.truncated |= any(env.truncations.values())
            owed = {other: env._cumulative_rewards[other] for other in env.agents if other != agent}
            if not self._retire(agent):
                break
        for agent, reward in owed.items():
            if agent in self._listed:
                self._pay(agent, reward)
        # Without _accumulate_rewards, `last` gives nothing. If _cumulative_rewards is never set
        # back to 0, it gives the running total. Either way `rewards` holds what was meant.
        if not self._has_paid or (self._gives_totals and self._has_paid_again):
            self.returns = list(map(float, self._listed.values()))

    def _read_counts(self) -> None:
        """Each is the game's total so far. A seat's info may be out of date, so the most counts."""
        for info in self._env.infos.values():
            counts = info.get("counts") if isinstance(info, Mapping) else None
            for name, count in counts.items() if isinstance(counts, Mapping) else ():
                if isinstance(count, Real) and math.isfinite(count):
                    self.counts[str(name)] = max(
                        float(count), self.counts.get(str(name), -math.inf)
                    )

    def legal(self) -> list[int]:
        return np.flatnonzero(self.observe()[1]).tolist()

    def showed(self, at: int, most: int | None = None) -> bool:
        """Whether the other seat can tell that move from each other, or from `most` of them."""
        before, made = self._actions[:at], self._actions[at]
        game = _replayed(self._game, 0, before)
        mover, others = game.mover, [action for action in game.legal() if action != made]
        game.play(made)
        if game.mover in (mover, NO_MOVER):
            return game.mover == NO_MOVER
        seat, seen = game.mover, game.look(game.mover).copy()
        for other in others[:most]:
            game.replay(0, [*before, other])
            if game.mover == mover or (
                game.mover == seat and np.array_equal(game.look(seat), seen)
            ):
                return False
        return True

    def replay(self, seed: int, actions: list[int]) -> None:
        self.reset(seed)
        for action in actions:
            self.play(action)

    def resample(self, seed: int) -> Environment:
        """By replay, since PettingZoo's games are copied as they were before their first move."""
        made = len(self._actions)
        if self._game.information_is_guessed and self._shown < made:
            if not all(map(self.showed, range(self._shown, made))):
                raise self._fault("has a secret move, which a search of it would see")
            self._shown = made
        twin = _replayed(self._game, seed, self._actions)
        if twin.mover != self.mover or not np.array_equal(
            twin.look(twin.mover), self.look(self.mover)
        ):
            raise self._fault("was taken to have no chance, but the same moves made another game")
        twin._shown = MAX_MOVES  # its moves to come are the search's own
        return twin

    def __reduce_ex__(self, protocol: SupportsIndex) -> str | tuple[Any, ...]:
        if vars(self._game).get("can_resample"):
            return _replayed, (self._game, self._seed, self._actions), {"_shown": self._shown}
        return Environment, (self._game,), vars(self) | {"_idle": None}

    @blames_the_game
    def view_of(self, seat: int) -> Any:
        seen = self._env.observe(self._game.agents[seat])
        if not isinstance(seen, Mapping):
            return seen
        return {name: part for name, part in seen.items() if name not in (MASK, _SB3_MASK)}

    def _retire(self, agent: Any) -> bool:
        """Take a dead step, and say if it worked. It need not, once everybody is out."""
        env = self._env
        is_over = all(env.terminations[each] or env.truncations[each] for each in env.agents)
        with contextlib.suppress(Exception) if is_over else contextlib.nullcontext():
            env.step(None)
        if agent not in env.agents:
            self._list_rewards()
        elif not is_over:
            raise self._fault(
                f"does not move on from {agent}, who is out of the game; for a player who is "
                "terminated or truncated, step must call _was_dead_step"
            )
        return agent not in env.agents

    def _pay(self, agent: Any, reward: float) -> int:
        if not math.isfinite(reward):
            raise self._fault(f"gave {agent} a reward of {reward}")
        seat = self._game.agents.index(agent)
        if reward:
            self._has_paid = True
            self._has_paid_again |= self.returns[seat] != 0
            self.returns[seat] += float(reward)
        self._gives_totals &= math.isclose(reward, self._listed[agent], abs_tol=1e-6)
        return seat

    @blames_the_game
    def observe(self) -> tuple[Any, Any]:
        game, agent = self._game, self._env.agent_selection
        whole, actions = self._env.observe(agent), int(game.actions[self.mover].n)
        given = self._mask(whole, self._env.infos[agent])
        flags = [1] * actions if given is None else np.asarray(given).ravel().tolist()
        if len(flags) != actions or not _FLAGS.issuperset(flags):
            raise self._fault(
                f"must give {agent} a mask with 0 or 1 for each of {actions} actions, "
                f"not {' '.join(shown(given).split())}"
            )
        if 1 not in flags:
            raise self._fault(f"asks {agent} to move, but allows no action")
        mask = flags + [0] * (len(game.action_names) - actions)
        return self._as_array(whole, self.mover), mask

    def _mask(self, observation: Any, info: Mapping[str, Any]) -> Any:
        holders = (observation, info) if isinstance(observation, Mapping) else (info,)
        for holder in holders:
            for name in (MASK, _SB3_MASK):
                if holder.get(name) is not None:
                    return holder[name]
        if self._is_maskless:
            return None
        for env in (self._env, self._env.unwrapped):
            if hasattr(env, _SB3_MASK) and callable(env.action_masks):
                return env.action_masks()
        for name in (name for holder in holders for name in holder):
            if _LIKE_A_MASK.fullmatch(str(name)):
                raise self._fault(f"has {name!r} but no {MASK!r}, which is where a mask is read")
        self._is_maskless = True
        return None

    @blames_the_game
    def look(self, seat: int) -> np.ndarray:
        seen = self._env.observe(self._game.agents[seat])
        return np.asarray(self._as_array(seen, seat), np.float32)

    def _as_array(self, seen: Any, seat: int) -> np.ndarray:
        game, (space, key) = self._game, self._game.views[seat]
        if key is not None:
            seen = seen[key]
        elif isinstance(seen, Mapping) and not isinstance(space, spaces.Dict):
            # As in PettingZoo's tutorial, the space may leave out the dict that carries the mask.
            rest = [part for name, part in seen.items() if name not in (MASK, _SB3_MASK)]
            if len(rest) != 1:
                raise self._fault(f"observes a dict of {list(seen)}, but its space is {space}")
            seen = rest[0]
        if not game.flattens:
            return np.asarray(seen, np.float32).reshape(game.library_shape)
        self._check_discrete(space, seen)
        flat = np.zeros(game.library_shape, np.float32)
        flat[: spaces.flatdim(space)] = np.asarray(spaces.flatten(space, seen))
        if game.marks_seat:
            flat[seat - game.seats] = 1
        return flat

    def _check_discrete(self, space: spaces.Space[Any], seen: Any) -> None:
        """Flattening would turn a value outside such a space into another that is inside it."""
        inside = True
        if isinstance(space, spaces.Discrete):
            inside = 0 <= int(seen) - int(space.start) < int(space.n)
        elif isinstance(space, spaces.MultiDiscrete):
            inside = space.contains(np.asarray(seen, space.dtype))
        elif isinstance(space, spaces.Dict):
            for key, part in space.items():
                self._check_discrete(part, seen[key])
        elif isinstance(space, spaces.Tuple):
            for part, each in zip(space, seen, strict=True):
                self._check_discrete(part, each)
        if not inside:
            raise self._fault(f"observes {shown(seen)}, which is not in {space}")


def _replayed(spec: PettingZooSpec, seed: int | None, actions: list[int]) -> Environment:
    game = Environment(spec)
    if seed is not None:
        game.replay(seed, actions)
    return game
