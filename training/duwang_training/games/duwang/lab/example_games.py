"""Typical and extreme games of a match, as records."""

import numpy as np

from duwang_env.core.spec import GameSpec
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_training.games.duwang.lab.tally import PlayTally
from duwang_training.lab.counts import Example

_MOST_MOVES = 2**21  # several times those of the longest game that the rules allow
_TITLES = {
    "typical": "A game of the usual length: {} turns",
    "finisher": "The most HP taken by finishers: {}",
    "comeback": "The greatest comeback: from {} HP behind",
    "one_turn_kill": "The greatest one-turn kill: from {} HP",
    "longest": "The longest game that somebody won: {} turns",
    "stall": "A stall: no winner after {} turns",
}


class ExampleTally(PlayTally):
    """Also keeps the moves of its games, or of fewer if they are long."""

    def __init__(self, games: int, game: GameSpec) -> None:
        super().__init__(games)
        self._game = game
        self._moves: list[np.ndarray] = []  # of each round: its rows, and their actions
        self._kept, self._size = games, 0  # the games kept, and their moves

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        super().moved(batch, rows, before, actions)
        self._moves.append(np.array([rows, actions], np.int16)[:, rows < self._kept])
        self._size += self._moves[-1].shape[1]
        if self._size > _MOST_MOVES:
            moves = np.concatenate(self._moves, axis=1)
            self._kept = int(moves[0].max()) // 2 + 1
            self._moves = [moves[:, moves[0] < self._kept]]
            self._size = self._moves[0].shape[1]

    def examples(self, seed: int) -> dict[str, Example]:
        counts = {name: each[: self._kept] for name, each in self.counts.items()}
        moves = np.concatenate(self._moves, axis=1)
        turns, decided = counts["turns"], counts["decided"]
        sizes = {
            "typical": np.where(turns == np.sort(turns)[len(turns) // 2], turns, 0),
            "finisher": counts["lost to finishers"],
            "comeback": counts["comeback"],
            "one_turn_kill": counts["last attack"],
            "longest": np.where(decided, turns, 0),
            "stall": np.where(decided, 0, turns),
        }
        found, only = {}, np.zeros(1, np.int64)
        for kind, each in sizes.items():
            if size := int(each[row := each.argmax()]):
                batch = self._game.batch(1, history=True)
                batch.deal(only, seed, only + row)
                for action in moves[1, moves[0] == row]:
                    batch.play(only, only + action)
                record = batch.record(0) | {"title": _TITLES[kind].format(size)}
                found[kind] = Example(record, 0 if kind == "typical" else size)
        return found
