"""What both environments do alike: dealing each new game, and rendering it."""

from typing import Any

import numpy as np
from gymnasium import spaces

from duwang_env.core.envs import SingleGameEnv, reset_options
from duwang_env.core.errors import IllegalMoveError, InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.kingdom_war import rendering
from duwang_env.kingdom_war.content import Content, checked_setup
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.fields import MOST
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.views import Viewer

MODES = ["ansi", "human", "rgb_array"]


class KingdomWarBaseEnv(SingleGameEnv[Game]):
    _viewer: Viewer

    def _configure(
        self, options: Options, content: Content | None, render_mode: str | None, illegal: str
    ) -> None:
        one_of("render_mode", render_mode, (None, *MODES))
        one_of("illegal", illegal, ("raise", "forfeit"))
        self.options, self.content = checked_setup(options, content)
        self.render_mode, self._forfeits = render_mode, illegal == "forfeit"

    @property
    def action_names(self) -> tuple[str, ...]:
        return layout_of(self.content).actions

    @property
    def observation_slices(self) -> dict[str, slice]:
        return dict(layout_of(self.content).slices)

    def _box(self) -> spaces.Box:
        return spaces.Box(0, MOST, (layout_of(self.content).size,), np.float32)

    def _deal(self, seed: int | None, options: dict[str, Any] | None) -> Game:
        """A seed deals the game that `Game` would, and starts the stream of later ones."""
        for name in (each for each in options or () if each in vars(self.options)):
            raise InputError(f"{name} is set when the environment is made, and not by reset")
        reset_options(options)
        if seed is None:
            if self._game is None:  # only now, so that copies made earlier deal different games
                self._deals = np.random.default_rng()
            seed = int(self._deals.integers(2**53))
        else:
            self._deals = np.random.default_rng(derive(seed, "deals"))
        self._game = Game(self.options, seed=seed, content=self.content)
        return self._game

    def _play(self, game: Game, action: Any) -> None:
        if isinstance(action, str):
            raise InputError(f"an action is a number, not {action!r}; see action_names")
        try:
            game.play(action)
        except IllegalMoveError:
            if not self._forfeits or game.outcome:
                raise
            game._forfeit()

    def _render(self) -> Any:
        view = self.game.view(self._viewer)
        if self.render_mode == "rgb_array":
            return rendering.pixels(view)
        return print(rendering.text(view)) if self.render_mode == "human" else rendering.text(view)
