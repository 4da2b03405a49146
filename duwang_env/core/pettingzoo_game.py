"""Any PettingZoo AEC environment with discrete actions, as a game."""

import functools
import inspect
import json
import math
import random
import uuid
from collections.abc import Callable, Mapping
from typing import Any, Self

from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv

from duwang_env.core.adapted import AdaptedSpec, blames_the_game, checked_mechanics, checked_words
from duwang_env.core.errors import InputError, naming
from duwang_env.core.pettingzoo_play import MASK, Environment
from duwang_env.core.spec import NO_MOVER

_TESTED_GAMES, _TESTED_MOVES = 4, 3  # for secrets: random games, and the other moves to try


def _without_mask(space: spaces.Space[Any]) -> tuple[spaces.Space[Any], str | None]:
    """The space less any action mask, and the key of its entry if only one is left."""
    if not isinstance(space, spaces.Dict):
        return space, None
    rest = {key: part for key, part in space.items() if key != MASK}
    if len(rest) == 1:
        ((key, part),) = rest.items()
        return part, key
    return spaces.Dict(rest), None


class PettingZooSpec(AdaptedSpec):
    """Its rules are the keyword arguments of `make`. Seats follow `possible_agents`."""

    observes_from_own_side = information_is_guessed = True
    most_block_deals = 128  # each game of a block is an environment, which is slow to make

    def __init__(self, make: Callable[..., Any], name: str, rules: Mapping[str, Any]) -> None:
        super().__init__(name)
        self._make, self.rules = make, dict(rules)
        self._loading = uuid.uuid4()  # by the next, the same function may make another game
        try:
            self._changes = json.loads(json.dumps(self.rules, allow_nan=False))
        except (TypeError, ValueError) as error:
            raise InputError(
                f"the rules of {name} are stored with its results, and so must be plain data; "
                f"bind other arguments with functools.partial ({error})"
            ) from None
        self._describe()

    @blames_the_game
    def _describe(self) -> None:
        env = self._make(**self.rules)
        if isinstance(env, ParallelEnv):
            raise self.refuse(
                "its players move at the same time; wrap it in pettingzoo.utils.parallel_to_aec"
            )
        if not isinstance(env, AECEnv):
            raise self.refuse(f"it gives a {type(env).__name__}, not a PettingZoo AEC environment")
        self.agents = list(env.possible_agents)
        self.actions: list[Any] = [env.action_space(agent) for agent in self.agents]
        for space in self.actions:
            if not isinstance(space, spaces.Discrete):
                kind = "continuous" if isinstance(space, spaces.Box) else type(space).__name__
                raise self.refuse(f"its actions are {kind}, and must be Discrete")
        self.views = [_without_mask(env.observation_space(agent)) for agent in self.agents]
        seen = [space for space, _ in self.views]
        boxes = {each.shape if isinstance(each, spaces.Box) else () for each in seen}
        self.flattens = len(boxes) != 1 or () in boxes
        # If the seats observe different things, a last one-hot part tells them apart.
        self.marks_seat = self.flattens and any(each != seen[0] for each in seen)
        size = max(map(spaces.flatdim, seen), default=0) + (len(seen) if self.marks_seat else 0)
        actions = max((int(each.n) for each in self.actions), default=0)
        self._set_sizes(len(self.agents), actions, (size,) if self.flattens else boxes.pop())
        metadata = getattr(env, "metadata", {})
        self.environment = f"pettingzoo:{metadata.get('name') or type(env.unwrapped).__name__}"
        low, high = map(float, metadata.get("reward_range", (-math.inf, math.inf)))
        self.range_is_stated = math.isfinite(high - low)
        if self.range_is_stated:
            self.reward_range = low, high
        if "cooperative" in metadata and self.seats > 1:
            self.cooperative = bool(metadata["cooperative"])
        if "perfect_information" in metadata:
            self.perfect_information = bool(metadata["perfect_information"])
            self.information_is_guessed = False
        self.description = str(metadata.get("description", ""))
        with naming(f"the metadata of {self.name}"):
            self._name_moves(metadata)

    def _name_moves(self, metadata: Mapping[str, Any]) -> None:
        each = {}
        if "action_names" in metadata:
            names = checked_words("action_names", metadata["action_names"])
            if len(names) != len(self.action_names):
                raise InputError(
                    f"{len(names)} action_names are for {len(self.action_names)} actions"
                )
            self.action_names, each = names, {name: (at,) for at, name in enumerate(names)}
        self.mechanics = each | checked_mechanics(metadata.get("mechanics", {}), self.action_names)

    @functools.cached_property
    def perfect_information(self) -> bool:  # type: ignore[override]
        """Without chance, it is enough that two seats take turns, and can tell each other's moves
        apart. That is tested here in random games, and again in each game that is resampled."""
        if self.seats != 2 or self.has_chance:
            return False
        game, chooser = self.make(), random.Random(0)
        for _ in range(_TESTED_GAMES):
            game.reset(0)
            while (mover := game.mover) != NO_MOVER:
                game.play(chooser.choice(game.legal()))
                if game.mover == mover or game.truncated:
                    return False
            # Secret bids often come first or last.
            moves = range(len(game._actions))
            if not all(game.showed(at, _TESTED_MOVES) for at in (*moves[:2], *moves[-3:])):
                return False
        return True

    @functools.cached_property
    def can_resample(self) -> bool:  # type: ignore[override]
        """A copy of a game with chance would hold its generator, and so the dice to come."""
        return self.perfect_information and not self.has_chance

    @functools.cached_property
    def follows_seed(self) -> bool:  # type: ignore[override]
        return not self.has_chance or self._replays(dealt_from=0)

    @property
    def has_records(self) -> bool:  # type: ignore[override]
        return self.follows_seed

    @property
    def library_space(self) -> spaces.Space[Any]:
        return super().library_space if self.marks_seat else self.views[0][0]

    def changes(self) -> dict[str, Any]:
        return dict(self._changes)

    def all_rules(self) -> dict[str, Any]:
        parameters = inspect.signature(self._make).parameters.values()
        defaults = {
            each.name: each.default for each in parameters if each.default is not each.empty
        }
        return json.loads(json.dumps(defaults, default=repr, skipkeys=True)) | self._changes

    def setup(self) -> dict[str, Any]:
        """Two functions may make one class of environment into different games."""
        return super().setup() | {"made_by": self._made_by()}

    def _made_by(self) -> str:
        return self.name.rpartition(":")[2]

    def restored(self, setup: Mapping[str, Any]) -> Self:
        if (made_by := setup.get("made_by")) != self._made_by():
            raise InputError(f"a resumed run keeps its game, which is {made_by}, not {self.name}")
        return super().restored(setup)

    def with_rules(self, rules: Any) -> Self:
        return type(self)(self._make, self.name, rules)

    def make(self) -> Environment:
        return Environment(self)
