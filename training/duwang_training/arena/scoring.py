"""From the outcomes of deals to a match's figures."""

import math
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from duwang_env import InputError
from duwang_env.core.driver import AgentDriver, AgentLike
from duwang_env.core.errors import whole_number
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import MAX_GAMES
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.rewards import (
    RewardRange,
    compared,
    deal_scores,
    edge_per_score,
    own_seat,
    reward_range,
    scaled_rewards,
)
from duwang_training.arena.schedule import Advance, Schedule, Watcher, match_lineups
from duwang_training.stats.intervals import Estimate, contrast, rate
from duwang_training.stats.sprt import anytime_interval

TRUNCATION_LIMIT = 0.02


def _signed(share: Estimate, digits: int = 1) -> str:
    value, low, high = (f"{each:+z.{digits}%}" for each in astuple(share))
    return f"{value} ({low} to {high})"


@dataclass(frozen=True, kw_only=True)
class _Figures:
    games: int
    win_rate: Estimate
    mean_reward: Estimate
    edge: Estimate  # its mean reward above an equal agent's, as a share of `reward_range`
    reward_range: RewardRange

    def _edge_lines(self, by_wins: float | None = None) -> list[str]:
        """Nothing if the wins say the same."""
        if by_wins is not None and math.isclose(self.edge.value, by_wins, abs_tol=1e-12):
            return []
        low, high = self.reward_range
        return [f"  edge in reward     {_signed(self.edge, 2)} of the range, {low:g} to {high:g}"]


@dataclass(frozen=True, kw_only=True)
class Score(_Figures):
    """The first agent's results in a game of two seats. A draw or a truncated game scores 1/2."""

    win_rate_as_first: Estimate
    win_rate_as_second: Estimate
    first_player_win_rate: Estimate
    truncation_rate: Estimate
    stalling: bool
    mean_reward_by_seat: list[Estimate]
    first_player_mean_reward: Estimate

    def _lines(self, opponent: str) -> list[str]:
        flag = f", above {TRUNCATION_LIMIT:.0%}: a losing player may be stalling"
        return [
            *self._edge_lines(self.win_rate.value - 0.5),
            f"  win rate           {self.win_rate.percent()}",
            f"  moving first       {self.win_rate_as_first.percent()}",
            f"  moving second      {self.win_rate_as_second.percent()}",
            f"  first seat's share {self.first_player_win_rate.percent()}",
            f"  mean reward        {self.mean_reward.number(3)}",
            f"  first seat's mean  {self.first_player_mean_reward.number(3)}",
            f"  truncated          {self.truncation_rate.percent()}{flag if self.stalling else ''}",
        ]


@dataclass(frozen=True, kw_only=True)
class TableScore(_Figures):
    """The first agent's results in one seat, with the second in all the others. The baseline is
    the second agent's win rate in the same seats, and the lead is the difference."""

    baseline: Estimate
    lead: Estimate
    ratio: Estimate | None
    by_seat: list[Estimate]
    baseline_by_seat: list[Estimate]
    no_winner: Estimate
    mean_reward_by_seat: list[Estimate]
    baseline_mean_reward: Estimate

    def _lines(self, opponent: str) -> list[str]:
        flag = ", which is high" if self.no_winner.value > TRUNCATION_LIMIT else ""
        by_seat = enumerate(zip(self.by_seat, self.baseline_by_seat, strict=True))
        usual_reward = self.baseline_mean_reward.value
        return [
            *self._edge_lines(self.lead.value),
            f"  win rate           {self.win_rate.percent()}",
            f"  baseline           {self.baseline.percent()}, for {opponent} in its place",
            f"  lead               {_signed(self.lead)}",
            *([f"  ratio              {self.ratio.number(2)}"] if self.ratio else []),
            *(f"  seat {n:<13} {a.percent()} against {b.value:.1%}" for n, (a, b) in by_seat),
            f"  mean reward        {self.mean_reward.number(3)} against {usual_reward:.3f}",
            f"  no winner          {self.no_winner.percent()}{flag}",
        ]


@dataclass(frozen=True, kw_only=True)
class TeamScore(_Figures):
    """A cooperative game, which each agent has played with copies of itself. The first's team
    wins a deal if it earns more on it than the second's, which is the baseline."""

    baseline_mean_reward: Estimate
    truncation_rate: Estimate

    def _lines(self, opponent: str) -> list[str]:
        return [
            f"  team's reward      {self.mean_reward.number(3)}",
            f"  the other team's   {self.baseline_mean_reward.number(3)}",
            *self._edge_lines(),
            f"  better on a deal   {self.win_rate.percent()}, with a tie as a half",
            f"  truncated          {self.truncation_rate.percent()}",
        ]


AnyScore = Score | TableScore | TeamScore


def stalls(game: GameSpec, outcomes: Outcomes, lineups: int) -> bool:
    """Whether too many games of the first lineups were cut off with no winner."""
    drawn = outcomes.truncated & ~game.wins(outcomes.returns).any(axis=-1)
    share = np.average(drawn[:, :lineups].mean(axis=1), weights=outcomes.counts)
    return bool(share > TRUNCATION_LIMIT)


