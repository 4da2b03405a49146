"""What `check_game` asks of a `TurnBasedGame`, beyond what it asks of every game."""

import contextlib
import pickle
import random

import numpy as np

from duwang_env.core.adapted import MAX_MOVES
from duwang_env.core.errors import InputError
from duwang_env.core.spec import NO_MOVER
from duwang_env.core.turn_based import resampling
from duwang_env.core.turn_based.referee import Referee, UndrawnError
from duwang_env.core.turn_based.spec import TurnBasedSpec

_MOST_GAMES, _MOST_MOVES = 20_000, 200_000  # in the search for a move that is seldom legal


def _shared_generators() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))  # noqa: NPY002


def _moment(game: Referee) -> object:
    if game.mover == NO_MOVER:
        return game.returns, game.counts
    return game.mover, game.mask(), [game.seen(seat) for seat in game.spec.seat_numbers]


def _repeats(game: Referee, moments: list[object]) -> bool:
    with contextlib.suppress(UndrawnError, InputError):  # it raised nothing the first time
        again = Referee(game.spec).follow((), game.draws)
        for step, moment in zip(game.steps, moments, strict=False):
            if _moment(again) != moment:
                return False
            again.take(step)
        unwatched = Referee(game.spec).follow(game.steps, game.draws)
        return _moment(again) == _moment(unwatched) == _moment(game)
    return False


def _check_one(spec: TurnBasedSpec, luck: random.Random) -> None:
    before = _shared_generators()
    game, moments = Referee(spec).follow((), (), luck), []
    while game.mover != NO_MOVER:
        moments.append(_moment(game))
        if spec.has_own_resample and luck.random() < 4 / (4 + len(moments)):
            resampling.by_author(game, luck)
        game.take(luck.choice(game.legal()))
    if _shared_generators() != before:
        raise spec.refuse("it takes chance from random or numpy.random; use self.chance for all")
    if game.truncated:
        raise spec.fault("play", f"did not call finish in {MAX_MOVES:,} random moves")
    if not _repeats(game, moments):
        raise spec.refuse(
            "the same moves and draws made another game; take all chance from self.chance, keep "
            "nothing between games, and change nothing in legal or view"
        )


def check(spec: TurnBasedSpec, deals: int, seed: int) -> None:
    luck = random.Random(seed)
    spec.perfect_information  # noqa: B018  (a false claim is refused)
    for _ in range(deals):
        _check_one(spec, luck)
    unseen, games, moves = set(spec.action_names), 0, 0
    while unseen and games < _MOST_GAMES and moves < _MOST_MOVES:
        game = Referee(spec).follow((), (), luck)
        while game.mover != NO_MOVER:
            unseen.difference_update(legal := game.legal())
            game.take(luck.choice(legal))
        games, moves = games + 1, moves + len(game.steps)
    if unseen:
        never = ", ".join(repr(move) for move in spec.action_names if move in unseen)
        raise spec.fault("legal", f"never gave {never:.300} in {games:,} random games")
