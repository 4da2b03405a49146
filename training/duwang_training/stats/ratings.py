"""Bradley-Terry ratings on an Elo scale, and the cycles that no rating can express."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, stdtrit

from duwang_training.stats.intervals import Estimate

ELO = 400 / np.log(10)
_POINTS_AT_ONCE = 2**20  # bounds memory
_NO_SAY = 1e-6  # the weight of a pair that only places the others on the scale
_FAR = 6000  # in rating, beyond any end of an interval
Pairs = Sequence[tuple[int, int]]


def _curvature(pairs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """By agent and agent, from a weight for each pair."""
    links = np.zeros((pairs.max() + 1,) * 2)
    links[*pairs.T] = links[*pairs.T[::-1]] = weights
    return np.diag(links.sum(axis=1)) - links


def _by_agent(pairs: np.ndarray, amounts: np.ndarray) -> np.ndarray:
    """Each pair's row of amounts, added to its first agent's and taken from its second's."""
    sums = np.zeros((pairs.max() + 1, *amounts.shape[1:]))
    np.add.at(sums, pairs[:, 0], amounts)
    np.subtract.at(sums, pairs[:, 1], amounts)
    return sums


def _fit(
    pairs: np.ndarray, weights: np.ndarray, shares: np.ndarray, fixed: Mapping[int, float]
) -> tuple[np.ndarray, np.ndarray]:
    """The likeliest ratings, and how each moves with each agent's sum of shares."""
    strengths = np.full(pairs.max() + 1, np.mean(list(fixed.values())) / ELO)
    strengths[list(fixed)] = np.array(list(fixed.values())) / ELO
    free = [agent for agent in range(len(strengths)) if agent not in fixed]
    response, among = np.zeros((len(strengths),) * 2), np.ix_(free, free)
    for _ in range(200):  # Newton's method, with short steps so that it cannot overshoot
        expected = expit(strengths[pairs] @ [1, -1])
        curvature = _curvature(pairs, weights * expected * (1 - expected))
        response[among] = np.linalg.inv(curvature[among])
        step = response @ _by_agent(pairs, weights * (shares - expected))
        strengths += step / max(longest := np.abs(step).max(), 1)
        if longest < 1e-9:
            break
    return strengths * ELO, response * ELO


def ratings(
    pairs: Pairs, points: np.ndarray, fixed: Mapping[int, float], fixed_have_say: bool = True
) -> list[Estimate]:
    """`points[pair, deal]` is the first agent's score on a deal, from 0 to 2. Unless
    `fixed_have_say`, the gaps between the other agents come only from their games together.

    Each pair is given one more game, drawn, so that a clean sweep has a finite rating. In a large
    field those games pull the ratings together, so the intervals come from a second fit with one
    such game for each agent. Its variance is taken between deals, since all pairs played the same
    ones (the sandwich estimate).
    """
    met, deals, won = np.array(pairs), points.shape[1], points.sum(axis=1)
    weights = np.where(np.isin(met, list(fixed)).any(axis=1), 1 if fixed_have_say else _NO_SAY, 1)
    values, _ = _fit(met, weights, (won + 0.5) / (2 * deals + 1), fixed)
    drawn = (len(values) - len(fixed)) / len(pairs)
    games = 2 * deals + drawn
    centres, response = _fit(met, weights, (won + drawn / 2) / games, fixed)
    # The drawn games count as uncertain. Without that, a clean sweep would look certain.
    pulls = (weights * (row[met] @ [1, -1]) for row in response)  # on an agent, by pair
    squares = drawn * np.array([each @ each for each in pulls])
    cubes, fourths = np.zeros((2, len(squares)))
    size = max(_POINTS_AT_ONCE // len(pairs), 1)
    for start in range(0, deals, size):
        surprises = points[:, start : start + size] - won[:, None] / deals
        effects = response @ _by_agent(met, weights[:, None] * surprises)
        squares += np.square(effects).sum(axis=1) * deals / (deals - 1)
        cubes += (np.square(effects) * effects).sum(axis=1)
        fourths += np.square(np.square(effects)).sum(axis=1)
    # Where a few deals carry the variance, it is less sure (Satterthwaite's degrees of freedom).
    unsure = np.maximum(fourths / np.maximum(squares, 1e-12) ** 2 - 1 / deals, 2 / (deals - 1))
    t = stdtrit(2 / unsure, 0.975)
    reach = t * np.sqrt(squares) / games
    # If rare deals move a rating far one way, its interval reaches further that way (Johnson).
    skew = (2 * t * t + 1) / 6 * cubes / np.maximum(squares, 1e-12) / games
    lows, highs = centres - reach + np.minimum(skew, 0), centres + reach + np.maximum(skew, 0)
    ends = [values, np.minimum(lows, values), np.maximum(highs, values)]
    return [Estimate(*row) for row in np.transpose(ends).round(6).tolist()]


def rating_against(opponents: np.ndarray, points: np.ndarray) -> Estimate:
    """One agent's rating, from each deal's fixed opponent and its score there, from 0 to 2.

    The interval holds the ratings under which the sum of the scores is no surprise (a score test).
    Each deal's surprise averages zero whatever came before, so earlier results may have chosen the
    opponents. One more game, drawn, gives a clean sweep a finite rating.
    """
    from scipy.optimize import brentq  # slow to import

    heights, games = np.append(opponents, opponents[-1]), np.append(np.full(len(points), 2), 1)

    def surprises(rating: float) -> tuple[np.ndarray, float]:
        """With the variance of their sum, if the games of a deal were independent."""
        chances = expit((rating - heights) / ELO)
        return np.append(points, 0.5) - games * chances, float(games @ (chances * (1 - chances)))

    def where_surprise_is(deviations: float) -> float:
        def excess(rating: float) -> float:
            each, variance = surprises(rating)
            return float(each.sum() - deviations * variance**0.5)

        return round(float(brentq(excess, heights.min() - _FAR, heights.max() + _FAR)), 6)

    each, variance = surprises(value := where_surprise_is(0))
    # The games of a deal share their luck. The 1s begin the estimate of that at none.
    squares = each @ each + 1
    # Where a few deals carry the variance, it is less sure.
    freedom = max(min(2 * squares**2 / ((each**4).sum() + 1), len(points) - 1), 1)
    reach = stdtrit(freedom, 0.975) * (squares / (variance + 1)) ** 0.5
    return Estimate(value, where_surprise_is(reach), where_surprise_is(-reach))


def cycles(beats: np.ndarray) -> list[list[int]]:
    """A shortest cycle through each win that lies on one. `beats[a, b]` says that a beats b."""
    from scipy.sparse.csgraph import connected_components, shortest_path  # slow to import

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
