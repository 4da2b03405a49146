"""Playing an OpenSpiel game. Its moves take a microsecond, so the loops here make few calls."""

from __future__ import annotations

import contextlib
import functools
import math
import operator
import threading
from array import array
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pyspiel
from open_spiel.python.observation import INFO_STATE_OBS_TYPE, make_observation

from duwang_env.core.adapted import _AdaptedBatch, blames_the_game
from duwang_env.core.arrays import first_closed
from duwang_env.core.errors import InputError
from duwang_env.core.objects import GameObject
from duwang_env.core.seeds import Luck, numbered
from duwang_env.core.spec import NO_MOVER, Move

if TYPE_CHECKING:
    from duwang_env.core.openspiel_game import OpenSpielSpec

_CHANCE = int(pyspiel.PlayerId.CHANCE)
_State = pyspiel.State  # its methods are mapped over states, which spares binding each
_FEW_ACTIONS = 16
_COMPARED_MOVES = 12
_RESAMPLE_TRIES = 100


def _joined(lists: Iterable[list[int]]) -> list[int]:
    return functools.reduce(operator.iadd, lists, [])


class Tensors(threading.local):
    """It makes observations through a buffer, of which each thread has its own."""

    def __init__(self, spec: OpenSpielSpec) -> None:
        self._spec, self.name = spec, spec.name
        self._buffer = np.empty(int(np.prod(spec.library_shape)), np.float32)
        self._fill = self._fill_from_list
        # An observer is many times faster, but a game may have none, or lay its own out otherwise.
        with contextlib.suppress(Exception):
            observer = make_observation(spec.game, INFO_STATE_OBS_TYPE if spec.recalls else None)
            if self._agrees(observer):
                self._buffer = observer.tensor
                self._fill = getattr(observer, "_observation", observer).set_from

    @functools.cached_property
    def _endings(self) -> list[bytes]:
        """What is added to each seat's observations."""
        spec = self._spec
        seats = np.eye(spec.seats, spec.seats if spec.seat_added else 0, dtype=np.float32)
        return [each.repeat(math.prod(spec.library_shape[1:])).tobytes() for each in seats]

    def _fill_from_list(self, state: pyspiel.State, seat: int) -> None:
        tensor = state.information_state_tensor if self._spec.recalls else state.observation_tensor
        self._buffer[:] = tensor(seat)

    def _agrees(self, observer: Any) -> bool:
        game = OpenSpielState(self._spec)
        game.reset(1)
        for _ in range(_COMPARED_MOVES):
            if game.mover == NO_MOVER:
                break
            observer.set_from(game.state, game.mover)
            self._fill_from_list(game.state, game.mover)
            if not np.array_equal(observer.tensor, self._buffer):
                return False
            game.play(game.state.legal_actions()[-1])
        return observer.tensor.dtype == np.float32

    @blames_the_game
    def library(self, state: pyspiel.State, seat: int) -> np.ndarray:
        """The observation with no seat added."""
        self._fill(state, seat)
        return self._buffer.reshape(self._spec.library_shape).copy()

    @blames_the_game
    def observations(self, states: list[pyspiel.State], seats: list[int]) -> np.ndarray:
        spec, fill, buffer = self._spec, self._fill, self._buffer
        data, source, endings = bytearray(), buffer.data, self._endings
        for state, seat in zip(states, seats, strict=True):
            fill(state, seat)
            data += source  # quicker than a copy into an array
            data += endings[seat]
        observations = np.frombuffer(data, np.float32).reshape(-1, *spec.observation_space.shape)
        if spec.in_python or fill == self._fill_from_list:  # as it does if it was seen to give NaN
            spec.check_finite(observations)
        return observations

    @blames_the_game
    def masks(self, states: list[pyspiel.State]) -> np.ndarray:
        width = len(self._spec.action_names)
        if width <= _FEW_ACTIONS:
            flags = bytearray(_joined(map(_State.legal_actions_mask, states)))
            masks = np.frombuffer(flags, np.int8).reshape(len(states), width)
        else:
            legal = list(map(_State.legal_actions, states))
            masks = np.zeros((len(states), width), np.int8)
            starts = np.arange(0, masks.size, width).repeat(array("q", map(len, legal)))
            masks.reshape(-1)[starts + array("q", _joined(legal))] = 1
        if first_closed(masks.view(np.bool_)) >= 0:
            raise InputError(f"the game {self.name} asks a player to move, but allows no action")
        return masks


