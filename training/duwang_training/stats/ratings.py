"""Bradley-Terry ratings on an Elo scale, and the cycles that no rating can express."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components, shortest_path
from scipy.special import expit

from duwang_training.stats.intervals import Estimate

ELO = 400 / np.log(10)
RESAMPLES = 1000
Pairs = Sequence[tuple[int, int]]


def fit(pairs: Pairs, wins: np.ndarray, games: float, fixed: Mapping[int, float]) -> np.ndarray:
    """The likeliest ratings, given the `wins` of each pair's first agent. One row a set of wins.

    Each pair is given one more game, drawn, so that a clean sweep has a finite rating.
    """
    signs = np.zeros((len(pairs), np.max(pairs) + 1))
    np.put_along_axis(signs, np.array(pairs), np.array([1, -1]), axis=1)
    free = [agent for agent in range(signs.shape[1]) if agent not in fixed]
    shares = (np.atleast_2d(wins) + 0.5) / (games + 1)
    strengths = np.full((len(shares), signs.shape[1]), np.mean(list(fixed.values())) / ELO)
    strengths[:, list(fixed)] = np.array(list(fixed.values())) / ELO
    for _ in range(200):  # Newton's method, with short steps so that it cannot overshoot
        expected = expit(strengths @ signs.T)
        slope = (shares - expected) @ signs[:, free]
        curvature = (signs[:, free].T * (expected * (1 - expected))[:, None]) @ signs[:, free]
        step = np.linalg.solve(curvature, slope[..., None])[..., 0]
        longest = np.abs(step).max(axis=1, keepdims=True)
        strengths[:, free] += step / np.maximum(longest, 1)
        if longest.max() < 1e-9:
            break
    return strengths * ELO


def ratings(
    pairs: Pairs, points: np.ndarray, fixed: Mapping[int, float], seed: int
) -> list[Estimate]:
    """`points[pair, deal]` is the first agent's score over a deal's two games.

    All pairs played the same deals, so a resample takes a deal for all of them at once.
    """
    deals, random = points.shape[1], np.random.default_rng(seed)
    resampled = [
        points[:, random.integers(deals, size=deals)].sum(axis=1) for _ in range(RESAMPLES)
    ]
    # The drawn game is resampled too. Without it, a clean sweep would look certain.
    spare = random.gamma(0.5, size=(2, RESAMPLES, len(pairs)))
    shares = (np.array(resampled) + spare[0]) / (2 * deals + spare.sum(axis=0))
    wins = np.clip(shares, 1e-6, 1 - 1e-6) * (2 * deals + 1) - 0.5
    lows, highs = np.quantile(fit(pairs, wins, 2 * deals, fixed), [0.025, 0.975], axis=0)
    values = fit(pairs, points.sum(axis=1), 2 * deals, fixed)[0]
    return [Estimate(*row) for row in np.stack([values, lows, highs], axis=1).round(6).tolist()]


def cycles(beats: np.ndarray) -> list[list[int]]:
    """A shortest cycle through each win that lies on one. `beats[a, b]` says that a beats b."""
    _, group = connected_components(beats, connection="strong")
    _, previous = shortest_path(beats, unweighted=True, return_predecessors=True)
    found = set()
    for winner, loser in np.argwhere(beats & (group[:, None] == group)).tolist():
        cycle = [winner]
        while cycle[0] != loser:
            cycle.insert(0, int(previous[loser, cycle[0]]))
        start = cycle.index(min(cycle))
        found.add((*cycle[start:], *cycle[:start]))
    return [list(cycle) for cycle in sorted(found)]
