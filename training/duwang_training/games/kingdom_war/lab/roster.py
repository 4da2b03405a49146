"""Every general's worth from one shared set of games, by least squares.

A seat's win is regressed on which of its generals are real, and not plain. Plain generals of one
kingdom are alike but for a random point of HP either way, so they make one baseline, and give the
worth of that point. The other columns are settled before the first turn, and only take out noise.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtrit

from duwang_training.stats.intervals import Estimate

_FEWEST = 20  # games with a general, below which it gets no figure


class Games(NamedTuple):
    """Each array has a row for each game, and all but `deals` a column for each seat."""

    deals: np.ndarray  # the same number for games that have a deal in common
    wins: np.ndarray
    generals: np.ndarray  # the main's and the deputy's places in the roster; -1 for a plain one
    extra_hp: np.ndarray  # the printed HP that its plain generals have beyond the usual
    sides: np.ndarray  # the same number for seats that are to be of one faction
    kinds: np.ndarray  # a number for each kingdom, and for each way of playing alone
    planted: np.ndarray  # 0, or a number for the general put in and the seat's relation to it


def _factors(games: Games) -> Iterator[np.ndarray]:
    allied = games.sides[:, :, None] == games.sides[:, None, :]
    size = allied.sum(axis=2)
    largest_rival = np.where(allied, 0, size[:, None, :]).max(axis=2)
    seats = np.broadcast_to(np.arange(size.shape[1]), size.shape)
    yield from (games.kinds, games.planted, seats, 10 * size + largest_rival)


def _indicators(values: np.ndarray, width: int) -> sparse.csr_array:
    """A row for each value, with a 1 in its column unless it is -1."""
    rows = np.flatnonzero(values.ravel() >= 0)
    cells = np.ones(len(rows)), (rows, values.ravel()[rows])
    return sparse.csr_array(cells, shape=(values.size, width))


class RosterFit:
    def __init__(self, games: Games, generals: int) -> None:
        real = sum(_indicators(games.generals[..., post], generals) for post in (0, 1))
        others = (_indicators(each, each.max() + 1) for each in _factors(games))
        hp = sparse.csr_array(games.extra_hp.reshape(-1, 1).astype(float))
        x, y = sparse.hstack([real, hp, *others], format="csr"), games.wins.ravel().astype(float)
        square = (x.T @ x).toarray()
        inverse = np.linalg.pinv(square, 1e-10, hermitian=True)
        effects = inverse @ (x.T @ y)
        errors, determined = y - x @ effects, np.diag(inverse @ square)
        # The seats of a game, and the games of a deal, share their luck.
        _, deals = np.unique(games.deals.repeat(games.wins.shape[1]), return_inverse=True)
        scores = _indicators(deals, deals.max() + 1).T @ x.multiply(errors[:, None]).tocsr()
        stretch = len(y) / max(len(y) - determined.sum(), 1)
        clustered = inverse @ (scores.T @ scores).toarray() @ inverse
        # The first is too small where a few games happen to agree, so the larger is taken.
        both = clustered, inverse * np.mean(errors**2)
        self._covariances = [stretch * each for each in both]
        self._effects, self._t = effects, stdtrit(max(deals.max(), 1), 0.975)
        self._known = (determined > 1 - 1e-6) & (np.diag(square) >= _FEWEST)
        self._hp_column = generals

    def hp_worth(self) -> Estimate | None:
        """Of one more point of printed HP."""
        return self.mean_worth([self._hp_column])

    def mean_worth(self, generals: Sequence[int]) -> Estimate | None:
        """Over those of `generals` that the games can tell apart from a plain one, if any."""
        if not (known := [each for each in generals if self._known[each]]):
            return None
        value = float(self._effects[known].mean())
        variance = max(each[np.ix_(known, known)].mean() for each in self._covariances)
        reach = float(self._t * max(variance, 0) ** 0.5)
        return Estimate(value, value - reach, value + reach)
