"""One seat as a Gymnasium environment, with the opponent inside."""

from typing import Any

import gymnasium
import numpy as np

from duwang_env.core.driver import AgentLike
from duwang_env.core.envs import GAME_OVER, HasOpponent, ResetNeededError
from duwang_env.core.errors import InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.duwang import rendering, spaces
from duwang_env.duwang.base_env import DuwangBaseEnv
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import action_id
from duwang_env.duwang.rules import Rules, RulesLike
from duwang_env.duwang.spec import DuwangSpec

SEATS = (0, 1, "random")


class RandomOpponent:
    def reset(self, rules: Rules, seed: int) -> None:
        self._random = np.random.default_rng(seed)

    def act(self, observations: np.ndarray, action_masks: np.ndarray) -> np.ndarray:
        return ((1 + self._random.random(action_masks.shape)) * action_masks).argmax(axis=1)


class OneSeatEnv(DuwangBaseEnv, HasOpponent, gymnasium.Env):
    """A game that ends before the learner is asked anything is still an episode: its only
    legal action is `pass`, which collects the result."""

    metadata = {"render_modes": rendering.MODES, "render_fps": 2}  # noqa: RUF012
    _default_opponent = RandomOpponent

    def __init__(
        self,
        opponent: AgentLike | None = None,
        seat: int | str = "random",
        rules: RulesLike = None,
        render_mode: str | None = None,
        illegal: str = "raise",
    ) -> None:
        self._configure(rules, render_mode, illegal)
        one_of("seat", seat, SEATS)
        self._seat_choice = seat
        self._game_spec, self.opponent = DuwangSpec(self.rules), opponent
        self._game_id = 0
        self._finished = False
        self.observation_space = spaces.observation_space()
        self.action_space = spaces.action_space()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        game = self._deal(self._game, seed, options)
        super().reset(seed=None if seed is None else int(seed))
        if seed is not None or self._game is None:
            self._reset_opponent(derive(seed, "opponent"))
            # Ids far apart keep games distinct for an opponent that several environments share.
            self._game_id = derive(seed, "game ids") >> 2
        self._game_id += 1
        choice = self.np_random.integers(2) if self._seat_choice == "random" else self._seat_choice
        self._seat = int(choice)
        self._viewer = self._seat
        self._let_opponent_play(game)
        self._game, self._finished = game, False
        return self._look()

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        # On a copy, so that an opponent's error leaves the game as it was.
        game = self.game.copy()
        if self._finished:
            raise ResetNeededError(GAME_OVER)
        move = action_id(action)
        if game.outcome is None:
            game._play(move, self._forfeits)
            self._let_opponent_play(game)
        self._game, outcome = game, game.outcome
        self._finished = outcome is not None
        observation, info = self._look()
        if outcome is None:
            return observation, 0.0, False, False, info
        if outcome.winner is None:
            # A draw is final. Were it only truncated, a learner would add its critic's value.
            return observation, 0.0, True, True, info
        return observation, 1.0 if outcome.winner == self._seat else -1.0, True, False, info

    def action_masks(self) -> np.ndarray:
        """The legal actions, where MaskablePPO looks for them."""
        return spaces.pass_if_over(self.game.observe(self._seat)["action_mask"]).astype(np.bool_)

    def state(self) -> np.ndarray:
        """Both seats' observations, end to end, for a centralised critic. It shows both hands."""
        return np.concatenate([self.game.observe(seat)["observation"] for seat in (0, 1)])

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        self._show()
        seen = self.game.observe(self._seat)
        mask = spaces.pass_if_over(seen["action_mask"])
        return seen["observation"], {"action_mask": mask, "seat": self._seat}

    def _let_opponent_play(self, game: Game) -> None:
        while game.player == 1 - self._seat:
            try:
                game.play(self._opponent.choose(game, self._game_id))
            except InputError as error:
                raise type(error)(f"the opponent's move failed: {error}") from error
