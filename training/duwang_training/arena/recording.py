"""Keeping a block's games as records."""

from typing import Any

import numpy as np

from duwang_env.duwang.engine.log import CARD, KIND, Result
from duwang_env.duwang.game import RECORD_FORMAT
from duwang_env.duwang.game_batch import DuwangBatch
from duwang_env.duwang.notation import ACTION_NAMES


class Recorder:
    """A watcher for `duel`."""

    def begin(self, batch: DuwangBatch) -> None:
        self.records: list[dict[str, Any]] = [
            {"format": RECORD_FORMAT, "rules": batch.rules.changes(), "draws": [], "moves": []}
            for _ in batch.rows
        ]
        self.forfeited: set[int] = set()
        self._note_draws(batch, batch.rows)

    def moved(
        self, batch: DuwangBatch, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        legal = before["legal"] >> actions & 1 == 1
        self.forfeited.update(rows[~legal].tolist())
        self._note("moves", rows[legal], actions[legal])
        self._note_draws(batch, rows)

    def _note_draws(self, batch: DuwangBatch, rows: np.ndarray) -> None:
        events, event_rows = batch.events(rows)
        draws = events[:, KIND] == Result.DRAW
        self._note("draws", event_rows[draws], events[draws, CARD])

    def _note(self, key: str, rows: np.ndarray, actions: np.ndarray) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self.records[row][key].append(ACTION_NAMES[action])
