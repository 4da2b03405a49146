"""The points of a learning curve, and how they are worded."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass, replace
from typing import Self

from duwang_env.core.spec import GameSpec
from duwang_training.stats.intervals import Estimate

ITSELF = "itself"  # as the partner in a cooperative game


@dataclass(frozen=True)
class CurvePoint:
    """An evaluation against the run's opponent, or in self-play against a fixed agent."""

    steps: int
    seconds: float
    win_rate: Estimate | None  # a cooperative game has none
    mean_reward: Estimate | None = None
    exploitability: float | None = None  # exact, if the run asks for it
    score: Estimate | None = None  # the reward, from 0 at the bottom of its range to 1 at the top

    def with_score(self, game: GameSpec) -> Self:
        """For a point that was stored without one. A team's was not measured as a team's."""
        low, high = game.reward_range
        if self.score or game.cooperative:
            return self
        if (low, high) == (-1, 1) or not self.mean_reward:
            return replace(self, score=self.win_rate)
        shares = ((each - low) / (high - low) for each in astuple(self.mean_reward))
        return replace(self, score=Estimate(*shares))

    def line(self, company: str) -> str:
        reward = self.mean_reward.number(3) if self.mean_reward else "not measured"
        figures = [f"reward {reward} {company}"]
        if self.win_rate:
            figures.append(f"win rate {self.win_rate.percent()}")
        if self.exploitability is not None:
            figures.append(f"exploitability {self.exploitability:.4f}")
        return f"{self.seconds:5.0f} s {self.steps:>13,} steps   {', '.join(figures)}"


def main_figure(points: Sequence[CurvePoint]) -> str:
    """The win rate where it says all that the score does, as in a game that is won or lost."""
    pairs = [(each.win_rate, each.score) for each in points]
    same = all(wins and score and math.isclose(wins.value, score.value) for wins, score in pairs)
    return "Win rate" if same else "Mean reward"


def worded(win_rate: Estimate | None, mean_reward: Estimate | None) -> dict[str, str]:
    """Those that are known, by the names that `main_figure` gives."""
    figures = {"Win rate": win_rate.percent()} if win_rate else {}
    return figures | ({"Mean reward": mean_reward.number(3)} if mean_reward else {})


def company_of(game: GameSpec, other: str) -> str:
    if game.cooperative:
        return f"in a team with {other}"
    return f"against {other}" if game.seats == 2 else f"at a table of {other}"
