"""Any OpenSpiel game, as a game."""

import contextlib
import functools
import importlib
import math
from collections.abc import Mapping
from typing import Any, Self

import pyspiel

from duwang_env.core import openspiel_leaks
from duwang_env.core.adapted import AdaptedSpec
from duwang_env.core.errors import InputError, unknown
from duwang_env.core.openspiel_batch import OpenSpielBatch, OpenSpielState, Tensors
from duwang_env.core.openspiel_nodes import OpenSpielNodes
from duwang_env.core.seeds import Luck, derive
from duwang_env.core.spec import NO_MOVER

PREFIX = "openspiel:"
_FOUND_BY_PLAY = {"seat_added", "can_resample", "has_chance", "mechanics", "perfect_information"}
_MOST_NAMED = 64  # actions, for each to be a mechanic
_NAMING_GAMES, _NAMING_MOVES = 32, 200


def _listed_parameters(short_name: str) -> dict[str, Any]:
    if short_name not in pyspiel.registered_names():
        importlib.import_module("open_spiel.python.games")  # which registers those in Python
    kinds = {each.short_name: each for each in pyspiel.registered_games()}
    if short_name not in kinds:
        raise unknown("OpenSpiel game", short_name, kinds)
    return kinds[short_name].parameter_specification


def _as_listed(value: Any, listed: Any) -> Any:
    """OpenSpiel takes no whole number for a parameter that is a float, or text."""
    is_whole = isinstance(value, int) and not isinstance(value, bool)
    return type(listed)(value) if is_whole and isinstance(listed, float | str) else value


