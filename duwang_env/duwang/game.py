"""One game, with its history."""

import copy
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, NamedTuple, Self

import numpy as np

from duwang_env.core.arrays import checked_observations
from duwang_env.core.errors import InputError, one_of
from duwang_env.core.seeds import derive
from duwang_env.core.streams import streams
from duwang_env.duwang.engine import kernels
from duwang_env.duwang.engine.cards import ACTIONS
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, VIEW
from duwang_env.duwang.engine.log import KIND, LOG, MAX_SCRIPT, Consequence
from duwang_env.duwang.engine.state import NOBODY, OVER, STATE
from duwang_env.duwang.game_batch import determinize, record_of, refusal
from duwang_env.duwang.notation import ACTION_NAMES, DECISIONS, action_id, card_ids, card_set, names
from duwang_env.duwang.positions import StartPosition, checked_position
from duwang_env.duwang.rendering import captions, pictures
from duwang_env.duwang.rules import Rules, RulesLike, checked_rules, packed
from duwang_env.duwang.views import VIEWERS, Event, View, Viewer, readable_events, readable_view

_ONLY_ROW = np.zeros(1, np.int64)
_AS_ARRAY = list(np.arange(ACTIONS)[:, None])


class Outcome(NamedTuple):
    """How a game ended.

    Attributes:
        winner: The seat that won, or None at the turn limit.
        reason: "knockout", "turn_limit" or "forfeit".

    Example:
        >>> game = Game({"max_turns": 1}, seed=0)
        >>> while not game.outcome:
        ...     game.play(game.legal[0])
        >>> game.outcome
        Outcome(winner=None, reason='turn_limit')
    """

    winner: int | None
    reason: Literal["knockout", "turn_limit", "forfeit"]


