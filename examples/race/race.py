"""Race, a game in a package of its own, with its own agent, network and counters.

pip install examples/race
duwang balance --game race --set length=12
"""

import random
from collections.abc import Callable, Mapping
from typing import Any, Self

import numpy as np
from gymnasium.spaces import Box

from duwang_agents import Agent, Architecture, Players
from duwang_env import NO_MOVER, GameObject, GameSpec, InputError, ObjectBatch, Plugin
from duwang_training import Lab, Mechanic

WALK, LEAP = 0, 1
DEFAULTS = {"length": 20}


class Race(GameObject):
    """Walk 2 squares, or leap by a die. A leap of 1 is a fall, back to the start."""

    def __init__(self, length: int) -> None:
        self.length = length

    def reset(self, seed: int) -> None:
        self.dice = random.Random(seed)
        self.squares, self.mover, self.returns, self.fell = [0, 0], 0, [0, 0], False

    def observe(self) -> tuple[list[int], list[int]]:
        seats = self.mover, 1 - self.mover
        return [self.length - self.squares[seat] for seat in seats], [1, 1]

    def play(self, action: int) -> None:
        step = self.dice.randint(1, 6) if action == LEAP else 2
        self.fell = step == 1
        self.squares[self.mover] = 0 if self.fell else self.squares[self.mover] + step
        if self.squares[self.mover] < self.length:
            self.mover = 1 - self.mover
        else:
            self.returns = [1 if seat == self.mover else -1 for seat in (0, 1)]
            self.mover = NO_MOVER


class RaceSpec(GameSpec):
    name, environment, seats = "race", "race_v0", 2
    action_names = ("walk", "leap")
    observation_space = Box(0, 100, (2,), np.float32)  # the squares left: mine, then yours
    perfect_information = True  # the die is thrown in the open
    portable = True  # it is installed, so workers can import it
    has_records = True  # of the seed and the moves

    def __init__(self, changes: Mapping[str, Any] | None = None) -> None:
        self.rules = DEFAULTS | dict(changes or {})
        if self.rules.keys() != DEFAULTS.keys() or self.rules["length"] not in range(1, 101):
            raise InputError(f"race takes a length from 1 to 100, not {changes}")

    def with_rules(self, rules: Mapping[str, Any]) -> Self:
        return type(self)(rules)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> ObjectBatch:
        return ObjectBatch(self, size, lambda: Race(self.rules["length"]))


class Careful:
    """It leaps only when it is behind."""

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        behind = observations[:, 0] > observations[:, 1]
        return np.where(behind & (action_masks[:, LEAP] == 1), LEAP, WALK)


class RaceNetwork(Architecture):
    """The usual layers, on each distance as a share of the track, and on the lead."""

    def __init__(self, game: GameSpec) -> None:
        super().__init__(game)
        self.inputs = 3

    def features(self, observations: np.ndarray) -> np.ndarray:
        with_lead = np.array([[1, 0, -1], [0, 1, 1]], np.float32)
        return observations @ with_lead / self.game.rules["length"]


class RacePlayers(Players):
    baseline = "careful"
    architecture_class = RaceNetwork

    def built_in(self) -> dict[str, Callable[[], Agent]]:
        return super().built_in() | {"careful": Careful}


class RaceLab(Lab[RaceSpec]):
    counters = ("fall",)
    mechanics = {"leaps": Mechanic([LEAP])}  # noqa: RUF012

    def count(
        self, batch: Any, rows: np.ndarray, before: None, actions: np.ndarray
    ) -> dict[str, list[bool]]:
        return {"fall": [batch.objects[row].fell for row in rows]}


class RacePlugin(Plugin[RaceSpec]):
    spec = RaceSpec

    def players(self) -> Players:
        return RacePlayers(self.game)

    def lab(self) -> RaceLab:
        return RaceLab(self.game)
