"""A test that may be looked at after every block, and stopped when it is clear.

It is a mixture SPRT in the form of a bet (Waudby-Smith and Ramdas, 2023). A gambler stakes on the
win rate being above m. If it is not, Ville's inequality says that the chance of ever multiplying
the stake by 40 is at most 1 in 40. The rates that neither such a bet nor its mirror has refuted
form a 95% interval that holds whenever one stops.
"""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from duwang_training.stats.intervals import Estimate

Verdict = Literal["better", "worse", "even", "undecided"]

_STAKES = np.geomspace(0.02, 0.95, 10)
_REFUTED = np.log(40 * len(_STAKES))


def _lower_bound(scores: np.ndarray, counts: np.ndarray) -> float:
    low, high = 0.0, 1.0
    for _ in range(16):
        middle = (low + high) / 2
        wealth = np.logaddexp.reduce(np.log1p(_STAKES[:, None] * (scores - middle)) @ counts)
        low, high = (middle, high) if wealth >= _REFUTED else (low, middle)
    return low


def anytime_interval(scores: np.ndarray, counts: np.ndarray) -> Estimate:
    """From the scores that deals had, between 0 and 1, and how many deals had each."""
    value = float(scores @ counts / counts.sum())
    return Estimate(value, _lower_bound(scores, counts), 1 - _lower_bound(1 - scores, counts))


def verdict(win_rate: Estimate, margin: float) -> Verdict:
    if win_rate.low >= 0.5:
        return "better"
    if win_rate.high <= 0.5:
        return "worse"
    return "even" if 0.5 - margin < win_rate.low and win_rate.high < 0.5 + margin else "undecided"


def growing_blocks(deals: int, largest: int) -> Iterator[range]:
    """Small at first, so that a lopsided match stops after a few deals."""
    played = 0
    while played < deals:
        block = range(played, min(played + min(max(played // 4, 16), largest), deals))
        yield block
        played = block.stop
