"""From the outcomes of deals to a match's figures."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.spec import GameSpec
from duwang_env.core.validation import MAX_GAMES
from duwang_training.arena.outcomes import Outcomes
from duwang_training.arena.schedule import Advance, Schedule, Watcher, match_lineups
from duwang_training.stats.intervals import Estimate, bounded_mean, contrast, rate

TRUNCATION_LIMIT = 0.02


def truncation_note(share: Estimate) -> str:
    flag = f", above {TRUNCATION_LIMIT:.0%}: a losing player may be stalling"
    return share.percent() + flag * (share.value > TRUNCATION_LIMIT)


@dataclass(frozen=True, kw_only=True)
class Score:
    """The first agent's results in a game of two seats. A draw or a truncated game scores 1/2."""

    games: int
    win_rate: Estimate
    win_rate_as_first: Estimate
    win_rate_as_second: Estimate
    first_player_win_rate: Estimate
    truncation_rate: Estimate
    stalling: bool
    mean_reward: Estimate
    mean_reward_by_seat: list[Estimate]
    first_player_mean_reward: Estimate

    def _edge(self) -> Estimate:
        """How far above an equal agent's win rate it is."""
        return Estimate(*(each - 0.5 for each in vars(self.win_rate).values()))

    def _lines(self, first: str, second: str) -> list[str]:
        return [
            f"  win rate           {self.win_rate.percent()}",
            f"  moving first       {self.win_rate_as_first.percent()}",
            f"  moving second      {self.win_rate_as_second.percent()}",
            f"  first seat's share {self.first_player_win_rate.percent()}",
            f"  mean reward        {self.mean_reward.number(3)}",
            f"  first seat's mean  {self.first_player_mean_reward.number(3)}",
            f"  truncated          {truncation_note(self.truncation_rate)}",
        ]


@dataclass(frozen=True, kw_only=True)
class TableScore:
    """The first agent's results in one seat, with the second in all the others. The baseline is
    the second agent's win rate in the same seats, and the lead is the difference."""

    games: int
    win_rate: Estimate
    baseline: Estimate
    lead: Estimate
    ratio: Estimate | None
    by_seat: list[Estimate]
    baseline_by_seat: list[Estimate]
    no_winner: Estimate
    mean_reward: Estimate
    mean_reward_by_seat: list[Estimate]
    baseline_mean_reward: Estimate

    def _edge(self) -> Estimate:
        return self.lead

    def _lines(self, first: str, second: str) -> list[str]:
        lead, flag = self.lead, ", which is high" * (self.no_winner.value > TRUNCATION_LIMIT)
        by_seat = enumerate(zip(self.by_seat, self.baseline_by_seat, strict=True))
        usual_reward = self.baseline_mean_reward.value
        return [
            f"  win rate           {self.win_rate.percent()}",
            f"  baseline           {self.baseline.percent()}, for {second} in its place",
            f"  lead               {lead.value:+.1%} ({lead.low:+.1%} to {lead.high:+.1%})",
            f"  ratio              {self.ratio.number(2) if self.ratio else 'no baseline win'}",
            *(f"  seat {n:<13} {a.percent()} against {b.value:.1%}" for n, (a, b) in by_seat),
            f"  mean reward        {self.mean_reward.number(3)} against {usual_reward:.3f}",
            f"  no winner          {self.no_winner.percent()}{flag}",
        ]


def own_seat(by_seat: np.ndarray, first_lineup: int = 0) -> np.ndarray:
    """Of values by deal, lineup and seat: those of an agent that takes each seat in turn."""
    seats = by_seat.shape[2]
    return by_seat[:, first_lineup : first_lineup + seats].diagonal(axis1=1, axis2=2)


def seat_scores(game: GameSpec, outcomes: Outcomes) -> np.ndarray:
    """By deal, lineup and seat: 1 for a win, and with two seats 1/2 for a draw."""
    wins = game.wins(outcomes.returns).astype(float)
    return (1 + wins - wins[..., ::-1]) / 2 if game.seats == 2 else wins


def deal_scores(game: GameSpec, outcomes: Outcomes) -> np.ndarray:
    """For each deal of a match, a score from 0 to 1 on which equal agents average 1/2."""
    scores = seat_scores(game, outcomes)
    own = own_seat(scores).mean(axis=1)
    return own if game.seats == 2 else (1 + own - scores[:, -1].mean(axis=1)) / 2


def mean_reward(game: GameSpec, outcomes: Outcomes, rewards: np.ndarray) -> Estimate:
    """`rewards` has one number for each row of `outcomes`."""
    low, high = game.reward_range
    seen = outcomes.returns
    return bounded_mean(rewards, min(low, seen.min()), max(high, seen.max()), outcomes.counts)


def score(game: GameSpec, outcomes: Outcomes) -> Any:
    """A `Score`, or for more than two seats a `TableScore`, from the lineups of a match."""

    def share(values: np.ndarray) -> Estimate:
        return rate(values, repeats=outcomes.counts)

    def reward(values: np.ndarray) -> Estimate:
        return mean_reward(game, outcomes, values)

    seats, scores = game.seats, seat_scores(game, outcomes)
    own, rewards = own_seat(scores), own_seat(outcomes.returns)
    both: dict[str, Any] = {
        "games": seats * outcomes.deals,
        "win_rate": share(own.mean(axis=1)),
        "mean_reward": reward(rewards.mean(axis=1)),
        "mean_reward_by_seat": list(map(reward, rewards.T)),
    }
    if seats == 2:
        truncation_rate = share(outcomes.truncated.mean(axis=1))
        return Score(
            **both,
            win_rate_as_first=share(own[:, 0]),
            win_rate_as_second=share(own[:, 1]),
            first_player_win_rate=share(scores[:, :, 0].mean(axis=1)),
            truncation_rate=truncation_rate,
            stalling=truncation_rate.value > TRUNCATION_LIMIT,
            first_player_mean_reward=reward(outcomes.returns[:, :, 0].mean(axis=1)),
        )
    usual = scores[:, -1]
    ours, theirs = (each.sum(axis=1).repeat(outcomes.counts) for each in (own, usual))
    lead, ratio = contrast(ours, theirs, seats)
    return TableScore(
        **both,
        baseline=share(usual.mean(axis=1)),
        lead=lead,
        ratio=ratio,
        by_seat=list(map(share, own.T)),
        baseline_by_seat=list(map(share, usual.T)),
        no_winner=share((scores[:, :seats].sum(axis=2) == 0).mean(axis=1)),
        baseline_mean_reward=reward(outcomes.returns[:, -1].mean(axis=1)),
    )


def played_score(
    game: GameSpec,
    agents: list[Any],
    seed: int,
    deals: int,
    watcher: Watcher | None = None,
    advance: Advance = lambda deals: None,
) -> Any:
    """Play a plain match in this process, and score it."""
    schedule = Schedule(game, seed, match_lineups(game.seats))
    return score(game, schedule.play(agents, deals, watcher, advance))


def deals_for(games: int, games_a_deal: int = 2, most: int = MAX_GAMES) -> int:
    if whole_number("games", games, 2 * games_a_deal, most) % games_a_deal:
        need = "even" if games_a_deal == 2 else f"a multiple of {games_a_deal}"
        raise InputError(
            f"games must be {need}, as each deal is played from every seat, not {games}"
        )
    return int(games) // games_a_deal


def default_deals(game: GameSpec) -> int:
    return 1000 if game.seats == 2 else 100
