"""The referee's array of games: the checked way into the engine for every interface."""

from typing import Any

import numpy as np

from duwang_env.core.arrays import checked_actions
from duwang_env.core.errors import IllegalMoveError, InputError
from duwang_env.core.seeds import derive
from duwang_env.core.spec import FORFEIT, NO_MOVER, GameBatch
from duwang_env.core.streams import streams
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.jit import kernel
from duwang_env.duwang.engine.layout import HIGH, OBSERVATION_SIZE, SLICES, VIEW
from duwang_env.duwang.engine.log import CARD, KIND, LOG, Consequence
from duwang_env.duwang.engine.state import NOBODY, OVER, STATE
from duwang_env.duwang.history import History
from duwang_env.duwang.notation import ACTION_NAMES, DECISIONS, names
from duwang_env.duwang.rules import Rules, packed
from duwang_env.duwang.views import Event

RECORD_FORMAT = "duwang-record/1"
PLAYERS = ("player_0", "player_1")
_RETURNS = np.array([[1.0, -1.0], [-1.0, 1.0], [0.0, 0.0]])  # by winner, with NOBODY last


def refusal(state: np.void, action: int, prefix: str = "") -> InputError:
    if not 0 <= action < ACTIONS:
        return InputError(f"{prefix}an action must be from 0 to {ACTIONS - 1}, not {action}")
    if state["decision"] == OVER:
        return IllegalMoveError(
            f"{prefix}{ACTION_NAMES[action]} cannot be played: the game is over"
        )
    return IllegalMoveError(
        f"{prefix}{ACTION_NAMES[action]} (action {action}) is not legal for "
        f"{PLAYERS[state['mover']]} at the {DECISIONS[state['decision']]} decision; "
        f"legal: {', '.join(names(state['legal']))}"
    )


def record_of(rules: Rules, events: np.ndarray, moves: list[int]) -> dict[str, Any]:
    return {
        "format": RECORD_FORMAT,
        "rules": rules.changes(),
        "draws": [ACTION_NAMES[card] for card in events[events[:, KIND] == Consequence.DRAW, CARD]],
        "moves": [ACTION_NAMES[action] for action in moves],
    }


