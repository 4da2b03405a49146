"""Kingdom War behind the game interface, and as a Gymnasium environment for one seat."""

import copy
import dataclasses
import os
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box

from duwang_env.core.driver import AgentLike
from duwang_env.core.errors import InputError, naming
from duwang_env.core.files import PathLike, check_format, read_mapping
from duwang_env.core.objects import GameObject, ObjectBatch
from duwang_env.core.one_seat import OneSeatEnv
from duwang_env.core.spec import NO_MOVER, SCRIPT, GameSpec
from duwang_env.kingdom_war import faults
from duwang_env.kingdom_war.aec import KingdomWarEnv
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.table import Event, Table
from duwang_env.kingdom_war.fields import MOST
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.game_setup import checked_content, checked_setup
from duwang_env.kingdom_war.options import (
    ENVIRONMENT,
    FORMAT,
    Options,
    OptionsLike,
    checked_options,
)
from duwang_env.kingdom_war.views import View


class KingdomWarSpec(GameSpec):
    name, environment = "kingdom-war", ENVIRONMENT
    has_records = can_resample = True
    block_deals = job_deals = 10
    rules: Options

    def __init__(self, options: object = None, content: Content | None = None) -> None:
        self.rules = checked_options(options)
        self.content, self.seats = checked_content(content), self.rules.seats
        self.seconds_a_game = 0.02 * self.seats
        layout = layout_of(self.content)
        self.action_names = layout.actions
        self.observation_space = Box(0, MOST, (layout.size,), np.float32)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rules, self.content)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        return ObjectBatch(self, size, lambda: KingdomWarObject(self))

    def batch_of(self, game: Game) -> ObjectBatch:
        held = KingdomWarObject(self)
        held.hold(game)
        batch = ObjectBatch(self, 1, lambda: held)
        batch._movers[0] = held.mover
        return batch

    def aec_env(self, render_mode: str | None, illegal: str) -> KingdomWarEnv:
        return KingdomWarEnv(self.rules, self.content, render_mode, "spectator", illegal)

    def with_rules(self, rules: object) -> Self:
        game = type(self)(rules, self.content)
        checked_setup(game.rules, game.content)
        return game

    def with_content(self, content: Any) -> Self:
        if isinstance(content, str | os.PathLike | list | tuple):
            content = Content.load(content)
        elif isinstance(content, Mapping):  # as `setup` stores it
            content = Content.standard()._with_only(content)
        return type(self)(self.rules, content)

    def changes(self) -> dict[str, Any]:
        return self.rules.changes()

    def read_rules(self, path: PathLike) -> dict[str, Any]:
        """With any `seats` that it gives, since a control that gives none takes the game's."""
        fields = read_mapping(path)
        with naming(path):
            check_format(fields.pop("format", FORMAT), FORMAT)
            options = Options.from_dict(fields)
        return options.changes() | ({"seats": options.seats} if "seats" in fields else {})

    def setup(self) -> dict[str, Any]:
        content = None if self.content is Content.standard() else self.content.to_dict()
        setup: dict[str, Any] = {"rules": dataclasses.asdict(self.rules), "content": content}
        if not self.content._is_data:
            setup["made_by"] = module.name if (module := self.content._module) else SCRIPT
        return setup

    def restored(self, setup: Mapping[str, Any]) -> Self:
        if setup.get("content") != self.setup()["content"]:
            raise InputError("a resumed run must be given the content that it began with")
        return self.with_rules(setup.get("rules") or setup.get("options", {}))  # 0.1.0's name

    def fingerprint(self) -> str | None:
        return f"{self.environment} {self.setup()}" if self.content._is_data else None

    @property
    def portable(self) -> bool:
        return bool(self.content._module) or self.content._is_data

    @property
    def layout(self) -> str:
        digest = self.content._layout_digest
        standard = digest == Content.standard()._layout_digest
        return ENVIRONMENT if standard else f"{ENVIRONMENT} with content {digest}"

    def wins(self, returns: np.ndarray) -> np.ndarray:
        """A seat wins with its faction, alive or dead."""
        return returns > 0

    def rated(self, returns: np.ndarray) -> np.ndarray:
        """A draw counts as a loss, so that stalling is not rated above playing to win."""
        return np.where(self.wins(returns), 1.0, -1.0)

    def __eq__(self, other: object) -> bool:
        same_code = isinstance(other, KingdomWarSpec) and self.content._has_code_of(other.content)
        return same_code and super().__eq__(other)

    __hash__ = GameSpec.__hash__


class KingdomWarObject(GameObject):
    def __init__(self, spec: KingdomWarSpec) -> None:
        self._spec = spec

    def reset(self, seed: int) -> None:
        with faults.reporting():
            self.hold(Game(self._spec.rules, seed=seed, content=self._spec.content))

    def hold(self, game: Game) -> None:
        self.game, self.returns, self.truncated = game, (0,) * self._spec.seats, False
        self._find_mover()

    @property
    def table(self) -> Table:
        """The whole state, hidden cards too, for training's shaping. No agent is given it."""
        return self.game._table

    def _find_mover(self) -> None:
        player = self.game.player
        self.mover = NO_MOVER if player is None else player
        if outcome := self.game.outcome:
            self.returns, self.truncated = outcome.rewards, outcome.reason == "turn_limit"

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        try:
            seen = self.game.observe(self.mover)
        except Exception as error:
            raise faults.reported(error) from error.__cause__
        return seen["observation"], seen["action_mask"]

    def look(self, seat: int) -> np.ndarray:
        return self.game.observe(seat)["observation"]

    def play(self, action: int) -> None:
        try:
            self.game.play(action)
        except Exception as error:
            raise faults.reported(error) from error.__cause__
        self._find_mover()

    def resample(self, seed: int) -> Self:
        world = copy.copy(self)
        world.game = self.game.resample(self.mover, seed)
        return world

    def events(self, since: int) -> list[Event]:
        return self.game.events(self.mover, since)

    def view(self) -> View:
        with faults.reporting():
            return self.game.view(self.mover)

    def record(self) -> dict[str, Any]:
        return self.game.record()


class KingdomWarSeatEnv(OneSeatEnv):
    """It has the arguments and attributes of the AEC environment."""

    def __init__(
        self,
        *,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        options: OptionsLike = None,
        content: Content | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
        **changes: Any,
    ) -> None:
        self.options, self.content = checked_setup(checked_options(options, **changes), content)
        self.observation_slices = dict(layout_of(self.content).slices)
        game = KingdomWarSpec(self.options, self.content)
        super().__init__(game, opponent, seat, render_mode, illegal)
