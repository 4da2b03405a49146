"""The names under which Kingdom War's results give their game."""

from dataclasses import dataclass
from typing import Any

from duwang_env.kingdom_war.options import ENVIRONMENT, Options
from duwang_training.reports.results import Result


@dataclass(frozen=True, kw_only=True)
class WarResult(Result):
    ENVIRONMENT = ENVIRONMENT

    @property
    def options(self) -> Options:
        """The options that the games were played under."""
        return self.rules

    @property
    def content(self) -> dict[str, Any] | None:
        """Every general and card, or None for the standard ones."""
        return self.game.setup()["content"]
