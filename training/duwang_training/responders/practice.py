"""Games against the target, from which a responder learns."""

from collections.abc import Iterator

import numpy as np

from duwang_env.core.driver import AgentDriver
from duwang_env.core.seeds import derive
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.vector import let_opponent_move


class Practice:
    """A batch of games. The responder has one seat of each, and the target has the others."""

    def __init__(self, target: AgentDriver, deals: int, seed: int) -> None:
        game = self.game = target.game
        size = deals * game.seats
        self.batch, self.rows = game.batch(size, history=target.wants_events), np.arange(size)
        self.seats, self.games = self.rows % game.seats, 0
        self.turns_taken = 0  # by the responder
        self._is_own = self.seats[:, None] == np.arange(game.seats)
        self._target, self._seed = target, seed

    def turns(self) -> Iterator[np.ndarray]:
        """Deal new games, and give the rows that wait for the responder until all are over.
        The caller makes its moves."""
        rows, numbers = self.rows, self.games + self.rows
        self._target.reset(derive(self._seed, "target", self.games))
        self.batch.deal(rows, self._seed, numbers)
        self.games += len(rows)
        while True:
            let_opponent_move(self.batch, rows, self._is_own, numbers, self._target)
            if not len(rows := rows[self.batch.movers(rows) != NO_MOVER]):
                return
            self.turns_taken += len(rows)
            yield rows

    def rewards(self) -> np.ndarray:
        """The responder's, in each game."""
        return self.game.rated(self.batch.returns(self.rows))[self._is_own]
