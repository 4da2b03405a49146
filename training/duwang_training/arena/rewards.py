"""What every verdict goes by: rewards, scaled to the game's range."""

from typing import NamedTuple

import numpy as np

from duwang_env.core.spec import GameSpec
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import has_baseline


class RewardRange(NamedTuple):
    low: float
    high: float


def reward_range(game: GameSpec, *played: Outcomes) -> RewardRange:
    """The game's range, widened to hold what was seen. To clip would hide a rare large loss."""
    low, high = game.reward_range
    for each in played:
        low, high = min(low, each.returns.min()), max(high, each.returns.max())
    return RewardRange(float(low), float(high))


def scaled_rewards(
    game: GameSpec, outcomes: Outcomes, within: RewardRange | None = None
) -> np.ndarray:
    """By deal, lineup and seat: from 0 at the bottom of the range to 1 at the top."""
    low, high = within or reward_range(game, outcomes)
    return (game.rated(outcomes.returns) - low) / (high - low or 1)


def own_seat(by_seat: np.ndarray, first_lineup: int = 0) -> np.ndarray:
    """Of values by deal, lineup and seat: those of an agent that takes each seat in turn."""
    seats = by_seat.shape[2]
    return by_seat[:, first_lineup : first_lineup + seats].diagonal(axis1=1, axis2=2)


def compared(game: GameSpec, by_seat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of values by deal, a match's lineup and seat: each deal's mean for the two agents."""
    if game.cooperative:
        return by_seat[:, 0].mean(axis=1), by_seat[:, 1].mean(axis=1)
    theirs = by_seat[:, game.seats] if has_baseline(game) else own_seat(by_seat[..., ::-1])
    return own_seat(by_seat).mean(axis=1), theirs.mean(axis=1)


def deal_scores(
    game: GameSpec, outcomes: Outcomes, within: RewardRange | None = None
) -> np.ndarray:
    """For each deal of a match, a score from 0 to 1 on which equal agents average 1/2."""
    ours, theirs = compared(game, scaled_rewards(game, outcomes, within))
    return (1 + ours - theirs) / 2


def edge_per_score(game: GameSpec) -> int:
    """Across the board, what one agent gains the other loses, so the gap counts it twice."""
    return 2 if game.cooperative or has_baseline(game) else 1


def stake(game: GameSpec, outcomes: Outcomes) -> float:
    """The usual gap between winning and losing, as a share of the range. In poker it is small."""
    scaled = scaled_rewards(game, outcomes)
    if game.cooperative:
        return float(np.ptp(scaled)) or 1.0
    gaps = np.ptp(scaled, axis=2)
    decided = outcomes.counts @ (gaps > 0).sum(axis=1)
    return float(outcomes.counts @ gaps.sum(axis=1) / decided) if decided else 1.0
