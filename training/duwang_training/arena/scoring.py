"""From the results of deals to a match's figures."""

from dataclasses import dataclass

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.validation import MAX_GAMES
from duwang_training.stats.intervals import Estimate, rate

TRUNCATION_LIMIT = 0.02
# The nine ways that a deal can go: the first agent's score when moving first, and when second.
FIRST, SECOND = np.array(np.divmod(np.arange(9), 3)) / 2


@dataclass(frozen=True, kw_only=True)
class Score:
    """The first agent's results. A truncated game scores ½."""

    games: int
    win_rate: Estimate
    win_rate_as_first: Estimate
    win_rate_as_second: Estimate
    first_player_win_rate: Estimate
    truncation_rate: Estimate
    stalling: bool

    def _truncation_note(self) -> str:
        flag = f", above {TRUNCATION_LIMIT:.0%}: a losing player may be stalling" * self.stalling
        return self.truncation_rate.percent() + flag


def tallied(by_deal: np.ndarray) -> np.ndarray:
    """How many deals went each of the nine ways. It is all that a match need remember."""
    return np.bincount((by_deal @ [6, 2]).astype(np.int64), minlength=9)


def score(ways: np.ndarray) -> Score:
    truncation_rate = rate(np.mean([FIRST == 0.5, SECOND == 0.5], axis=0), repeats=ways)
    return Score(
        games=2 * int(ways.sum()),
        win_rate=rate((FIRST + SECOND) / 2, repeats=ways),
        win_rate_as_first=rate(FIRST, repeats=ways),
        win_rate_as_second=rate(SECOND, repeats=ways),
        first_player_win_rate=rate((FIRST + 1 - SECOND) / 2, repeats=ways),
        truncation_rate=truncation_rate,
        stalling=truncation_rate.value > TRUNCATION_LIMIT,
    )


def deals_for(games: int) -> int:
    if whole_number("games", games, 4, MAX_GAMES) % 2:
        raise InputError(f"games must be even, as each deal is played from both seats, not {games}")
    return int(games) // 2
