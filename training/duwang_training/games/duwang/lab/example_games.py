"""Typical and extreme games of a match, as records."""

from typing import Any

import numpy as np

from duwang_env.core.spec import GameSpec
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_training.games.duwang.lab.choices import ChoiceCounts

_MOST_MOVES = 2**21  # several times those of the longest game that the rules allow
_TITLES = {
    "typical": "A game of the usual length: {} turns",
    "finisher": "The most HP taken by finishers: {}",
    "comeback": "The greatest comeback: from {} HP behind",
    "one_turn_kill": "The greatest one-turn kill: from {} HP",
    "longest": "The longest game that somebody won: {} turns",
    "stall": "A stall: no winner after {} turns",
}


class ExampleGames(ChoiceCounts):
    """Also keeps the moves of the first block's games, or of fewer if they are long."""

    def __init__(self) -> None:
        super().__init__()
        self._moves: list[np.ndarray] = []  # of each round: its rows, and their actions
        self._games, self._size = np.iinfo(np.int16).max, 0  # the games kept, and their moves

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        super().moved(batch, rows, before, actions)
        if len(self.blocks) > 1:
            return
        self._moves.append(np.array([rows, actions], np.int16)[:, rows < self._games])
        self._size += self._moves[-1].shape[1]
        if self._size > _MOST_MOVES:
            moves = np.concatenate(self._moves, axis=1)
            self._games = int(moves[0].max()) // 2 + 1
            self._moves = [moves[:, moves[0] < self._games]]
            self._size = self._moves[0].shape[1]

    def examples(self, game: GameSpec, seed: int, mirrored: bool) -> dict[str, dict[str, Any]]:
        """By kind, a `record` and its `size`, which is larger the more extreme the game."""
        counts = {name: each[: self._games] for name, each in self.blocks[0].items()}
        moves = np.concatenate(self._moves, axis=1)
        turns, decided = counts["turns"], counts["decided"]
        sizes = {
            "typical": turns * (turns == np.sort(turns)[len(turns) // 2]),
            "finisher": counts["lost to finishers"],
            "comeback": counts["comeback"],
            "one_turn_kill": counts["last attack"],
            "longest": turns * decided,
            "stall": turns * (1 - decided),
        }
        found, only = {}, np.zeros(1, np.int64)
        for kind, each in sizes.items():
            if size := int(each[row := each.argmax()]):
                batch = game.batch(1, history=True)
                batch.deal(only, seed, only + (row // 2 if mirrored else row))
                for action in moves[1, moves[0] == row]:
                    batch.play(only, only + action)
                record = batch.record(0) | {"title": _TITLES[kind].format(size)}
                found[kind] = {"size": size * (kind != "typical"), "record": record}
        return found