class OpenSpielState(GameObject):
    """Chance is drawn here, as it falls due, so a state never holds the dice to come."""

    def __init__(self, spec: OpenSpielSpec) -> None:
        self._spec = spec

    @property
    def name(self) -> str:
        return self._spec.name

    @blames_the_game
    def reset(self, seed: int) -> None:
        self.start(seed)

    def start(self, seed: int) -> int:
        self.state, self._luck = self._spec.game.new_initial_state(), Luck(seed)
        return self.find_mover()

    def find_mover(self) -> int:
        """Draw any chance that is due."""
        # OpenSpiel tests that its own games name no player once they are over.
        state, luck, in_python = self.state, self._luck, self._spec.in_python
        while (mover := state.current_player()) == _CHANCE and not (
            in_python and state.is_terminal()
        ):
            left = luck.random()
            for outcome, odds in state.chance_outcomes():  # noqa: B007
                left -= odds
                if left < 0:
                    break
            state.apply_action(outcome)
        return NO_MOVER if mover < 0 or (in_python and state.is_terminal()) else mover

    @property
    def mover(self) -> int:  # type: ignore[override]
        return NO_MOVER if self.state.is_terminal() else self.state.current_player()

    @property
    def returns(self) -> list[float]:  # type: ignore[override]
        return self.state.returns()

    def observe(self) -> tuple[np.ndarray, np.ndarray]:
        return self.look(self.mover), self._spec.tensors.masks([self.state])[0]

    def look(self, seat: int) -> np.ndarray:
        return self._spec.tensors.library(self.state, seat)

    def view(self) -> str | None:
        return self._text(self.mover)

    def view_of(self, seat: int) -> str | None:
        """Where all is open, the board says more than the list of moves."""
        return str(self.state) if self._spec.perfect_information else self._text(seat)

    @blames_the_game
    def _text(self, seat: int) -> str | None:
        spec, kind = self._spec, self._spec.game.get_type()
        # A game that wrongly claims to have no secret gives its whole history as what a seat knows.
        is_truthful = spec.perfect_information or not spec.claims_no_secret
        if kind.provides_information_state_string and is_truthful:
            return self.state.information_state_string(seat)
        return self.state.observation_string(seat) if kind.provides_observation_string else None

    @blames_the_game
    def move_names(self) -> dict[int, str]:
        state = self.state
        return {each: state.action_to_string(self.mover, each) for each in state.legal_actions()}

    @blames_the_game
    def play(self, action: int) -> None:
        self.state.apply_action(action)
        self.find_mover()

    def resample(self, seed: int) -> OpenSpielState:
        world = OpenSpielState(self._spec)
        world._luck = Luck(seed)
        is_open = self._spec.perfect_information
        world.state = self.state.clone() if is_open else self._redrawn(world._luck)
        return world

    @blames_the_game
    def _redrawn(self, luck: Luck) -> pyspiel.State:
        """Some games' own resampling now and then gives a state that does not fit."""
        mover = self.mover
        legal, text = self.state.legal_actions(), self._text(mover)
        for _ in range(_RESAMPLE_TRIES):
            state = self.state.resample_from_infostate(mover, luck.random)
            fits = state.current_player() == mover and state.legal_actions() == legal
            if fits and state.information_state_string(mover) == text:
                return state
        raise InputError(f"OpenSpiel cannot redraw this position of {self.name}")


class OpenSpielBatch(_AdaptedBatch):
    game: OpenSpielSpec
    objects: list[OpenSpielState]  # type: ignore[assignment]

    def __init__(self, game: OpenSpielSpec, size: int) -> None:
        super().__init__(game, size, functools.partial(OpenSpielState, game))
        self._states = np.empty(size, object)  # those of `objects`, to be picked out at once

    @property
    def name(self) -> str:
        return self.game.name

    @blames_the_game
    def _reset(self, rows: list[int], seeds: list[int]) -> list[int]:
        """A deal's games are adjacent, and to copy the first is quicker than to deal it again."""
        movers, dealt, copies = list[int](), None, not self.game.in_python
        for row, seed in zip(rows, seeds, strict=True):
            game = self.objects[row]
            if seed != dealt:
                first, mover, dealt = game, game.start(seed), seed if copies else None
            else:
                game.state, game._luck = first.state.clone(), Luck(first._luck.word)
            self._states[row] = game.state
            movers.append(mover)
        return movers

    def _worlds(self, rows: np.ndarray, movers: np.ndarray, seeds: list[int]) -> Self:
        batch = super()._worlds(rows, movers, seeds)
        batch._states = np.fromiter((each.state for each in batch.objects), object)
        return batch

    def observe(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        tensors, states = self.game.tensors, self._states[rows].tolist()
        masks = tensors.masks(states)
        return tensors.observations(states, self._movers[rows].tolist()), masks

    def look(self, rows: np.ndarray, seats: np.ndarray) -> np.ndarray:
        return self.game.tensors.observations(self._states[rows].tolist(), seats.tolist())

    @blames_the_game
    def _play(self, rows: np.ndarray, actions: np.ndarray) -> list[int] | np.ndarray:
        objects, states = self.objects, self._states[rows].tolist()
        list(map(_State.apply_action, states, actions.tolist()))
        if self.game.in_python:
            return [objects[row].find_mover() for row in rows.tolist()]
        movers = np.array(array("q", map(_State.current_player, states)))
        if len(due := np.flatnonzero(movers == _CHANCE)):
            movers[due] = [objects[row].find_mover() for row in rows[due].tolist()]
        return np.maximum(movers, NO_MOVER)

    @blames_the_game
    def play_out(self, rows: np.ndarray, seed: int) -> None:
        luck = Luck(numbered(seed, 1))
        bots = [
            pyspiel.make_uniform_random_bot(seat, _seed_from(luck))
            for seat in range(self.game.seats)
        ]
        for row in rows[self._movers[rows] != NO_MOVER].tolist():
            game = self.objects[row]
            pyspiel.evaluate_bots(game.state, bots, _seed_from(game._luck))
        self._movers[rows] = NO_MOVER

    def _earned(self, rows: np.ndarray) -> Iterable[Sequence[float]]:
        return map(_State.returns, self._states[rows].tolist())

    def truncated(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros(len(rows), np.bool_)

    def move_names(self, row: int) -> dict[int, str]:
        return self.objects[row].move_names()

    def _made(self, row: int) -> list[tuple[int, int]]:
        history = self.objects[row].state.full_history()
        return [(each.player, each.action) for each in history if each.player != _CHANCE]

    @blames_the_game
    def log(self, row: int, seat: int, since: int = 0) -> list[Move]:
        state, moves = self.game.game.new_initial_state(), list[Move]()
        for action in self.objects[row].state.history():
            mover = state.current_player()
            if mover == seat or self.game.perfect_information:
                by = None if mover == _CHANCE else mover
                moves.append((by, state.action_to_string(mover, action)))
            state.apply_action(action)
        return moves[since:]


def _seed_from(luck: Luck) -> int:
    return int(luck.random() * 2**31)