def seat_scores(game: GameSpec, outcomes: Outcomes) -> np.ndarray:
    """By deal, lineup and seat: 1 for a win, and with two seats 1/2 for a draw."""
    wins = game.wins(outcomes.returns).astype(float)
    return (1 + wins - wins[..., ::-1]) / 2 if game.seats == 2 else wins


def _stretched(share: Estimate, low: float, high: float) -> Estimate:
    return Estimate(*(low + (high - low) * each for each in astuple(share)))


@dataclass(frozen=True)
class _Scorer:
    """Its estimates take one value for each row of `outcomes`."""

    game: GameSpec
    outcomes: Outcomes
    within: RewardRange
    stopped_early: bool

    def share(self, values: np.ndarray) -> Estimate:
        counts = self.outcomes.counts
        if self.stopped_early:
            return anytime_interval(values, counts)
        return rate(values, repeats=counts)

    def reward(self, values: np.ndarray) -> Estimate:
        low, high = self.within
        return _stretched(self.share((values - low) / (high - low or 1)), low, high)

    def contrast(self, by_seat: np.ndarray) -> tuple[Estimate, Estimate | None]:
        """The difference between the two agents' shares, and their ratio."""
        ours, theirs = compared(self.game, by_seat)
        if self.stopped_early:  # no interval of the ratio allows for that
            return _stretched(self.share((1 + ours - theirs) / 2), -1, 1), None
        return contrast(ours.repeat(self.outcomes.counts), theirs.repeat(self.outcomes.counts), 1)

    def edge(self) -> Estimate:
        if edge_per_score(self.game) == 2:
            return self.contrast(scaled_rewards(self.game, self.outcomes, self.within))[0]
        return _stretched(self.share(deal_scores(self.game, self.outcomes, self.within)), -0.5, 0.5)

    def of_teams(self) -> TeamScore:
        ours, theirs = compared(self.game, self.outcomes.returns)
        return TeamScore(
            games=2 * self.outcomes.deals,
            win_rate=self.share((1 + np.sign(ours - theirs)) / 2),
            mean_reward=self.reward(ours),
            edge=self.edge(),
            reward_range=self.within,
            baseline_mean_reward=self.reward(theirs),
            truncation_rate=self.share(self.outcomes.truncated.mean(axis=1)),
        )

    def of_rivals(self) -> Score | TableScore:
        outcomes, seats, share, reward = self.outcomes, self.game.seats, self.share, self.reward
        wins = seat_scores(self.game, outcomes)
        own, rewards = own_seat(wins), own_seat(outcomes.returns)
        both: dict[str, Any] = {
            "games": seats * outcomes.deals,
            "win_rate": share(own.mean(axis=1)),
            "mean_reward": reward(rewards.mean(axis=1)),
            "edge": self.edge(),
            "reward_range": self.within,
            "mean_reward_by_seat": list(map(reward, rewards.T)),
        }
        if seats == 2:
            truncation_rate = share(outcomes.truncated[:, :2].mean(axis=1))
            return Score(
                **both,
                win_rate_as_first=share(own[:, 0]),
                win_rate_as_second=share(own[:, 1]),
                first_player_win_rate=share(wins[:, :2, 0].mean(axis=1)),
                truncation_rate=truncation_rate,
                stalling=stalls(self.game, outcomes, 2),
                first_player_mean_reward=reward(outcomes.returns[:, :2, 0].mean(axis=1)),
            )
        usual, (lead, ratio) = wins[:, seats], self.contrast(wins)
        return TableScore(
            **both,
            baseline=share(usual.mean(axis=1)),
            lead=lead,
            ratio=ratio,
            by_seat=list(map(share, own.T)),
            baseline_by_seat=list(map(share, usual.T)),
            no_winner=share((wins[:, :seats].sum(axis=2) == 0).mean(axis=1)),
            baseline_mean_reward=reward(outcomes.returns[:, seats].mean(axis=1)),
        )


def score(
    game: GameSpec,
    outcomes: Outcomes,
    within: RewardRange | None = None,
    stopped_early: bool = False,
) -> AnyScore:
    """From the lineups of a match. With `stopped_early`, every interval allows for that."""
    scorer = _Scorer(game, outcomes, within or reward_range(game, outcomes), stopped_early)
    return scorer.of_teams() if game.cooperative else scorer.of_rivals()


def played_score(
    game: GameSpec,
    agents: Sequence[AgentLike | AgentDriver],
    seed: int,
    deals: int,
    watcher: Watcher | None = None,
    advance: Advance = lambda deals: None,
) -> AnyScore:
    """Play a plain match in this process, with no openings, and score it."""
    schedule = Schedule(game, seed, match_lineups(game))
    return score(game, schedule.play(agents, deals, watcher, advance))


def games_per_deal(game: GameSpec) -> int:
    """Those of a match's games that its `games` counts. A baseline's are extra."""
    return 2 if game.cooperative else game.seats


def deals_for(games: int, games_a_deal: int = 2, most: int = MAX_GAMES) -> int:
    if whole_number("games", games, 2 * games_a_deal, most) % games_a_deal:
        need = "even" if games_a_deal == 2 else f"a multiple of {games_a_deal}"
        raise InputError(
            f"games must be {need}, as each deal is played from every seat, not {games}"
        )
    return int(games) // games_a_deal


def default_deals(game: GameSpec) -> int:
    return 1000 if games_per_deal(game) == 2 else 100
