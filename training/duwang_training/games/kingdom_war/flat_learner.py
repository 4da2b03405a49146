"""Learning with the observation as a flat vector: a user's network, or a flat checkpoint's."""

from collections import defaultdict
from dataclasses import replace
from typing import cast

import numpy as np

from duwang_agents.kingdom_war.flat_network import TableArchitecture
from duwang_env.core.objects import ObjectBatch
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec
from duwang_env.kingdom_war.engine.generals import would_announce
from duwang_env.kingdom_war.engine.seat import Seat
from duwang_env.kingdom_war.spec import KingdomWarObject, KingdomWarSpec
from duwang_training.ppo.learner import Learner

_REWARD_AN_HP, _HP_A_CARD, _DEAD = 0.1, 0.3, -2
_ALLY, _ENEMY = 0.6, -0.4  # what another seat's health counts for


class FlatLearner(Learner):
    # It learns from most seats of each game, since the engine's moves are most of the cost.
    settings = replace(
        Learner.settings,
        games=64,
        rollout_steps=64,
        learning_rate=1e-3,
        gae_lambda=0.8,
        clip_range=0.2,
        entropy_start=0.02,
        entropy_end=0.005,
        width=96,
        bfloat16=True,
        frozen_seats=1,
        evaluations=6,
        evaluation_deals=120,
    )
    start_settings = replace(settings, learning_rate=3e-4, entropy_start=0.01)
    response_settings = replace(settings, entropy_end=0.001)
    warm_settings = replace(start_settings, entropy_start=0.005, entropy_end=0)
    minutes = 20.0
    averages = False

    def __init__(self, game: GameSpec) -> None:
        self.game, self.architecture = game, TableArchitecture(cast(KingdomWarSpec, game))

    def potentials(self, batch: GameBatch, rows: np.ndarray) -> np.ndarray:
        """A game is long and its reward comes last, so some of it is paid on the way."""
        games = cast(list[KingdomWarObject], cast(ObjectBatch, batch).objects)
        return np.array([_standings(games[row]) for row in rows.tolist()])


def _health(seat: Seat) -> float:
    cards = min(len(seat.hand), max(seat.hp, 0)) + len(seat.equipment)
    return seat.hp + _HP_A_CARD * cards if seat.alive else _DEAD


def _standings(game: KingdomWarObject) -> list[float]:
    table = game.table
    if game.mover == NO_MOVER or not table.turn:
        return [0.0] * len(table.seats)
    seats = [
        (would_announce(seat, list(table.admitted)), _REWARD_AN_HP * (_health(seat) - seat.max_hp))
        for seat in table.seats
    ]
    sides = defaultdict[str, float](float)
    for faction, own in seats:
        sides[faction] += own
    whole = sum(sides.values())
    return [
        own + _ALLY * (sides[faction] - own) + _ENEMY * (whole - sides[faction])
        for faction, own in seats
    ]
