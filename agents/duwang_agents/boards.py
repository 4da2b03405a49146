"""The parts of a board that a convolution reads."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from duwang_env.core.spec import GameSpec

_SIDE = 4


def windows_of(game: GameSpec) -> np.ndarray | None:
    """For each square of 4 by 4 cells, its places in a flat observation, and those of the seat.

    None unless the observation is planes of cells, with room for the square to move both ways.
    """
    shape = game.observation_space.shape
    if len(shape) != 3:
        return None
    places = np.arange(np.prod(shape)).reshape(shape)
    board, seat = np.split(places, [len(places) - game.seats if game.seat_added else len(places)])
    first, middle, last = board.shape
    if middle != last and (first == middle or last < first):  # the planes are the last axis
        board = np.moveaxis(board, 2, 0)
    if min(board.shape[1:]) <= _SIDE:
        return None
    squares = sliding_window_view(board, (len(board), _SIDE, _SIDE))
    cells = squares.reshape(-1, len(board) * _SIDE**2)
    return np.hstack([cells, np.tile(seat[:, 0, 0], (len(cells), 1))])
