"""The names under which Kingdom War's results give their game."""

from dataclasses import dataclass
from typing import Any

from duwang_env.kingdom_war.options import ENVIRONMENT
from duwang_training.reports.results import Result


@dataclass(frozen=True, kw_only=True)
class WarResult(Result):
    ENVIRONMENT = ENVIRONMENT

    options: Any = None  # the game's `Options`
    content: dict[str, Any] | None = None  # every general and card; None for the standard ones

    def __post_init__(self, game: Any = None) -> None:  # noqa: RUF033
        if self.options not in (None, game.rules):
            vars(self)["rules"] = self.options
        super().__post_init__(game)
        vars(self).update(options=self.rules, content=game.setup()["content"])
