"""Duwang as an OpenSpiel game. Every draw is a chance node, and its outcome is the card's id."""

import json
from collections.abc import Callable
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from duwang_env.core.errors import InputError
from duwang_env.duwang.engine.cards import ACTIONS, CARDS, NO_CARD
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, SLICES
from duwang_env.duwang.engine.log import CARD, KIND, Consequence
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import ACTION_NAMES, DECISIONS, action_id
from duwang_env.duwang.rules import Rules
from duwang_env.duwang.views import HIDDEN, Event, Viewer

NAME = "python_duwang"
_MOST_DECISIONS_A_TURN = 200  # nearly each spends a card, and a hand has at most 26
_LARGEST_HISTORY = 20_000  # numbers in an information state tensor
# Under known rules, every other event follows from these.
_RECALLED = {"draw", "show", "reveal", *DECISIONS}
_Past = dict[Viewer, list[Event]]
_NO_PAST: _Past = {0: [], 1: [], "spectator": [], "referee": []}
# A parameter cannot be a list or a table, and a game's name cannot hold a comma within one. So
# these are JSON, which may be percent-encoded.
_AS_TEXT = {"roster": "{}", "characters": "[]"}
_TYPE = pyspiel.GameType(
    short_name=NAME,
    long_name="Duwang",
    dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
    chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
    information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
    utility=pyspiel.GameType.Utility.ZERO_SUM,
    reward_model=pyspiel.GameType.RewardModel.TERMINAL,
    max_num_players=2,
    min_num_players=2,
    provides_information_state_string=True,
    provides_information_state_tensor=True,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=Rules().to_dict() | _AS_TEXT,
)


def parameters(rules: Rules) -> dict[str, Any]:
    """The changes from the defaults, as `pyspiel.load_game` takes them."""
    return {
        name: quote(json.dumps(value, separators=(",", ":")), '{}[]":')
        if name in _AS_TEXT
        else value
        for name, value in rules.changes().items()
    }


class DuwangGame(pyspiel.Game):
    """`perfect_recall` says whether the information state tensor holds the player's whole
    history. Under rules that would make it too large, it is the observation alone."""

    def __init__(self, params: dict[str, Any] | None = None) -> None:
        given = params or {}
        decoded = {name: unquote(given[name]) for name in _AS_TEXT if name in given}
        self.rules = Rules.from_dict(given | decoded)
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=CARDS,
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=self.rules.max_turns * _MOST_DECISIONS_A_TURN,
        )
        encoded = parameters(self.rules)
        texts = {
            name: encoded.get(name, empty) for name, empty in _AS_TEXT.items() if name in given
        }
        super().__init__(_TYPE, info, given | texts)
        self.perfect_recall = _history_shape(self.rules)[0] > 0

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickle rebuilds only the C++ half of the object.
        return type(self), (parameters(self.rules),)

    def new_initial_state(self) -> "DuwangState":
        return DuwangState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.max_game_length()

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        if params or (kind and (not kind.public_info or kind.private_info.name != "SINGLE_PLAYER")):
            raise InputError("Duwang offers only a player's own view, with no parameters")
        return _Observer(self.rules, recall=bool(kind and kind.perfect_recall))


class _Progress:
    """The engine makes a move and all its draws at once. So a move is tried again with the
    cards chosen so far, until it needs no more. Nothing here changes, so clones can share it."""

    def __init__(
        self, rules: Rules, before: Game | None, move: int, draws: tuple[int, ...], past: _Past
    ) -> None:
        self.past = past  # what each viewer knew when the game was resampled
        self.rules, self.before, self.move, self.draws = rules, before, move, draws
        if before is None:
            self.game = Game(rules, seed=0, draws=[ACTION_NAMES[card] for card in draws])
        else:
            self.game = before.copy()
            self.game._script, self.game._drawn_from_script = list(draws), 0
            self.game._play(move)
        events = self.game._raw_events(since=-1)
        draw_events = np.flatnonzero(events[:, KIND] == Consequence.DRAW)
        self.drawing = len(draw_events) > len(draws)
        self.untold = len(events) - draw_events[len(draws)] if self.drawing else 0

    def __deepcopy__(self, memo: object) -> "_Progress":
        return self

    def pile(self) -> list[int]:
        """The cards that the next draw may give, found by undoing those that are yet to come."""
        to_come = self.game._raw_events(since=-1)[-self.untold :].tolist()
        cards: set[int] = set()
        for event in to_come:
            if event[KIND] == Consequence.RESHUFFLE:
                return sorted(cards)
            if event[KIND] == Consequence.DRAW:
                cards.add(event[CARD])
        left = int(self.game._state[0]["pile"])
        return sorted(cards | {card for card in range(CARDS) if left >> card & 1})


