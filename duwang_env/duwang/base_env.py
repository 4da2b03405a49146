"""What the two single-game environments share: a game, its options and its rendering."""

from typing import Any

from duwang_env.core.envs import SingleGameEnv, reset_options
from duwang_env.duwang import rendering
from duwang_env.duwang.game import Game
from duwang_env.duwang.game_batch import forfeits_on
from duwang_env.duwang.rules import RulesLike, checked_rules
from duwang_env.duwang.views import Viewer


class DuwangBaseEnv(SingleGameEnv[Game]):
    _viewer: Viewer

    def _configure(self, rules: RulesLike, render_mode: str | None, illegal: str) -> None:
        rendering.check_mode(render_mode)
        self.rules = checked_rules(rules)
        self.render_mode = render_mode
        self._forfeits = forfeits_on(illegal)

    def _deal(self, previous: Game | None, seed: int | None, options: object) -> Game:
        given = reset_options(options, ("position", "draws"))
        position, draws = given.get("position"), given.get("draws")
        draws = () if draws is None else draws
        if seed is None and previous is not None:
            return previous._next_deal(position, draws)
        return Game(self.rules, seed=seed, position=position, draws=draws)

    def _render(self) -> Any:
        return rendering.render(self.game.view(self._viewer), self.render_mode)

    def _repr_svg_(self) -> str | None:
        return None if self._game is None else rendering.svg(self._game.view(self._viewer))