def observe(
    states: np.ndarray, rules: Rules, rows: np.ndarray, players: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """An observation and a mask for one player in each row: by default, the mover."""
    if players is None:
        players = states["mover"][rows].astype(np.int64)
    observations = np.empty((len(rows), OBSERVATION_SIZE), np.float32)
    masks = np.empty((len(rows), ACTIONS), np.int8)
    scratch = np.empty(1, VIEW)
    kernels.observe_games(states, packed(rules), rows, players, scratch, observations, masks)
    return observations, masks


def determinize(states: np.ndarray, rules: Rules, seen: np.ndarray, pending: int = OVER) -> None:
    """Deal `states`, from their own streams, as worlds that fit the checked observations `seen`.

    Each observation gets an equal run of them. `pending` is the decision a waiting viewer awaits.
    """
    if ((seen < 0) | (seen > HIGH)).any():
        raise InputError("the observation lies outside the observation space")
    if pending == OVER and (seen[:, SLICES["decision"]].sum(axis=1) != 1).any():
        raise InputError("the observation is not that of the player to move")
    fits = kernels.determinize_games(states, packed(rules), seen, pending, np.empty(1, VIEW))
    firsts = np.arange(0, len(states), len(states) // len(seen))
    seats = seen[:, SLICES["seat"].start].astype(np.int64)
    if not (fits and np.array_equal(observe(states, rules, firsts, seats)[0], seen)):
        raise InputError("no game under these rules gives that observation")


@kernel
def _find_movers(games: np.ndarray, rows: np.ndarray, out: np.ndarray) -> None:
    for index, row in enumerate(rows):
        out[index] = NO_MOVER if games[row].decision == OVER else games[row].mover


class DuwangBatch(GameBatch):
    """`logged` keeps each game's latest events, and `history` all its events and moves."""

    def __init__(
        self, size: int, rules: Rules, *, logged: bool = False, history: bool = False
    ) -> None:
        self.rules = rules
        self.packed = packed(rules)  # to deal and play by; training may give each game its own
        self.rows = np.arange(size)
        self.states = np.zeros(size, STATE)
        self.logs = np.zeros(size if logged else 1, LOG)
        self.logs["on"] = logged
        self._history: History | None = None
        if history:
            self.keep_events()

    def seed(self, seed: int | None) -> None:
        self.states["stream"] = streams(derive(seed, "deals"), self.rows)

    def deal(
        self, rows: np.ndarray, seed: int | None = None, deals: np.ndarray | None = None
    ) -> None:
        if seed is not None:
            numbers = rows if deals is None else deals
            self.states["stream"][rows] = streams(derive(seed, "deals"), numbers)
        kernels.start_games(self.states, self.packed, self.logs, rows)
        if self._history:
            self._history.restart(rows, self.logs)

    def check(self, rows: np.ndarray, actions: object, *, forfeits: bool = False) -> np.ndarray:
        """The actions, if each is legal or, with `forfeits`, at least in the action space."""
        checked = checked_actions(actions, len(rows))
        index = kernels.first_refused(self.states, rows, checked, forfeits)
        if index != kernels.ALL_LEGAL:
            row = rows[index]
            raise refusal(self.states[row], int(checked[index]), f"game {row}: ")
        return checked

    def play(self, rows: np.ndarray, actions: np.ndarray) -> None:
        actions = checked_actions(actions, len(rows))
        if kernels.first_refused(self.states, rows, actions, False) != kernels.ALL_LEGAL:
            self.check(rows[actions != FORFEIT], actions[actions != FORFEIT])
        self.play_checked(rows, actions)

    def play_checked(self, rows: np.ndarray, actions: np.ndarray) -> None:
        """An action that is not legal forfeits."""
        kernels.play_games(self.states, self.packed, self.logs, rows, actions)
        if self._history:
            self._history.add(rows, self.logs, actions)

    def movers(self, rows: np.ndarray) -> np.ndarray:
        movers = np.empty(len(rows), np.int64)
        _find_movers(self.states, self.rows[rows], movers)
        return movers

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return observe(self.states, self.rules, rows)

    def look(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return observe(self.states, self.rules, rows, seats)[0]

    def returns(self, rows: np.ndarray) -> np.ndarray:
        return _RETURNS[self.states["winner"][rows]]

    def truncated(self, rows: np.ndarray) -> np.ndarray:
        return (self.over & (self.states["winner"] == NOBODY))[rows]

    def resample(
        self, rows: np.ndarray, seed: int | None = None, deals: np.ndarray | None = None
    ) -> "DuwangBatch":
        if self.over[rows].any():
            raise InputError("the game is over, so there is nothing to resample")
        worlds = DuwangBatch(len(rows), self.rules)
        numbers = worlds.rows if deals is None else deals
        worlds.states["stream"] = streams(derive(seed, "worlds"), numbers)
        if len(rows):
            determinize(worlds.states, self.rules, self.observe(rows)[0])
        return worlds

    def play_out(self, rows: np.ndarray, seed: int) -> None:
        games = self.states[rows]
        games["stream"] ^= np.uint64(derive(seed, "playouts"))
        kernels.play_out(games, self.packed, np.zeros(1, LOG))
        self.states[rows] = games

    def move_names(self, row: int) -> dict[int, str]:
        return {action: ACTION_NAMES[action] for action in super().move_names(row)}

    def snapshot(self, rows: np.ndarray) -> np.ndarray:
        return self.states[rows]

    def keep_events(self) -> None:
        self.logs = np.zeros(len(self.rows), LOG)
        self.logs["on"], self._history = True, History(len(self.rows))

    def clocks(self, rows: np.ndarray) -> np.ndarray | None:
        """Both seats see every event, if not its card, and a forced pass is one too."""
        return self._history.sizes[rows] if self._history else None

    def events(self, rows: np.ndarray) -> list[list[Event]]:
        assert self._history
        return self._history.news(rows, self.states["mover"][rows].astype(np.int64))

    def record(self, row: int) -> dict[str, Any]:
        assert self._history
        return record_of(self.rules, *self._history.events_and_moves(row))

    @property
    def over(self) -> np.ndarray:
        return self.states["decision"] == OVER


def after_moves(
    rules: Rules, seen: np.ndarray, games: np.ndarray, actions: np.ndarray, samples: int, key: int
) -> tuple[DuwangBatch, np.ndarray]:
    """Play each action in the same `samples` determinizations of its game, a row of `seen`.

    The batch has a run of rows for each action. With it comes a state of each game before them.
    """
    dealt = np.zeros(len(seen) * samples, STATE)
    dealt["stream"] = streams(key, np.arange(len(dealt)))
    determinize(dealt, rules, seen)
    batch = DuwangBatch(len(games) * samples, rules)
    batch.states.view(np.uint8)[:] = dealt.view(np.uint8).reshape(len(seen), -1)[games].ravel()
    batch.play(batch.rows, actions.repeat(samples))
    return batch, dealt[::samples]
