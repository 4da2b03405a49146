"""A batch of one game, as a person plays it: by the names of its moves, and with a log."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from duwang_agents import plain_text
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec, Move

ROW = np.zeros(1, np.int64)


class _Decision(NamedTuple):
    seat: int
    view: object
    events: list[Move]  # what the seat has seen happen since its last decision


class BatchGame:
    def __init__(self, spec: GameSpec, batch: GameBatch) -> None:
        self.spec, self.batch = spec, batch
        self._moves: list[str] = []
        self._decisions: list[_Decision] = []  # one for each move, and the one now asked
        self._heard = [0] * spec.seats
        self._note_decision()

    def _note_decision(self) -> None:
        mover = int(self.batch.movers(ROW)[0])
        self.player = None if mover == NO_MOVER else mover
        self._actions: dict[str, int] = {}
        if self.player is not None:
            self._actions = plain_text.named_moves(self.batch.move_names(0))
            view = self.view(mover)
            # A log can be slow to read, and only a dict has changes to put between its lines.
            news = self._news(mover) if isinstance(view, Mapping) else []
            self._decisions.append(_Decision(mover, view, news))
            self._heard[mover] += len(news)

    def _news(self, seat: int) -> list[Move]:
        return self.batch.log(0, seat, self._heard[seat])

    @property
    def legal(self) -> Sequence[str]:
        return list(self._actions)

    def action_of(self, move: str) -> int:
        return self._actions[move]

    def play(self, move: int | str, /) -> None:
        if not isinstance(move, str):
            move = next(name for name, action in self._actions.items() if action == move)
        self.batch.play(ROW, np.array([self._actions[move]]))
        self._moves.append(move)
        self._note_decision()

    def record(self) -> dict[str, Any]:
        return {"moves": list(self._moves)}

    def view(self, seat: int, /) -> object:
        """The mover's observation will do, if the game has nothing more readable."""
        view = self.batch.view(0, seat)
        return self.batch.observe(ROW)[0][0] if view is None and seat == self.player else view

    def log(self, seat: int | None, names: Sequence[str]) -> list[str]:
        """What a seat knows: its events, and how its view changed from one of its decisions to the
        next. It is not shown the views in between. With no seat, it is every move."""
        if seat is None:
            made = zip(self._decisions, self._moves, strict=False)
            return [plain_text.event_text((each.seat, move), names) for each, move in made]
        decisions = [each for each in self._decisions if each.seat == seat]
        last = self.view(seat) if self.player is None else None
        decisions.append(_Decision(seat, last, self._news(seat)))
        lines, before = [], None
        for _, view, events in decisions:
            lines += [plain_text.event_text(each, names) for each in events]
            lines += [f"  {line}" for line in plain_text.change_lines(before, view)]
            before = view
        return lines
