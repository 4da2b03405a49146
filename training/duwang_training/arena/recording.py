"""Keeping a block's games as records."""

from typing import Any

import numpy as np

from duwang_env.duwang.engine.log import CARD, KIND, Result
from duwang_env.duwang.game import RECORD_FORMAT
from duwang_env.duwang.notation import ACTION_NAMES
from duwang_env.duwang.tables import Tables


class Recorder:
    """A watcher for `duel`."""

    def begin(self, tables: Tables) -> None:
        self.records: list[dict[str, Any]] = [
            {"format": RECORD_FORMAT, "rules": tables.rules.changes(), "draws": [], "moves": []}
            for _ in tables.rows
        ]
        self.forfeited: set[int] = set()
        self._note_draws(tables, tables.rows)

    def moved(
        self, tables: Tables, rows: np.ndarray, before: np.ndarray, actions: np.ndarray
    ) -> None:
        legal = before["legal"] >> actions & 1 == 1
        self.forfeited.update(rows[~legal].tolist())
        self._note("moves", rows[legal], actions[legal])
        self._note_draws(tables, rows)

    def _note_draws(self, tables: Tables, rows: np.ndarray) -> None:
        events, event_rows = tables.events(rows)
        draws = events[:, KIND] == Result.DRAW
        self._note("draws", event_rows[draws], events[draws, CARD])

    def _note(self, key: str, rows: np.ndarray, actions: np.ndarray) -> None:
        for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
            self.records[row][key].append(ACTION_NAMES[action])
