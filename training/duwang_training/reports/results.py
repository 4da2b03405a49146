"""What every stored result has in common."""

import dataclasses
import functools
import json
import sys
from collections.abc import Sequence
from dataclasses import InitVar, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from duwang_env import __version__
from duwang_env.core.errors import printable
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import GameConfig


class Printable:
    """A base whose subclasses' `str()` can go to stdout as it is, after any `mismatches`.

    Control characters, and characters that stdout's encoding lacks, come out as escapes.
    """

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if summary := vars(cls).get("__str__"):

            @functools.wraps(summary)
            def escaped(self: object) -> str:
                encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
                text = "\n".join([*getattr(self, "mismatches", ()), summary(self)])
                return printable(text).encode(encoding, "backslashreplace").decode(encoding)

            cls.__str__ = escaped  # type: ignore[method-assign]


def _fields(instance: Any) -> dict[str, object]:
    return {field.name: getattr(instance, field.name) for field in dataclasses.fields(instance)}


def _plain(value: object) -> object:
    """For what JSON has no form of. A game's rules may have a stored form of their own."""
    if isinstance(value, GameConfig) and hasattr(value, "to_dict"):
        return value.to_dict()
    return _fields(value) if dataclasses.is_dataclass(value) else str(value)


@dataclass(frozen=True, kw_only=True)
class Result(Printable):
    FORMAT: ClassVar[str]

    seed: int
    rules: Any = None  # the game's
    mismatches: Sequence[str] = ()  # a sentence for each agent that was made for other rules
    if TYPE_CHECKING:
        game: GameSpec
    else:  # not a field, so that `dataclasses.asdict` gives plain data
        game: InitVar[GameSpec] = None

    def __post_init__(self, game: Any = None) -> None:  # noqa: RUF033
        if self.rules is not None and self.rules != game.rules:
            game = game.with_rules(self.rules)
        vars(self).update(game=game, rules=game.rules, mismatches=tuple(self.mismatches))

    def to_dict(self) -> dict[str, Any]:
        """The result as JSON-ready data."""
        return json.loads(self.to_json())

    def to_json(self) -> str:
        """The result as JSON text, with its format and the game and version that made it."""
        game = self.game
        made_by = {"format": self.FORMAT, "version": __version__, "environment": game.environment}
        own = {name: each for name, each in _fields(self).items() if name != "rules"}
        fields = made_by | {"seed": self.seed} | game.setup() | own
        return json.dumps(fields, indent=2, allow_nan=False, default=_plain) + "\n"
