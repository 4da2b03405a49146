"""What every stored result has in common."""

import dataclasses
import json
from dataclasses import dataclass
from typing import Any, ClassVar

from duwang_env import __version__, load_game
from duwang_env.core.spec import GameSpec
from duwang_training.reports.printing import Printable


class _Environment:
    """Read on a result, its game's id and version. Read on the class, the default game's."""

    def __get__(self, result: Any, owner: type) -> str:
        return (result.game if result else load_game()).environment


def _with_setup(fields: list[tuple[str, Any]]) -> dict[str, Any]:
    data: dict[str, Any] = {}
    for name, value in fields:
        data |= value.setup() if isinstance(value, GameSpec) else {name: value}
    return data


@dataclass(frozen=True, kw_only=True)
class Result(Printable):
    FORMAT: ClassVar[str]
    ENVIRONMENT: ClassVar[Any] = _Environment()

    seed: int
    game: GameSpec

    @property
    def rules(self) -> Any:
        """The rules that the games were played under."""
        return self.game.rules

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        """The result as JSON text, with its format and the game and version that made it."""
        made_by = {
            "format": self.game.formats.get(self.FORMAT, self.FORMAT),
            "version": __version__,
            "environment": self.game.environment,
        }
        fields = made_by | dataclasses.asdict(self, dict_factory=_with_setup)
        return json.dumps(fields, indent=2, allow_nan=False, default=str) + "\n"