class Game:
    """A game of Duwang as its referee holds it. Give a player only `observe`, `view` or `events`.

    Args:
        rules: `Rules`, or a dict of changes from the defaults.
        seed: The seed of the cards. Without one, they differ on each run.
        position: A position to start from instead of a deal, written as in a record.
        draws: The names of the first cards to be drawn. Random draws follow.

    Example:
        >>> game = Game(seed=1)
        >>> game.player, game.decision
        (0, 'main')
        >>> game.play(game.legal[0])
    """

    def __init__(
        self,
        rules: RulesLike = None,
        *,
        seed: int | None = None,
        position: Mapping[str, Any] | None = None,
        draws: str | Iterable[str] = (),
    ) -> None:
        self._set_up(checked_rules(rules), _stream(seed, "deals"))
        self._begin(position, draws)

    def _set_up(self, rules: Rules, stream: np.uint64) -> None:
        self._rules = rules
        self._packed = packed(rules)
        self._state = np.zeros(1, STATE)
        self._state["stream"] = stream
        self._log = np.zeros(1, LOG)
        self._log["on"] = True
        self._position: StartPosition | None = None
        self._script: list[int] = []
        self._drawn_from_script = 0
        self._moves: list[int] = []
        self._events: list[bytes] = []
        self._dealt = False

    def _begin(self, position: Mapping[str, Any] | None, draws: str | Iterable[str]) -> None:
        self._script = card_ids("draws", draws)
        self._dealt = True
        if position is None:
            self._run(kernels.start_games, _ONLY_ROW)
            return
        start = self._position = checked_position(position, self._rules)
        hands = np.array([card_set(map(action_id, hand)) for hand in start["hands"]], np.int64)
        hp, discards = np.array(start["hp"], np.int64), card_set(map(action_id, start["discards"]))
        self._run(kernels.start_at, start["turn_owner"], hp, hands, discards)

    def _sibling(self, stream: np.uint64) -> Self:
        game = object.__new__(type(self))
        game._set_up(self._rules, stream)
        return game

    def _next_deal(self, position: Mapping[str, Any] | None, draws: str | Iterable[str]) -> Self:
        """A new game that continues this one's random stream, as a batch's next game does."""
        game = self._sibling(self._state["stream"][0])
        game._begin(position, draws)
        return game

    def _run(self, kernel: Callable[..., object], *arguments: object) -> None:
        log = self._log[0]
        if self._drawn_from_script == len(self._script):
            kernel(self._state, self._packed, self._log, *arguments)
        else:
            before = self._state.copy()
            cards = self._script[self._drawn_from_script : self._drawn_from_script + MAX_SCRIPT]
            log["script"][: len(cards)], log["script_size"] = cards, len(cards)
            kernel(self._state, self._packed, self._log, *arguments)
            used, failed = int(log["script_used"]), log["script_failed"]
            log["script_size"] = log["script_used"] = log["script_failed"] = 0
            if failed:
                self._state = before
                raise InputError(
                    f"draw {self._drawn_from_script + used + 1} is {ACTION_NAMES[cards[used]]}, "
                    "which is not in the draw pile at that point"
                )
            self._drawn_from_script += used
        self._events.append(log["events"][: log["size"]].tobytes())

    @property
    def rules(self) -> Rules:
        return self._rules

    @property
    def player(self) -> int | None:
        """Who is asked now; None once the game is over."""
        state = self._state[0]
        return None if state["decision"] == OVER else int(state["mover"])

    @property
    def decision(self) -> str | None:
        decision = self._state[0]["decision"]
        return None if decision == OVER else DECISIONS[decision]

    @property
    def legal(self) -> tuple[str, ...]:
        return names(self._state[0]["legal"])

    @property
    def outcome(self) -> Outcome | None:
        state = self._state[0]
        if state["decision"] != OVER:
            return None
        if state["winner"] == NOBODY:
            return Outcome(None, "turn_limit")
        return Outcome(int(state["winner"]), "forfeit" if state["hp"].all() else "knockout")

    def play(self, moves: int | str, /) -> None:
        """Make one move by id, or any number by name, as in "S7 H6 pass". It is all or nothing."""
        if not isinstance(moves, str):
            self._play(action_id(moves))
            return
        trial = self.copy()
        for name in moves.split() or [moves]:
            trial._play(action_id(name))
        self.__dict__ = trial.__dict__

    def _play(self, action: int, forfeits: bool = False) -> None:
        legal = int(self._state[0]["legal"])
        allowed = legal >> action & 1
        if not (allowed or (forfeits and legal)):
            raise refusal(self._state[0], action)
        self._run(kernels.play_games, _ONLY_ROW, _AS_ARRAY[action])
        if allowed:
            self._moves.append(action)

    def observe(self, player: int, /) -> dict[str, np.ndarray]:
        """The player's `observation` and `action_mask`, which is all zeros while they wait."""
        one_of("player", player, (0, 1))
        return self._observe(int(player), np.empty(1, VIEW))

    def _observe(self, player: int, view: np.ndarray) -> dict[str, np.ndarray]:
        observation = np.empty((1, OBSERVATION_SIZE), np.float32)
        mask = np.empty((1, ACTIONS), np.int8)
        kernels.observe_games(
            self._state, self._packed, _ONLY_ROW, _AS_ARRAY[player], view, observation, mask
        )
        return {"observation": observation[0], "action_mask": mask[0]}

    def view(self, viewer: Viewer) -> View:
        """The table as 0, 1, a "spectator" (no hands) or the "referee" (both) sees it."""
        one_of("viewer", viewer, VIEWERS)
        seats = np.empty(2, VIEW)
        for player in (0, 1):
            self._observe(player, seats[player : player + 1])
        winner = self.outcome.winner if self.outcome else None
        return readable_view(viewer, list(seats), self.legal, winner, self.player is None)

    def events(self, viewer: Viewer, since: int = 0) -> list[Event]:
        """All that has happened but the first `since` events, with "?" for unseen cards."""
        one_of("viewer", viewer, VIEWERS)
        return readable_events(viewer, self._raw_events()[since:])

    def _raw_events(self, since: int = 0) -> np.ndarray:
        return np.frombuffer(b"".join(self._events[since:]), np.int16).reshape(-1, 4)

    def _latest_draws(self) -> int:
        return int((self._raw_events(since=-1)[:, KIND] == Consequence.DRAW).sum())

    def copy(self) -> Self:
        """An independent game with the same past, and the same cards to come."""
        twin = object.__new__(type(self))
        twin.__dict__ = self.__dict__.copy()
        # As bytes: NumPy copies a structured array field by field, many times slower.
        twin._state = np.frombuffer(bytearray(self._state.view(np.uint8)), STATE)
        twin._log = np.frombuffer(bytearray(self._log.view(np.uint8)), LOG)
        twin._moves, twin._events = self._moves.copy(), self._events.copy()
        return twin

    __copy__ = copy

    def resample(self, player: int, seed: int | None = None) -> Self:
        """A random game that looks the same to `player`, with no past and new cards to come."""
        observation = self.observe(player)["observation"]
        if self.player is None:
            raise InputError("the game is over, so there is nothing to resample")
        world = self._sibling(_stream(seed, "worlds"))
        determinize(world._state, self._rules, observation[None], int(self._state[0]["decision"]))
        return world

    @classmethod
    def from_observation(
        cls, observation: np.ndarray, rules: RulesLike = None, *, seed: int | None = None
    ) -> Self:
        """A random game in which the player to move has this observation."""
        if np.shape(observation) != (OBSERVATION_SIZE,):
            raise InputError(
                f"the observation must have shape ({OBSERVATION_SIZE},), "
                f"not {np.shape(observation)}"
            )
        seen = checked_observations([observation], (OBSERVATION_SIZE,))
        world = object.__new__(cls)
        world._set_up(checked_rules(rules), _stream(seed, "worlds"))
        determinize(world._state, world._rules, seen)
        return world

    def record(self) -> dict[str, Any]:
        """The game so far as a JSON-ready record. It shows both hands."""
        if not self._dealt:
            raise InputError("a resampled game has no past, so it has no record")
        start = {"position": copy.deepcopy(self._position)} if self._position else {}
        return record_of(self._rules, self._raw_events(), self._moves) | start

    def __str__(self) -> str:
        return captions.text(self.view("spectator"))

    def _repr_svg_(self) -> str:
        return pictures.svg(self.view("spectator"))


def _stream(seed: int | None, purpose: str) -> np.uint64:
    return streams(derive(seed, purpose), _ONLY_ROW)[0]
