"""Duwang as an OpenSpiel game. Every draw is a chance node, and its outcome is the card's id."""

import dataclasses
from typing import Any

import numpy as np
import pyspiel

from duwang_env.core.errors import InputError
from duwang_env.duwang.engine.cards import ACTIONS, CARDS, NO_CARD
from duwang_env.duwang.engine.layout import OBSERVATION_SIZE, SLICES
from duwang_env.duwang.engine.log import CARD, KIND, Result
from duwang_env.duwang.game import Game
from duwang_env.duwang.notation import ACTION_NAMES, action_id
from duwang_env.duwang.rules import Rules

NAME = "python_duwang"
_MOST_DECISIONS_A_TURN = 200  # nearly each spends a card, and a hand has at most 26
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
    provides_information_state_tensor=False,
    provides_observation_string=True,
    provides_observation_tensor=True,
    parameter_specification=dataclasses.asdict(Rules()),
)


class DuwangGame(pyspiel.Game):
    def __init__(self, params: dict[str, Any] | None = None) -> None:
        self.rules = Rules.from_dict(params or {})
        info = pyspiel.GameInfo(
            num_distinct_actions=ACTIONS,
            max_chance_outcomes=CARDS,
            num_players=2,
            min_utility=-1.0,
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=self.rules.max_turns * _MOST_DECISIONS_A_TURN,
        )
        super().__init__(_TYPE, info, params or {})

    def new_initial_state(self) -> "DuwangState":
        return DuwangState(self)

    def max_chance_nodes_in_history(self) -> int:
        return self.max_game_length()

    def make_py_observer(self, kind: Any = None, params: Any = None) -> "_Observer":
        if params or (kind and (not kind.public_info or kind.private_info.name != "SINGLE_PLAYER")):
            raise InputError("Duwang offers only a player's own view, with no parameters")
        return _Observer(perfect_recall=bool(kind and kind.perfect_recall))


class _Progress:
    """The engine makes a move and all its draws at once. So a move is tried again with the
    cards chosen so far, until it needs no more. Nothing here changes, so clones can share it."""

    def __init__(
        self, rules: Rules, before: Game | None, move: int, draws: tuple[int, ...]
    ) -> None:
        self.rules, self.before, self.move, self.draws = rules, before, move, draws
        if before is None:
            self.game = Game(rules, seed=0, draws=[ACTION_NAMES[card] for card in draws])
        else:
            self.game = before.copy()
            self.game._script, self.game._drawn_from_script = list(draws), 0
            self.game._play(move)
        events = self.game._raw_events(since=-1)
        draw_events = np.flatnonzero(events[:, KIND] == Result.DRAW)
        self.drawing = len(draw_events) > len(draws)
        self.untold = len(events) - draw_events[len(draws)] if self.drawing else 0

    def __deepcopy__(self, memo: object) -> "_Progress":
        return self

    def pile(self) -> list[int]:
        """The cards that the next draw may give, found by undoing those that are yet to come."""
        to_come = self.game._raw_events(since=-1)[-self.untold :].tolist()
        cards: set[int] = set()
        for event in to_come:
            if event[KIND] == Result.RESHUFFLE:
                return sorted(cards)
            if event[KIND] == Result.DRAW:
                cards.add(event[CARD])
        left = int(self.game._state[0]["pile"])
        return sorted(cards | {card for card in range(CARDS) if left >> card & 1})


class DuwangState(pyspiel.State):
    """`world` starts it in mid-game, as from `Game.resample`. Its history starts there too."""

    def __init__(self, game: DuwangGame, world: Game | None = None) -> None:
        super().__init__(game)
        self._progress = _Progress(game.rules, None, NO_CARD, ()) if world is None else _at(world)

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
            self._progress = _Progress(now.rules, now.game, action, ())
        else:
            self._progress = _Progress(now.rules, now.before, now.move, (*now.draws, action))

    def _action_to_string(self, player: int, action: int) -> str:
        return "draw " * (player == pyspiel.PlayerId.CHANCE) + ACTION_NAMES[action]

    def returns(self) -> list[float]:
        outcome = self._progress.game.outcome if self.is_terminal() else None
        if outcome is None or outcome.winner is None:
            return [0.0, 0.0]
        return [1.0 if player == outcome.winner else -1.0 for player in (0, 1)]

    def told(self, viewer: Any) -> str:
        events = self._progress.game.events(viewer)
        known = events[: len(events) - self._progress.untold]
        return ", ".join(
            " ".join(str(part) for part in event if part is not None) for event in known
        )

    def __str__(self) -> str:
        return self.told("referee")


def _at(world: Game) -> _Progress:
    progress = object.__new__(_Progress)
    progress.rules, progress.game, progress.drawing, progress.untold = world.rules, world, False, 0
    return progress


class _Observer:
    """While cards are being drawn, the tensor is that of the decision before."""

    def __init__(self, perfect_recall: bool) -> None:
        self._perfect_recall = perfect_recall
        self.tensor = np.zeros(0 if perfect_recall else OBSERVATION_SIZE, np.float32)
        self.dict = {} if perfect_recall else {n: self.tensor[part] for n, part in SLICES.items()}

    def set_from(self, state: DuwangState, player: int) -> None:
        if not self._perfect_recall:
            self.tensor[:] = _observation(state, player)

    def string_from(self, state: DuwangState, player: int) -> str:
        seen = _observation(state, player)
        now = " ".join(f"{column}:{seen[column]:g}" for column in np.flatnonzero(seen).tolist())
        return f"{state.told(player)} | {now}" if self._perfect_recall else now


def _observation(state: DuwangState, player: int) -> np.ndarray:
    if state._progress.drawing and state._progress.before is None:
        return np.zeros(OBSERVATION_SIZE, np.float32)
    return state.duwang.observe(player)["observation"]


pyspiel.register_game(_TYPE, DuwangGame)
