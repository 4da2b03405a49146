"""The one-seat environment, with the arguments and attributes of Kingdom War's AEC one."""

from typing import Any

from duwang_env.core.driver import AgentLike
from duwang_env.core.one_seat import OneSeatEnv
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.game_setup import checked_setup
from duwang_env.kingdom_war.options import OptionsLike, checked_options
from duwang_env.kingdom_war.spec import KingdomWarSpec


class KingdomWarSeatEnv(OneSeatEnv):
    def __init__(
        self,
        *,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        options: OptionsLike = None,
        content: Content | None = None,
        render_mode: str | None = None,
        illegal: str = "raise",
        **changes: Any,
    ) -> None:
        self.options, self.content = checked_setup(checked_options(options, **changes), content)
        self.observation_slices = dict(layout_of(self.content).slices)
        game = KingdomWarSpec(self.options, self.content)
        super().__init__(game, opponent, seat, render_mode, illegal)
