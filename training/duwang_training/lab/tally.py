"""The watcher of any game's self-play: its counters, and the moves that are made."""

from typing import TYPE_CHECKING, Any

import numpy as np

from duwang_env.core.errors import unknown
from duwang_env.core.spec import NO_MOVER, GameBatch
from duwang_training.lab.counts import MOVE_COUNTS, Counts, Tally
from duwang_training.lab.figures import NUMBER, SHARE, Figure
from duwang_training.stats.intervals import rate

if TYPE_CHECKING:
    from duwang_training.lab.game import Lab

OWN_COUNT = "counter "  # before a name that the game chose, which may be any
_MOST_MASKS = 2**24  # bytes, of the games whose moves are counted


def counter_figures(name: str, counts: Counts, key: str) -> dict[str, Figure]:
    return {
        f"{name}.per_game": Figure(NUMBER, counts.per_game(key)),
        f"{name}.games_with": Figure(SHARE, rate(counts[key] != 0)),
    }


class CountingTally(Tally):
    """It looks at the legal moves itself, since an agent need not."""

    def __init__(self, games: int, lab: "Lab[Any]") -> None:
        super().__init__(games)
        self._lab, self._rows = lab, np.arange(games)
        actions = len(lab.game.action_names)
        self._legal = np.zeros((min(games, _MOST_MASKS // actions), actions), np.bool_)
        for name in MOVE_COUNTS:
            self.counts[name] = np.zeros((1, actions))

    def begin(self, batch: GameBatch) -> None:
        self._batch = batch
        self._look(self._rows)

    def moved(self, batch: GameBatch, rows: np.ndarray, before: Any, actions: np.ndarray) -> None:
        super().moved(batch, rows, before, actions)
        for name, amounts in self._lab.count(batch, rows, before, actions).items():
            if name not in self._lab.counters:
                raise unknown("counter", name, self._lab.counters)
            self.counts[name][rows] += amounts
        watched = rows < len(self._legal)
        self._count_moves(self._legal[rows[watched]], actions[watched])
        self._look(rows)

    def _look(self, rows: np.ndarray) -> None:
        rows = rows[rows < len(self._legal)]
        if len(rows := rows[self._batch.movers(rows) != NO_MOVER]):
            self._legal[rows] = self._batch.observe(rows)[1]

    def _count_moves(self, legal: np.ndarray, actions: np.ndarray) -> None:
        options = legal.sum(axis=1)
        choice = options > 1
        self.counts["moves legal"] += legal.sum(axis=0)
        self.counts["moves offered"] += legal[choice].sum(axis=0)
        self.counts["moves by luck"] += (1 / options[choice]) @ legal[choice]
        np.add.at(self.counts["moves chosen"][0], actions[choice], 1)

    def end(self) -> None:
        for row, counts in enumerate(self._batch.counts(self._rows)):
            for name, amount in counts.items():
                self.counts[f"{OWN_COUNT}{name}"][row] = amount
