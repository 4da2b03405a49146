"""The PettingZoo AEC environment."""

from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box

from duwang_env.core.envs import RENDER_MODES, CardGameAECEnv, reset_options
from duwang_env.core.errors import one_of
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import HIGH, VIEW
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rendering import captions, pictures
from duwang_env.duwang.rules import RulesLike, checked_rules
from duwang_env.duwang.views import VIEWERS, Viewer

ENVIRONMENT = "duwang_v0"
OBSERVATION_SPACE = Box(np.float32(0), HIGH, dtype=np.float32)
_REWARDS = {0: (1, -1), 1: (-1, 1), None: (0, 0)}  # by winner


class DuwangEnv(CardGameAECEnv[Game]):
    """What `duwang_v0.env` makes."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": ENVIRONMENT,
        "render_modes": RENDER_MODES,
        "render_fps": 2,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        rules: RulesLike,
        render_mode: str | None,
        viewer: Viewer,
        illegal: str,
        outcome_info: bool = True,
    ) -> None:
        self._configure(render_mode, illegal)
        one_of("viewer", viewer, VIEWERS)
        self.rules, self.viewer = checked_rules(rules), viewer
        self._scratch = np.empty(1, VIEW)
        self._set_spaces(2, OBSERVATION_SPACE, ACTIONS, outcome_info)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        given = reset_options(options, ("position", "draws"))
        position, draws = given.get("position"), given.get("draws")
        draws = () if draws is None else draws
        if seed is None and self._game is not None:
            self._game = self._game._next_deal(position, draws)
        else:
            self._game = Game(self.rules, seed=seed, position=position, draws=draws)
        self._begin_episode()
        self._follow_game()

    def step(self, action: object) -> None:
        game = self.game
        if self.is_over:
            self._step_after_end(action)
        else:
            game._play(action_id(action), self._forfeits)
            self._follow_game()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        return self.game._observe(self._seat_of(agent), self._scratch)

    def _follow_game(self) -> None:
        if (mover := self.game.player) is not None:
            self.agent_selection = self.possible_agents[mover]
        elif outcome := self.game.outcome:
            self._end_episode(_REWARDS[outcome.winner], outcome.winner is None, outcome._asdict())
        self._show()

    def _render(self) -> str | np.ndarray | None:
        view = self.game.view(self.viewer)
        if self.render_mode == "human":
            return print(captions.text(view), end="\n\n")
        return pictures.pixels(view) if self.render_mode == "rgb_array" else captions.text(view)

    def _repr_svg_(self) -> str | None:
        return None if self._game is None else pictures.svg(self._game.view(self.viewer))


def env(
    *,
    rules: RulesLike = None,
    render_mode: str | None = None,
    viewer: Viewer = "spectator",
    illegal: str = "raise",
    outcome_info: bool = True,
) -> DuwangEnv:
    """Duwang as a PettingZoo AEC environment with action masks.

    Args:
        rules: `Rules`, or a dict of changes from the defaults.
        render_mode: "ansi", "human", "rgb_array" or None.
        viewer: Whose view is rendered: 0, 1, "spectator" (no hands) or "referee" (both).
        illegal: With "raise", an illegal action raises and changes nothing. With "forfeit", it
            loses the game.
        outcome_info: Whether the last infos hold `winner` and `reason`. Turn it off for a
            library that stores infos as arrays of numbers, as Tianshou does.

    Returns:
        The environment. Call `reset` before anything else.

    Example:
        >>> game = env(rules={"start_hp": 5})
        >>> game.reset(seed=0)
        >>> game.agent_selection, game.last()[0]["action_mask"].shape
        ('player_0', (55,))
    """
    return DuwangEnv(rules, render_mode, viewer, illegal, outcome_info)
