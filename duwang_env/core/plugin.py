"""What a game adds to the tools. A package registers one `Plugin` for each of its games."""

from __future__ import annotations

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from duwang_env.core.errors import InputError
from duwang_env.core.installed import installed_games
from duwang_env.core.nodes import Nodes
from duwang_env.core.spec import GameSpec
from duwang_env.core.user_code import describe

if TYPE_CHECKING:  # each part's type belongs to the package that uses it
    from duwang_agents.players import Players
    from duwang_agents.text.wording import Wording
    from duwang_app.presenter import Presenter
    from duwang_training.arena.extensions import Ladder, LuckMeterFactory
    from duwang_training.exams.extensions import Syllabus
    from duwang_training.lab.game import Lab
    from duwang_training.ppo.learner import Learner

G = TypeVar("G", bound=GameSpec)
T = TypeVar("T")


class Plugin(Generic[G]):
    """A game, and its parts for the tools. Only `spec` is needed.

    A tool makes the plugin with the game under the rules in play, and asks it for a part. Given
    None, the tool uses its default, or says that it does not work for this game. Import a part
    inside its method, so that a program loads only the parts that it uses.

    Attributes:
        spec: Makes the game under its default rules. Its `name` is the entry point's.
        game: The game under the rules in play.

    Example:
        >>> from duwang_env import load_game
        >>> Plugin(load_game()).players() is None
        True
    """

    spec: Callable[[], G]

    def __init__(self, game: G) -> None:
        self.game = game

    def players(self) -> Players | None:
        """Its named agents, and the network that plays it."""
        return None

    def learner(self) -> Learner | None:
        """Its training settings, features and shaping."""
        return None

    def lab(self) -> Lab[G] | None:
        """Its counters, mechanics and components, for balance reports."""
        return None

    def ladder(self) -> Ladder | None:
        """Fixed opponents with fixed ratings, for `tournament --ladder`."""
        return None

    def syllabus(self) -> Syllabus | None:
        """Its best player, its kinds of decision and its standard positions, for `exam`."""
        return None

    def luck_meter(self) -> LuckMeterFactory | None:
        """What takes the luck out of a match, for `match --cut-luck`."""
        return None

    def presenter(self) -> Presenter[G, Any] | None:
        """How it is shown to a person, for `play` and `replay`."""
        return None

    def wording(self, language: str) -> Wording | None:
        """How it is put to a language model, for `text:` and `llm:` agents."""
        return None

    def tree(self) -> Nodes | None:
        """The first node of its tree, for the solver, if the spec's `root` does not give it."""
        return None


@functools.cache
def _plugin_class(name: str) -> type[Plugin[Any]]:
    point = installed_games()[name]
    try:
        found = point.load()
    except Exception as error:
        raise InputError(f"the plugin of {name}, {point.value}, {describe(error)}") from error
    if not (isinstance(found, type) and issubclass(found, Plugin) and hasattr(found, "spec")):
        raise InputError(f"the plugin of {name}, {point.value}, must be a Plugin that sets spec")
    return found


def registered_game(name: str) -> GameSpec:
    """The game of that name, under its default rules."""
    game = _plugin_class(name).spec()
    if game.name != name:
        raise InputError(f"the game {game.name} is registered as {name}; the two must agree")
    return game


def working_games() -> Iterator[GameSpec]:
    """Every registered game that loads. One package's fault must not stop work on another game."""
    for name in installed_games():
        with contextlib.suppress(InputError):
            yield registered_game(name)


def plugin_of(game: GameSpec) -> Plugin[Any]:
    """A game that is not registered has a plugin with no parts."""
    return _plugin_class(game.name)(game) if game.name in installed_games() else Plugin(game)


def needed(game: GameSpec, tool: str, part: Callable[[Plugin[Any]], T | None]) -> T:
    """The part of a game's plugin without which `tool` cannot work."""
    if (found := part(plugin_of(game))) is not None:
        return found
    able = [each.name for each in working_games() if part(plugin_of(each)) is not None]
    raise InputError(f"{tool} works for {' and '.join(able)}, but not for {game.name}")