class OpenSpielSpec(AdaptedSpec):
    """Its rules are OpenSpiel's parameters. An observation is the information state's tensor if
    the game has one, and otherwise the observation's."""

    observes_from_own_side = False
    has_records = True
    most_block_deals = 2048

    def __init__(self, name: str, rules: Mapping[str, Any] | None = None) -> None:
        """`name` may hold parameters too, as in "kuhn_poker(players=3)"."""
        super().__init__(PREFIX + name)
        short_name = name.partition("(")[0]
        self._given, self.environment = name, PREFIX + short_name
        listed = _listed_parameters(short_name)
        try:
            self._describe(self._load(short_name, listed, rules or {}))
        except InputError:
            raise
        except Exception as error:  # OpenSpiel's own, or any from a game that is written in Python
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise InputError(f"cannot load {self.name}: {cause}") from None

    def _load(self, short_name: str, listed: dict[str, Any], rules: Mapping[str, Any]) -> Any:
        in_name = pyspiel.game_parameters_from_string(self._given)
        given = in_name | dict(rules)
        del given["name"]
        for field in given.keys() - listed:
            raise unknown(f"parameter of {short_name},", field, listed)
        self.rules = {field: _as_listed(value, listed[field]) for field, value in given.items()}
        game = pyspiel.load_game(short_name, self.rules)
        # A listed default is no change only if the game is the same without it: one may follow
        # another parameter, as a board's rows follow its size.
        for field, value in given.items():
            if value == listed[field] == in_name.get(field, value):
                fewer = {name: each for name, each in self.rules.items() if name != field}
                with contextlib.suppress(RuntimeError):
                    without = pyspiel.load_game(short_name, fewer)
                    if without.get_parameters() == game.get_parameters():
                        self.rules = fewer
        return game

    def _describe(self, game: pyspiel.Game) -> None:
        kind = game.get_type()
        if kind.dynamics == kind.Dynamics.MEAN_FIELD:
            raise self.refuse("it is a mean-field game")
        if kind.chance_mode == kind.ChanceMode.SAMPLED_STOCHASTIC:
            raise self.refuse("it draws its own random numbers, so a deal cannot be repeated")
        if not (kind.provides_information_state_tensor or kind.provides_observation_tensor):
            raise self.refuse("it gives no observation as numbers")
        self.loaded = game
        if kind.dynamics == kind.Dynamics.SIMULTANEOUS:
            game = pyspiel.convert_to_turn_based(game)  # it hides a move until all have chosen
        self.game, self.recalls = game, kind.provides_information_state_tensor
        shape = (
            game.information_state_tensor_shape if self.recalls else game.observation_tensor_shape
        )
        self._set_sizes(game.num_players(), game.num_distinct_actions(), shape())
        self.range_is_stated = math.isfinite(game.max_utility() - game.min_utility())
        if self.range_is_stated:
            self.reward_range = game.min_utility(), game.max_utility()
        self.cooperative = kind.utility == kind.Utility.IDENTICAL or self.seats == 1
        self.general_sum = kind.utility == kind.Utility.GENERAL_SUM and not self.cooperative
        self.follows_seed = True
        if kind.chance_mode == kind.ChanceMode.DETERMINISTIC:
            self.has_chance = False
        self.description = kind.long_name
        # A game of simultaneous moves has secrets once it is played in turns.
        self.claims_no_secret = game.get_type().information == kind.Information.PERFECT_INFORMATION
        self.in_python = type(self.loaded).__module__.partition(".")[0] != "pyspiel"

    @functools.cached_property
    def perfect_information(self) -> bool:  # type: ignore[override]
        """OpenSpiel also claims it of a game with a secret that no player holds, as in hangman."""

        def shown_to(game: OpenSpielState, seat: int) -> object:
            has_text = self.game.get_type().provides_observation_string
            return game.state.observation_string(seat) if has_text else game.look(seat).tobytes()

        if not self.claims_no_secret:
            return False
        return self._blind_seat(lambda game: str(game.state), shown_to) is None

    @functools.cached_property
    def can_resample(self) -> bool:  # type: ignore[override]
        if self.perfect_information:
            return True
        is_plain = self.game is self.loaded and not self.in_python
        return is_plain and openspiel_leaks.resamples_safely(str(self.game))

    @functools.cached_property
    def mechanics(self) -> dict[str, tuple[int, ...]]:  # type: ignore[override]
        """The actions that have the same name in every position of some random games."""
        if len(self.action_names) > _MOST_NAMED:
            return {}
        names: dict[int, set[str]] = {}
        game, luck = self.make(), Luck(derive(0, "names"))
        for number in range(_NAMING_GAMES):
            game.reset(derive(number))
            for _ in range(_NAMING_MOVES):
                if game.mover == NO_MOVER:
                    break
                legal = game.move_names()
                for action, name in legal.items():
                    names.setdefault(action, set()).add(name)
                game.play(list(legal)[int(luck.random() * len(legal))])
        mechanics: dict[str, tuple[int, ...]] = {}
        for action, (name, *others) in sorted(names.items()):
            if not others:
                mechanics[name] = (*mechanics.get(name, ()), action)
        return mechanics

    @functools.cached_property
    def tensors(self) -> Tensors:
        return Tensors(self)

    def __reduce__(self) -> tuple[Any, ...]:
        found = {name: vars(self)[name] for name in vars(self).keys() & _FOUND_BY_PLAY}
        return type(self), (self._given, self.rules), found or None

    def with_rules(self, rules: Any) -> Self:
        return type(self)(self._given, rules)

    def all_rules(self) -> dict[str, Any]:
        return self.loaded.get_parameters() | self.rules

    def _is_from_outside(self) -> bool:
        """A file may be edited, and a game inside this one may be in Python or come from a file."""
        return any("file" in name or name == "game" for name in self.rules)

    def fingerprint(self) -> str | None:
        if self.in_python or self._is_from_outside():
            return None
        return f"{self.environment} {sorted(self.rules.items())} {self.seat_added}"

    @property
    def portable(self) -> bool:
        """A worker has only the games that come with OpenSpiel."""
        package = type(self.loaded).__module__.partition(".")[0]
        return package in ("pyspiel", "open_spiel") and not self._is_from_outside()

    def make(self) -> OpenSpielState:
        return OpenSpielState(self)

    def batch(self, size: int, *, history: bool = False, watched: bool = False) -> OpenSpielBatch:
        return OpenSpielBatch(self, size)

    def root(self) -> OpenSpielNodes:
        kind, refusal = self.game.get_type(), f"{self.name} cannot be solved"
        if kind.utility != kind.Utility.ZERO_SUM:
            raise InputError(f"{refusal}: it is not zero-sum")
        if not kind.provides_information_state_string:
            raise InputError(f"{refusal}: it does not say what a player has seen")
        return OpenSpielNodes(self, [self.game.new_initial_state()])
