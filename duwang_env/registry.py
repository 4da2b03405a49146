"""Finding a game: one that a plugin registers, or one of PettingZoo's or OpenSpiel's."""

from collections.abc import Callable, Mapping
from typing import Any

from duwang_env.core import contract
from duwang_env.core.errors import InputError, whole_number
from duwang_env.core.extras import require
from duwang_env.core.installed import game_named_in, installed_games
from duwang_env.core.pettingzoo_game import PettingZooSpec
from duwang_env.core.plugin import registered_game
from duwang_env.core.records import SEEDED_FORMAT
from duwang_env.core.spec import GameSpec
from duwang_env.core.turn_based import checks
from duwang_env.core.turn_based.spec import TurnBasedSpec, is_turn_based
from duwang_env.core.user_code import imported, is_import

DEFAULT = "duwang"
GameLike = str | GameSpec | Callable[..., Any]


def load_game(game: GameLike = DEFAULT, *, rules: Any = None, content: Any = None) -> GameSpec:
    """A game, as every tool's `game` argument takes it.

    Args:
        game: "duwang", "kingdom-war" or another plugin's name; "openspiel:NAME"; a `TurnBasedGame`
            class or a function that makes a PettingZoo AEC environment, or the name of either as
            "module:name"; an OpenSpiel game; or a `GameSpec`.
        rules: The game's `Rules` or `Options`, or a dict of changes from its defaults. For
            OpenSpiel these are its parameters, and for a class or a function its arguments.
        content: Kingdom War's generals and cards, as a `Content` or what `Content.load` takes.

    Returns:
        The game's description, with its `name`, `seats`, `rules`, `observation_space` and
        `action_names`.

    Raises:
        InputError: If there is no such game, or it does not fit the tools.

    Example:
        >>> load_game("kingdom-war", rules={"seats": 4}).seats
        4
    """
    maker = getattr(game, "func", game)  # through a functools.partial
    name = getattr(maker, "__name__", type(maker).__name__)
    if isinstance(game, str) and is_import(game) and not game.startswith("openspiel:"):
        name, game = game, imported(game)
    if isinstance(game, GameSpec):
        found = game
    elif isinstance(game, str) and game in installed_games():
        found = registered_game(game)
    elif isinstance(rules, Mapping):  # it may not load without them
        found, rules = _adapted(game, name, rules), None
    else:
        found = _adapted(game, name, {})
    if content is not None:
        found = found.with_content(content)
    if rules is None:
        return found
    if not isinstance(rules, Mapping) and isinstance(found.rules, dict):
        raise InputError(f"the rules of {found.name} are a dict, not {rules!r}")
    return found.with_rules(rules)


def _adapted(game: object, name: str, rules: Mapping[str, Any]) -> GameSpec:
    if is_turn_based(game):
        return TurnBasedSpec(game, name, rules)
    if hasattr(game, "new_initial_state") or str(game).startswith("openspiel:"):
        require("openspiel")
        from duwang_env.core.openspiel_game import PREFIX, OpenSpielSpec

        return OpenSpielSpec(str(game).removeprefix(PREFIX), rules)
    if callable(game):
        return PettingZooSpec(game, name, rules)
    raise InputError(
        f"a game is {', '.join(installed_games())}, openspiel:NAME, or a TurnBasedGame class or a "
        f"function that makes a PettingZoo AEC environment, named as module:function; not {game!r}"
    )


def check_game(game: GameLike, *, rules: Any = None, deals: int = 20, seed: int = 0) -> None:
    """Play a game at random, and check all that the tools assume of it.

    Movers must have legal actions, observations must be finite, games must end with rewards in
    any range that is stated, a PettingZoo game must move on from a player who is out, a seed must
    repeat a game, and a seat that forfeits must lose. It cannot tell whether an observation
    shows a player something secret. A `TurnBasedGame` must also take all its chance from `chance`,
    keep its views in one shape, and allow each of its moves at some time.

    Args:
        game: Anything that `load_game` takes.
        rules: As for `load_game`.
        deals: How many games to play.
        seed: The seed of the deals and the moves.

    Raises:
        InputError: With the first rule that the game breaks.

    Example:
        >>> check_game("duwang", deals=2)
    """
    deals, seed = whole_number("deals", deals, 1, 10_000), whole_number("seed", seed, 0)
    spec = load_game(game, rules=rules)
    if isinstance(spec, TurnBasedSpec):
        checks.check(spec, deals, seed)
    contract.check(spec, deals, seed)


def game_of_record(record: Mapping[str, Any]) -> str | None:
    """The game that opens a record without running a user's code, if there is one."""
    if record.get("format") != SEEDED_FORMAT:
        return game_named_in(record.get("format"))
    name, environment = str(record.get("game")), str(record.get("environment"))
    if name in installed_games():
        return name
    return environment if environment.startswith("openspiel:") else None


def game_of_format(format: object) -> str:
    """The game whose name begins a file's `format`, or else the default game."""
    return game_named_in(format) or DEFAULT
