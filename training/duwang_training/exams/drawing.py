"""Drawing positions from games, most often where the moves differ most."""

import dataclasses
from collections.abc import Callable, Sequence

import numpy as np

from duwang_agents.players import players_of
from duwang_env import InputError
from duwang_env.core.spec import NO_MOVER, GameBatch, GameSpec
from duwang_training.exams.positions import Position

CANDIDATES = 8  # for each position that is drawn
_LEAST_STAKE = 0.5  # is added to each, as a share of the mean, so that no weight is large


def distinct_moves(game: GameSpec, masks: np.ndarray) -> np.ndarray:
    """The masks with only the first of any actions that are the same move, such as two aces."""
    rows, actions = np.nonzero(masks)
    moves = players_of(game).architecture.move_of[actions]
    firsts = np.unique(rows * masks.shape[1] + moves, return_index=True)[1]
    distinct = np.zeros(masks.shape, np.bool_)
    distinct[rows[firsts], actions[firsts]] = True
    return distinct


def candidates(
    batch: GameBatch,
    game: GameSpec,
    games: int,
    seed: int,
    choose: Callable[[np.ndarray], np.ndarray],
    most: int,
    random: np.random.Generator,
) -> list[Position]:
    """Play games with `choose`, which is given rows. Give up to `most` of their decisions, each as
    likely as any other. One with a single move is no decision."""
    rows, decisions = np.arange(games), list[tuple[int, int]]()
    moves: list[list[int]] = [[] for _ in rows]
    batch.deal(rows, seed)
    while len(rows := rows[batch.movers(rows) != NO_MOVER]):
        has_choice = distinct_moves(game, batch.observe(rows)[1]).sum(axis=1) > 1
        decisions += [(deal, len(moves[deal])) for deal in rows[has_choice].tolist()]
        batch.play(rows, actions := choose(rows))
        for deal, action in zip(rows.tolist(), actions.tolist(), strict=True):
            moves[deal].append(action)
    if not decisions:
        raise InputError(f"in {games:,} games of {game.name}, no player had a choice")
    kept = (decisions[at] for at in random.permutation(len(decisions))[:most])
    return [Position(deal, moves[deal][:made]) for deal, made in kept]


def by_stake(
    positions: Sequence[Position], stakes: np.ndarray, count: int, random: np.random.Generator
) -> list[Position]:
    """`count` of them in their own order, with weights that undo the preference for high stakes.

    It is priority sampling (Duffield, Lund and Thorup, 2007).
    """
    if len(positions) <= count:
        return list(positions)
    sizes = stakes + (_LEAST_STAKE * stakes.mean() or 1)
    priorities = sizes / (1 - random.random(len(sizes)))
    order = np.argsort(-priorities)
    weights = np.maximum(priorities[order[count]] / sizes, 1).round(3).tolist()
    return [dataclasses.replace(positions[at], weight=weights[at]) for at in sorted(order[:count])]
