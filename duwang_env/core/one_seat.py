"""One seat of any game as a Gymnasium environment, with an opponent in the other seats."""

from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces

from duwang_env.core.batch_env import BatchEnv
from duwang_env.core.driver import Agent, AgentDriver, AgentLike, SingleGame
from duwang_env.core.envs import GAME_OVER, NOT_RESET, RENDER_MODES, ResetNeededError, SingleGameEnv
from duwang_env.core.errors import InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.core.spec import GameSpec


class _Opponent(AgentDriver):
    @property
    def act_one(self) -> Callable[[np.ndarray, np.ndarray], int] | None:
        """One of our agents that gains nothing from a batch offers this beside `act`."""
        return getattr(self.agent, "act_one", None) if self.traits.trusted else None

    def choose(self, game: SingleGame, game_id: int) -> int:
        if not (act_one := self.act_one) or game.player is None:
            return super().choose(game, game_id)
        seen = game.observe(game.player)
        return act_one(seen["observation"], seen["action_mask"])

    def _ask(
        self, observations: np.ndarray, masks: np.ndarray, extras: dict[str, Any]
    ) -> np.ndarray:
        try:
            return super()._ask(observations, masks, extras)
        except InputError as error:
            raise type(error)(f"the opponent's move failed: {error}") from error


class OneSeat:
    """What the single and the vector environment share.

    A game that ends before the learner is asked anything is still an episode, whose one step
    collects the result. A game that is cut off is terminated as well as truncated, or a learner
    would add its critic's value to a result that is final. If the opponent fails, reset.
    """

    _opponent_seed: int | None = None

    def _set_up(self, game: GameSpec, opponent: AgentLike | None, seat: int | str) -> None:
        one_of("seat", seat, (*range(game.seats), "random"))
        self._game_spec, self.rules, self.action_names = game, game.rules, game.action_names
        self._fixed_seat = None if seat == "random" else int(seat)
        # A finished game's mask allows this action, since a learner cannot sample from nothing.
        self._pass = game.action_names.index("pass") if "pass" in game.action_names else 0
        self.opponent = opponent

    def _spaces(self) -> tuple[spaces.Box, spaces.Discrete]:
        """New ones, since a space holds a random stream."""
        game = self._game_spec
        actions: spaces.Discrete = spaces.Discrete(len(self.action_names))
        # SB3 saves a space's attributes as JSON, so a model's file says what it was trained on.
        vars(actions)["duwang"] = {"environment": game.layout} | game.setup()
        return spaces.Box(game.observation_space.low, game.observation_space.high), actions

    @property
    def opponent(self) -> Agent:
        """The agent in the other seats. Assign another, or its name, and it takes over at once."""
        return self._opponent.agent

    @opponent.setter
    def opponent(self, agent: AgentLike | None) -> None:
        driver = _Opponent("random" if agent is None else agent, self._game_spec)
        if self._opponent_seed is not None:
            driver.reset(self._opponent_seed)
        self._use_opponent(driver)

    def _use_opponent(self, driver: AgentDriver) -> None:
        self._opponent = driver

    def _seed_opponent(self, seed: int | None) -> int:
        """It gives the first game's number. Those of other seeds are far from it, which keeps
        games distinct for an opponent that several environments share."""
        self._opponent_seed = derive(seed, "opponent")
        self._opponent.reset(self._opponent_seed)
        return derive(seed, "game ids") // (4 * self._game_spec.seats)


class OneSeatEnv(OneSeat, SingleGameEnv[Any], gymnasium.Env[np.ndarray, int]):
    """It plays the game's AEC environment. A learner who is out waits for the end's reward."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 2}  # noqa: RUF012

    def __init__(
        self,
        game: GameSpec,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        render_mode: str | None = None,
        illegal: str = "raise",
    ) -> None:
        one_of("render_mode", render_mode, (None, *RENDER_MODES))
        self.render_mode = render_mode
        # A frame after each of the opponent's moves would show when it had a choice.
        mode = "ansi" if render_mode == "human" else render_mode
        self._aec = game.aec_env(mode, illegal) or BatchEnv(game, mode, illegal)
        self._set_up(game, opponent, seat)
        self.observation_space, self.action_space = self._spaces()
        self._in_play = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        self._aec.reset(seed, options)
        super().reset(seed=None if seed is None else int(seed))
        self._in_play, self._game = False, self._aec.game
        if seed is not None or self._opponent_seed is None:
            self._number = self._seed_opponent(seed)
        elif not (self._opponent.wants_ids or self._opponent.traits.trusted):
            self._opponent.reset(derive(self._opponent_seed, self._number))  # it has no other cue
        self._number += 1
        seat = self._fixed_seat
        self._seat = int(self.np_random.integers(self._game_spec.seats)) if seat is None else seat
        self._name, self._unpaid = self._aec.possible_agents[self._seat], 0.0
        self._aec.viewer = self._seat
        return self._catch_up()

    def step(self, action: int) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._in_play:
            raise ResetNeededError(NOT_RESET if self._game is None else GAME_OVER)
        if self._aec.is_over:
            observation, info = self._look()
        else:
            self._aec.step(action)
            observation, info = self._catch_up()
        reward, self._unpaid, over = self._unpaid, 0.0, self._aec.is_over
        self._in_play = not over
        return observation, reward, over, self._aec.truncations[self._name], info

    def _catch_up(self) -> tuple[np.ndarray, dict[str, Any]]:
        aec, first_id = self._aec, self._number * self._game_spec.seats
        self._in_play = False
        self._unpaid += aec.rewards[self._name]
        while aec.agent_selection != self._name and not aec.is_over:
            seat = aec.possible_agents.index(aec.agent_selection)
            aec.step(aec.move_of(self._opponent, first_id + seat))
            self._unpaid += aec.rewards[self._name]
        self._in_play = True
        return self._look()

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        self._show()
        seen = self._aec.observe(self._name)
        mask = seen["action_mask"]
        if self._aec.is_over:
            mask[self._pass] = 1
        self._legal = mask != 0
        return seen["observation"], {"action_mask": mask, "seat": self._seat}

    def action_masks(self) -> np.ndarray:
        """The legal actions, where MaskablePPO looks for them."""
        if self._game is None:
            raise ResetNeededError(NOT_RESET)
        return self._legal.copy()

    def state(self) -> np.ndarray:
        """Every seat's observation, end to end, for a centralised critic. It shows every hand."""
        return self._aec.state()

    def record(self) -> dict[str, Any]:
        return self._aec.record()

    def _render(self) -> Any:
        frame = self._aec.render()
        return print(frame, end="\n\n") if self.render_mode == "human" else frame

    def _repr_svg_(self) -> str | None:
        return self._aec._repr_svg_()
