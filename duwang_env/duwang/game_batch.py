"""The referee's array of games: the checked way into the engine for every interface."""

import numpy as np

from duwang_env.core.errors import IllegalMoveError, InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.chance import streams
from duwang_env.duwang.engine.layout import HIGH, OBSERVATION_SIZE, SLICES, VIEW
from duwang_env.duwang.engine.log import LOG, MAX_EVENTS
from duwang_env.duwang.engine.state import NOBODY, OVER, STATE, Decision
from duwang_env.duwang.notation import ACTION_NAMES, names
from duwang_env.duwang.rules import Rules, packed
from duwang_env.duwang.spaces import checked_actions

PLAYERS = ("player_0", "player_1")


def forfeits_on(illegal: str) -> bool:
    one_of("illegal", illegal, ("raise", "forfeit"))
    return illegal == "forfeit"


def refusal(state: np.void, action: int, prefix: str = "") -> InputError:
    if not 0 <= action < ACTIONS:
        return InputError(f"{prefix}an action must be from 0 to {ACTIONS - 1}, not {action}")
    if state["decision"] == OVER:
        return IllegalMoveError(
            f"{prefix}{ACTION_NAMES[action]} cannot be played: the game is over"
        )
    return IllegalMoveError(
        f"{prefix}{ACTION_NAMES[action]} (action {action}) is not legal for "
        f"{PLAYERS[state['mover']]} at the {Decision(state['decision']).name.lower()} decision; "
        f"legal: {', '.join(names(state['legal']))}"
    )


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


class DuwangBatch:
    """Games that move on their own and stay as they end. `rows` are the caller's own indices."""

    def __init__(self, size: int, rules: Rules, *, logged: bool = False) -> None:
        self.rules = rules
        self.rows = np.arange(size)
        self.states = np.zeros(size, STATE)
        self.logs = np.zeros(size if logged else 1, LOG)
        self.logs["on"] = logged

    def seed(self, seed: int | None, deals: np.ndarray | None = None) -> None:
        """Give each game the stream of its deal's number, which by default is its row."""
        numbers = self.rows if deals is None else deals
        self.states["stream"] = streams(derive(seed, "deals"), numbers)

    def start(self, rows: np.ndarray) -> None:
        kernels.start_games(self.states, packed(self.rules), self.logs, rows)

    def check(self, rows: np.ndarray, actions: object, *, forfeits: bool = False) -> np.ndarray:
        checked = checked_actions(actions, len(rows))
        index = kernels.first_refused(self.states, rows, checked, forfeits)
        if index != kernels.ALL_LEGAL:
            row = rows[index]
            raise refusal(self.states[row], int(checked[index]), f"game {row}: ")
        return checked

    def play(self, rows: np.ndarray, actions: object, *, forfeits: bool = False) -> None:
        checked = self.check(rows, actions, forfeits=forfeits)
        kernels.play_games(self.states, packed(self.rules), self.logs, rows, checked)

    def observe(
        self, rows: np.ndarray, players: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        return observe(self.states, self.rules, rows, players)

    def events(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The events of each row's latest step, in order, and the row of each."""
        sizes = self.logs["size"][rows]
        index, slot = np.nonzero(np.arange(min(sizes.max(initial=0), MAX_EVENTS)) < sizes[:, None])
        return self.logs["events"][rows[index], slot], rows[index]

    @property
    def over(self) -> np.ndarray:
        return self.states["decision"] == OVER

    def rewards(self, players: np.ndarray | int) -> np.ndarray:
        """For one player a game: +1, -1, or 0 while there is no winner."""
        winners = self.states["winner"]
        return np.where(winners == NOBODY, 0, np.where(winners == players, 1, -1))
