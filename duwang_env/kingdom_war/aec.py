"""The PettingZoo AEC environment."""

from typing import Any, ClassVar

import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv

from duwang_env.core.errors import InputError, one_of, unknown
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.dealer import MODES, Dealer
from duwang_env.kingdom_war.options import ENVIRONMENT, Options, checked_options
from duwang_env.kingdom_war.views import Viewer


class KingdomWarEnv(Dealer, AECEnv):
    """A dead seat stays among `agents`, unasked, so that it gets its faction's final reward."""

    metadata: ClassVar[dict[str, Any]] = {
        "name": ENVIRONMENT,
        "render_modes": MODES,
        "is_parallelizable": False,
    }

    def __init__(
        self,
        options: Options,
        content: Content | None,
        render_mode: str | None,
        viewer: Viewer,
        illegal: str,
    ) -> None:
        self._configure(options, content, render_mode, illegal)
        one_of("viewer", viewer, (*range(options.seats), "spectator", "referee"))
        self._viewer, actions = viewer, len(self.action_names)
        self._seats = {f"player_{index}": index for index in range(options.seats)}
        self.possible_agents = list(self._seats)
        self.action_spaces: dict[str, spaces.Discrete] = {
            name: spaces.Discrete(actions) for name in self._seats
        }
        self.observation_spaces = {
            name: spaces.Dict(
                observation=self._box(), action_mask=spaces.Box(0, 1, (actions,), np.int8)
            )
            for name in self._seats
        }

    def observation_space(self, agent: str) -> spaces.Dict:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Discrete:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._deal(seed, options)
        self.agents = list(self.possible_agents)
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        self.infos: dict[str, dict[str, Any]] = {name: {} for name in self.agents}
        self.agent_selection = self.agents[0]
        self._follow_game()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        if agent not in self._seats:
            raise unknown("agent", agent, self._seats)
        return self.game.observe(self._seats[agent])

    def last(self, observe: bool = True) -> Any:
        _ = self.game  # says that a reset is needed
        return super().last(observe)

    def step(self, action: Any) -> None:
        if not self.game.outcome:
            self._play(action)
            self._follow_game()
        elif not self.agents or action is not None:
            raise InputError("the game is over: step(None) once for each agent, and then reset()")
        else:
            self._was_dead_step(None)

    def _follow_game(self) -> None:
        game = self.game
        if game.player is not None:
            self.agent_selection = self.possible_agents[game.player]
        elif outcome := game.outcome:
            self.rewards = dict(zip(self.agents, map(float, outcome.rewards), strict=True))
            self._accumulate_rewards()
            flags = self.truncations if outcome.reason == "turn_limit" else self.terminations
            flags.update(dict.fromkeys(self.agents, True))
            for info in self.infos.values():
                info.update(faction=outcome.faction, reason=outcome.reason)
            self.agent_selection = self.agents[0]  # the last mover would tell who was asked last
        if self.render_mode == "human":
            self.render()

    def render(self) -> str | None:
        return self._render(self._viewer)

    def close(self) -> None:
        """There is nothing to release."""


def env(
    *,
    options: Options | None = None,
    content: Content | None = None,
    render_mode: str | None = None,
    viewer: Viewer = "spectator",
    illegal: str = "raise",
    **changes: Any,
) -> KingdomWarEnv:
    """`changes` are fields of `Options`, as in `env(seats=6)`."""
    return KingdomWarEnv(checked_options(options, **changes), content, render_mode, viewer, illegal)
