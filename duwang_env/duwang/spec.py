"""Duwang behind the game interface."""

from typing import Any, Self

from duwang_env.core.errors import notice
from duwang_env.core.files import PathLike
from duwang_env.core.spec import GameSpec
from duwang_env.duwang.aec import ENVIRONMENT, OBSERVATION_SPACE, DuwangEnv
from duwang_env.duwang.game import Game
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.rules import Rules, checked_rules


class DuwangSpec(GameSpec):
    name = "duwang"
    environment, seats, action_names = ENVIRONMENT, 2, ACTION_NAMES
    observation_space = OBSERVATION_SPACE
    has_records = can_resample = compiled = True
    observations_recur = False
    block_deals, job_deals, seconds_a_game = 2048, 250, 0.0015
    rules: Rules

    def __init__(self, rules: object = None) -> None:
        self.rules = checked_rules(rules)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> DuwangBatch:
        return DuwangBatch(size, self.rules, logged=watched, history=history)

    def batch_of(self, game: Game) -> DuwangBatch:
        batch = DuwangBatch(1, game.rules)
        batch.states[:] = game._state
        return batch

    def aec_env(self, render_mode: str | None, illegal: str) -> DuwangEnv:
        return DuwangEnv(self.rules, render_mode, "spectator", illegal)

    def with_rules(self, rules: object) -> Self:
        return type(self)(rules)

    def changes(self) -> dict[str, Any]:
        return self.rules.changes()

    def read_rules(self, path: PathLike) -> dict[str, Any]:
        return Rules.load(path).changes()

    def notice_unused_rules(self) -> None:
        if (names := list(self.rules.roster)) and not self.rules.characters:
            pair = f"{names[0]},{names[-1]}"
            if len(names) == 1 and names != ["plain"]:
                pair = f"{names[0]},plain --set roster.plain={{}}"
            notice(
                "neither seat has a character, so the roster changes nothing; choose two, as in "
                f"--set characters={pair}"
            )

    def setup(self) -> dict[str, Any]:
        return {"rules": self.rules.to_dict()}

    def fingerprint(self) -> str:
        return f"{self.environment} {self.changes()}"