class DuwangState(pyspiel.State):
    """`world` starts it in mid-game, as from `Game.resample`. Its history starts there too."""

    def __init__(self, game: DuwangGame, world: Game | None = None, past: _Past = _NO_PAST) -> None:
        super().__init__(game)
        self._progress = (
            _at(world, past) if world else _Progress(game.rules, None, NO_CARD, (), past)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return _deserialized, (self.get_game(), self.serialize())

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "DuwangState":
        """A random state in which `player` has the same information state, as `Game.resample`
        deals it. Its `history()` starts anew, and the opponent recalls only what was public."""
        if self._progress.drawing:
            raise InputError("a chance node cannot be resampled; draw its cards first")
        world = self.duwang.resample(player, seed=int(sampler() * 2**53))
        public, own = self.events("spectator"), self.events(player)
        past: _Past = {player: own, "referee": own, 1 - player: public, "spectator": public}
        return DuwangState(self.get_game(), world, past)

    @property
    def duwang(self) -> Game:
        """The referee's game, as it stood at the latest decision."""
        progress = self._progress
        if not progress.drawing:
            return progress.game
        if progress.before is None:
            raise InputError("the cards are still being dealt")
        return progress.before

    def current_player(self) -> int:
        if self._progress.drawing:
            return pyspiel.PlayerId.CHANCE
        player = self._progress.game.player
        return pyspiel.PlayerId.TERMINAL if player is None else player

    def is_terminal(self) -> bool:
        return not self._progress.drawing and self._progress.game.player is None

    def _legal_actions(self, player: int) -> list[int]:
        legal = int(self._progress.game._state[0]["legal"])
        return [action for action in range(ACTIONS) if legal >> action & 1]

    def chance_outcomes(self) -> list[tuple[int, float]]:
        pile = self._progress.pile()
        return [(card, 1 / len(pile)) for card in pile]

    def _apply_action(self, action: int) -> None:
        now, action = self._progress, action_id(action)
        if not now.drawing:
            self._progress = _Progress(now.rules, now.game, action, (), now.past)
        else:
            draws = (*now.draws, action)
            self._progress = _Progress(now.rules, now.before, now.move, draws, now.past)

    def _action_to_string(self, player: int, action: int) -> str:
        name = ACTION_NAMES[action]
        return f"draw {name}" if player == pyspiel.PlayerId.CHANCE else name

    def returns(self) -> list[float]:
        outcome = self._progress.game.outcome if self.is_terminal() else None
        if outcome is None or outcome.winner is None:
            return [0.0, 0.0]
        return [1.0 if player == outcome.winner else -1.0 for player in (0, 1)]

    def events(self, viewer: Viewer) -> list[Event]:
        events = self._progress.game.events(viewer)
        return self._progress.past[viewer] + events[: len(events) - self._progress.untold]

    def told(self, viewer: Viewer) -> str:
        return ", ".join(
            " ".join(str(part) for part in event if part is not None)
            for event in self.events(viewer)
        )

    def __str__(self) -> str:
        return self.told("referee")


def _deserialized(game: DuwangGame, text: str) -> DuwangState:
    return game.deserialize_state(text)


def _at(world: Game, past: _Past) -> _Progress:
    progress = object.__new__(_Progress)
    progress.rules, progress.game, progress.past = world.rules, world, past
    progress.drawing, progress.untold = False, 0
    return progress


def _history_shape(rules: Rules) -> tuple[int, int]:
    """A row for each event that a player could need to recall, or none if that is too many.

    With a hand limit of h, a turn has at most 3h cards played, 3h drawn by one player, 2h
    revealed and 2h + 4 other moves. The deal draws h more.
    """
    rows = rules.max_turns * (10 * rules.hand_limit + 4) + rules.hand_limit
    columns = len(_history_columns(rules))
    return (rows if rows * columns <= _LARGEST_HISTORY else 0), columns


def _history_columns(rules: Rules) -> list[str]:
    return ["mine", *rules.deck.split(), *ACTION_NAMES[CARDS:], HIDDEN]


class _Observer:
    """While cards are being drawn, the observation is that of the decision before."""

    def __init__(self, rules: Rules, recall: bool) -> None:
        rows, columns = _history_shape(rules) if recall else (0, 0)
        self._recall = recall
        self._columns = {name: column for column, name in enumerate(_history_columns(rules))}
        self.tensor = np.zeros(OBSERVATION_SIZE + rows * columns, np.float32)
        self.dict = {name: self.tensor[part] for name, part in SLICES.items()}
        if rows:
            self.dict["history"] = self.tensor[OBSERVATION_SIZE:].reshape(rows, columns)

    def set_from(self, state: DuwangState, player: int) -> None:
        self.tensor[:OBSERVATION_SIZE] = _observation(state, player)
        if (history := self.dict.get("history")) is None:
            return
        history[:], row = 0, 0
        for kind, who, card, _ in state.events(player):
            if card and kind in _RECALLED and (kind != "draw" or who == player):
                history[row, 0], history[row, self._columns[card]] = who == player, 1
                row += 1

    def string_from(self, state: DuwangState, player: int) -> str:
        seen = _observation(state, player)
        now = " ".join(f"{column}:{seen[column]:g}" for column in np.flatnonzero(seen).tolist())
        return f"{state.told(player)} | {now}" if self._recall else now


def _observation(state: DuwangState, player: int) -> np.ndarray:
    if state._progress.drawing and state._progress.before is None:
        return np.zeros(OBSERVATION_SIZE, np.float32)
    return state.duwang.observe(player)["observation"]


pyspiel.register_game(_TYPE, DuwangGame)
