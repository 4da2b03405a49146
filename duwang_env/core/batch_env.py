"""One game of any batch, as a PettingZoo AEC environment."""

from typing import Any, ClassVar

import numpy as np

from duwang_env.core.arrays import checked_actions, describe_illegal, illegal_rows
from duwang_env.core.driver import AgentDriver
from duwang_env.core.envs import RENDER_MODES, CardGameAECEnv, picture_of, reset_options
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch, GameSpec

_ROW = np.zeros(1, np.int64)


def checked_moves(
    game: GameSpec, actions: np.ndarray, masks: np.ndarray, rows: np.ndarray, forfeits: bool
) -> np.ndarray:
    """The actions for `rows`. With `forfeits`, an illegal one becomes FORFEIT."""
    for index in illegal_rows(actions, masks):
        action, most = actions[index], len(game.action_names) - 1
        if not 0 <= action <= most:
            raise InputError(
                f"game {rows[index]}: an action must be from 0 to {most}, not {action}"
            )
        if not forfeits:
            fault = describe_illegal(action, masks[index], game.action_names)
            raise IllegalMoveError(f"game {rows[index]}: the move is not legal: it {fault}")
        actions[index] = FORFEIT
    return actions


def final_observations(
    game: GameSpec, batch: GameBatch, rows: np.ndarray, seats: np.ndarray
) -> np.ndarray:
    """What the seats see of finished games. It is blank if the game shows them nothing."""
    try:
        return batch.look(rows, seats)
    except InputError:
        space = game.observation_space
        return np.zeros((len(rows), *space.shape), np.float32).clip(space.low, space.high)


class BatchEnv(CardGameAECEnv[GameBatch]):
    """For a game that has no environment of its own. It renders what the mover may know."""

    metadata: ClassVar[dict[str, Any]] = {"render_modes": RENDER_MODES, "is_parallelizable": False}

    def __init__(self, game: GameSpec, render_mode: str | None, illegal: str) -> None:
        self._spec = game
        self._configure(render_mode, illegal)
        self._set_spaces(game.seats, game.observation_space, len(game.action_names), True)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        reset_options(options)
        batch = self._game or self._spec.batch(1, history=True)
        batch.deal(_ROW, derive(None) if seed is None and self._game is None else seed)
        self._game, self._earned = batch, np.zeros(self._spec.seats)
        self._begin_episode()
        self._follow_game()

    def step(self, action: object) -> None:
        batch = self.game
        if self._mover == NO_MOVER:
            return self._step_after_end(action)
        masks = self.observe(self.agent_selection)["action_mask"][None]
        moves = checked_moves(self._spec, checked_actions([action], 1), masks, _ROW, self._forfeits)
        batch.play(_ROW, moves)
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._follow_game()

    def _follow_game(self) -> None:
        self._mover, earned = int(self.game.movers(_ROW)[0]), self.game.returns(_ROW)[0]
        rewards, self._earned = (earned - self._earned).tolist(), earned
        if self._mover == NO_MOVER:
            (counts,) = self.game.counts(_ROW)  # only now, since they may tell of hidden cards
            info = {"counts": counts} if counts else {}
            return self._end_episode(rewards, bool(self.game.truncated(_ROW)[0]), info)
        self.agent_selection, self._seen = self.agents[self._mover], self.game.observe(_ROW)
        self.rewards = dict(zip(self.agents, rewards, strict=True))
        self._accumulate_rewards()

    def observe(self, agent: str) -> dict[str, np.ndarray]:
        batch, seats = self.game, np.array([self._seat_of(agent)])
        if seats[0] == self._mover:
            return {"observation": self._seen[0][0].copy(), "action_mask": self._seen[1][0].copy()}
        if self._mover == NO_MOVER:
            seen = final_observations(self._spec, batch, _ROW, seats)
        else:
            seen = batch.look(_ROW, seats)
        mask = np.zeros(len(self._spec.action_names), np.int8)
        return {"observation": seen[0], "action_mask": mask}

    def move_of(self, driver: AgentDriver, game_id: int) -> int:
        return int(driver.act(self.game, _ROW, np.array([game_id]))[0])

    def record(self) -> dict[str, Any]:
        if not self._spec.has_records:
            raise InputError(f"{self._spec.name} has no records")
        return self.game.record(0)

    def _render(self) -> str | np.ndarray:
        batch = self.game
        if self._mover == NO_MOVER:
            text = f"The game is over. Rewards: {self._earned.tolist()}"
        else:
            (seen,), (mask,), (view,) = *self._seen, batch.views(_ROW)
            legal = ", ".join(self._spec.action_names[action] for action in mask.nonzero()[0])
            text = f"{self.agent_selection} sees:\n{seen if view is None else view}\nLegal: {legal}"
        return picture_of(text) if self.render_mode == "rgb_array" else text
