"""What the two single-game environments share: a game, its options and its rendering."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from duwang_env.core.errors import InputError
from duwang_env.duwang import rendering
from duwang_env.duwang.game import Game
from duwang_env.duwang.game_batch import forfeits_on
from duwang_env.duwang.rules import Rules, checked_rules
from duwang_env.duwang.views import Viewer

NOT_RESET = "call reset() first"


class SingleGame:
    _viewer: Viewer

    def _configure(self, rules: Rules | None, render_mode: str | None, illegal: str) -> None:
        rendering.check_mode(render_mode)
        self.rules = checked_rules(rules)
        self.render_mode = render_mode
        self._forfeits = forfeits_on(illegal)
        self._game: Game | None = None

    @property
    def game(self) -> Game:
        """The referee's game, to read, copy or resample. Moves go through `step`."""
        if self._game is None:
            raise gymnasium.error.ResetNeeded(NOT_RESET)
        return self._game

    def _deal(self, previous: Game | None, seed: int | None, options: object) -> Game:
        options = {} if options is None else options
        if not isinstance(options, Mapping):
            raise InputError(f"options must be a dict, not {options!r}")
        # Other keys are ignored, as PettingZoo's contract requires.
        position, draws = options.get("position"), options.get("draws")
        draws = () if draws is None else draws
        if seed is None and previous is not None:
            return previous._next_deal(position, draws)
        return Game(self.rules, seed=seed, position=position, draws=draws)

    def record(self) -> dict[str, Any]:
        """The game so far as a JSON-ready record. It is the referee's: it shows both hands."""
        return self.game.record()

    def render(self) -> Any:
        if self.render_mode is None:
            gymnasium.logger.warn("render() does nothing, as no render_mode was given")
        return rendering.render(self.game.view(self._viewer), self.render_mode)

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    def close(self) -> None:
        """There is no window or thread to release."""

    def _repr_svg_(self) -> str | None:
        return None if self._game is None else rendering.svg(self._game.view(self._viewer))
