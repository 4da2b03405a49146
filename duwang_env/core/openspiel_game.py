"""Any OpenSpiel game, as a game."""

import contextlib
import importlib
import math
import random
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pyspiel

from duwang_env.core.adapted import AdaptedSpec, blames_the_game
from duwang_env.core.errors import InputError, unknown
from duwang_env.core.objects import GameObject
from duwang_env.core.openspiel_nodes import OpenSpielNodes
from duwang_env.core.spec import NO_MOVER

PREFIX = "openspiel:"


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
        self.cooperative, self.follows_seed = kind.utility == kind.Utility.IDENTICAL, True
        self.general_sum = kind.utility == kind.Utility.GENERAL_SUM
        if kind.chance_mode == kind.ChanceMode.DETERMINISTIC:
            self.has_chance = False

    def __reduce__(self) -> tuple[Any, ...]:
        found = {"seat_added": self.seat_added} if "seat_added" in vars(self) else None
        return type(self), (self._given, self.rules), found

    def with_rules(self, rules: Any) -> Self:
        return type(self)(self._given, rules)

    def all_rules(self) -> dict[str, Any]:
        return self.loaded.get_parameters() | self.rules

    def fingerprint(self) -> str | None:
        in_python = type(self.loaded).__module__.partition(".")[0] != "pyspiel"
        # A file may be edited, and a game inside this one may be in Python or come from a file.
        from_outside = any("file" in name or name == "game" for name in self.rules)
        if in_python or from_outside:
            return None
        return f"{self.environment} {sorted(self.rules.items())} {self.seat_added}"

    def make(self) -> "_State":
        return _State(self)

    def root(self) -> OpenSpielNodes:
        kind, refusal = self.game.get_type(), f"{self.name} cannot be solved"
        if kind.utility != kind.Utility.ZERO_SUM:
            raise InputError(f"{refusal}: it is not zero-sum")
        if not kind.provides_information_state_string:
            raise InputError(f"{refusal}: it does not say what a player has seen")
        return OpenSpielNodes(self, [self.game.new_initial_state()])

    def tensor(self, state: pyspiel.State, seat: int) -> np.ndarray:
        """The library's observation."""
        flat = (state.information_state_tensor if self.recalls else state.observation_tensor)(seat)
        return np.array(flat, np.float32).reshape(self.library_shape)


class _State(GameObject):
    def __init__(self, game: OpenSpielSpec) -> None:
        self._game, self.name = game, game.name

    @blames_the_game
    def reset(self, seed: int) -> None:
        self._state, self._random = self._game.game.new_initial_state(), random.Random(seed)
        self._find_mover()

    def _find_mover(self) -> None:
        state = self._state
        while state.is_chance_node():
            state.apply_action(
                pyspiel.sample_action(state.chance_outcomes(), self._random.random())[0]
            )
        self.mover = NO_MOVER if state.is_terminal() else state.current_player()
        self.returns = state.returns()

    @blames_the_game
    def observe(self) -> tuple[Any, Any]:
        if 1 not in (mask := self._state.legal_actions_mask()):
            raise InputError(f"the game {self.name} asks a player to move, but allows no action")
        return self._game.tensor(self._state, self.mover), mask

    @blames_the_game
    def look(self, seat: int) -> np.ndarray:
        return self._game.tensor(self._state, seat)

    def view(self) -> str | None:
        kind = self._game.game.get_type()
        if kind.provides_information_state_string:
            return self._state.information_state_string()
        return self._state.observation_string() if kind.provides_observation_string else None

    @blames_the_game
    def play(self, action: int) -> None:
        self._state.apply_action(action)
        self._find_mover()
