"""One seat at each of many tables, as an SB3 `VecEnv`."""

import numpy as np
from gymnasium import spaces
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from duwang_env.kingdom_war import seating
from duwang_env.kingdom_war.content import Content
from duwang_env.kingdom_war.encoding import layout_of
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.table import Seat
from duwang_env.kingdom_war.fields import MOST
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options
from duwang_training.ppo.vec_envs import NativeVecEnv

_REWARD_AN_HP, _HP_A_CARD, _DEAD = 0.1, 0.3, -2
_WEIGHTS = {"ally": 0.6, "enemy": -0.4}


def _health(seat: Seat) -> float:
    cards = min(len(seat.hand), max(seat.hp, 0)) + len(seat.equipment)
    return seat.hp + _HP_A_CARD * cards if seat.alive else _DEAD


def standing(game: Game, index: int) -> float:
    """A rough guess at how well a seat stands, which is 0 before the first turn and at the end."""
    table = game._table
    if game.outcome or not table.turn:
        return 0.0
    factions = [would_announce(seat, list(table.admitted)) for seat in table.seats]
    return _REWARD_AN_HP * sum(
        (_health(seat) - seat.max_hp)
        * (
            1
            if seat.index == index
            else _WEIGHTS["ally" if faction == factions[index] else "enemy"]
        )
        for seat, faction in zip(table.seats, factions, strict=True)
    )


class FrozenTables(NativeVecEnv):
    """`opponent` plays every other seat. Each reward includes the change in `standing`.

    Those changes add up to 0 over a game, so they speed learning without changing what is best.
    """

    opponent: seating.Seated
    _tables: list[tuple[Game, int]]  # with the learner's seat

    def __init__(self, count: int, options: Options, content: Content, seed: int) -> None:
        layout = layout_of(content)
        space = spaces.Box(0, MOST, (layout.size,), np.float32)
        super().__init__(count, space, spaces.Discrete(len(layout.actions)))
        self._setup, self._random = (options, content), np.random.default_rng(seed)

    def action_masks(self) -> np.ndarray:
        return self._masks != 0

    def _deal(self) -> tuple[Game, int]:
        options, content = self._setup
        seed, seat = self._random.integers([2**53, options.seats]).tolist()
        return Game(options, seed=seed, content=content), seat

    def _let_others_move(self) -> None:
        while games := [game for game, seat in self._tables if game.player not in (None, seat)]:
            self.opponent.move(games)

    def _observe(self) -> np.ndarray:
        self._let_others_move()
        while any(game.outcome for game, _ in self._tables):
            self._tables = [self._deal() if game.outcome else (game, s) for game, s in self._tables]
            self._let_others_move()
        self._standings = np.array([standing(*each) for each in self._tables])
        observations, self._masks = seating.observed([game for game, _ in self._tables])
        return observations

    def reset(self) -> np.ndarray:
        self._tables = [self._deal() for _ in range(self.num_envs)]
        return self._observe()

    def step_wait(self) -> VecEnvStepReturn:
        for (game, _), action in zip(self._tables, self._actions.tolist(), strict=True):
            game.play(action)
        self._let_others_move()
        ends = [game.outcome.rewards[seat] if game.outcome else None for game, seat in self._tables]
        dones, before = np.array([end is not None for end in ends]), self._standings
        observations = self._observe()
        after = np.where(dones, [end or 0 for end in ends], self._standings)
        return observations, (after - before).astype(np.float32), dones, [{} for _ in ends]
