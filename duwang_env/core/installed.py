"""The games that installed packages register, found without importing any of them."""

import functools
from importlib.metadata import EntryPoint, entry_points

from duwang_env.core.errors import InputError


@functools.cache
def installed_games() -> dict[str, EntryPoint]:
    """Each one's plugin, by the name that `--game` takes."""
    found: dict[str, EntryPoint] = {}
    for point in entry_points(group="duwang.games"):
        if (other := found.setdefault(point.name, point)).value != point.value:
            raise InputError(f"{other.value} and {point.value} both add the game {point.name}")
    return dict(sorted(found.items()))


def game_named_in(label: object) -> str | None:
    """The game whose name begins that of a format or an environment."""
    text = str(label).replace("_", "-")
    named = (name for name in installed_games() if text.startswith(f"{name.replace('_', '-')}-"))
    return max(named, key=len, default=None)


def other_game(found: object, expected: str) -> str:
    """A hint, if the name of a format or an environment is another game's."""
    theirs = game_named_in(found)
    return f"; it is for --game {theirs}" if theirs not in (None, game_named_in(expected)) else ""
