"""One agent at a table of another, in every seat in turn."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from duwang_agents import Agent
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_env.core.files import PathLike
from duwang_env.core.validation import MAX_GAMES
from duwang_env.kingdom_war.content import Content, checked_setup
from duwang_env.kingdom_war.game import Game
from duwang_env.kingdom_war.options import Options
from duwang_env.kingdom_war.seating import Seated
from duwang_training.arena.scoring import TRUNCATION_LIMIT
from duwang_training.games.kingdom_war.tables import Player, WarResult, jobs_for, play_out, stored
from duwang_training.jobs.pool import pool
from duwang_training.stats.intervals import Estimate, contrast, rate

DEFAULT_DEALS = 100


@dataclass(frozen=True, kw_only=True)
class MatchResult(WarResult):
    """The baseline is the second agent's win rate in the same seats, at a table of itself."""

    FORMAT = "kingdom-war-match/1"

    agents: tuple[str, str]
    games: int
    win_rate: Estimate
    baseline: Estimate
    lead: Estimate
    ratio: Estimate | None
    by_seat: list[Estimate]
    baseline_by_seat: list[Estimate]
    no_winner: Estimate

    def __str__(self) -> str:
        (first, second), seats = self.agents, self.options.seats
        lead, flag = self.lead, ", which is high" * (self.no_winner.value > TRUNCATION_LIMIT)
        by_seat = zip(self.by_seat, self.baseline_by_seat, strict=True)
        return "\n".join(
            [
                f"{first} among {seats - 1} of {second}: {self.games:,} games, "
                f"{self.games // seats:,} deals from every seat",
                f"  win rate   {self.win_rate.percent()}",
                f"  baseline   {self.baseline.percent()}, for {second} in its place",
                f"  lead       {lead.value:+.1%} ({lead.low:+.1%} to {lead.high:+.1%})",
                f"  ratio      {self.ratio.number(2) if self.ratio else 'none: no baseline win'}",
                *(
                    f"  seat {seat}     {ours.percent()} against {theirs.value:.1%}"
                    for seat, (ours, theirs) in enumerate(by_seat)
                ),
                f"  no winner  {self.no_winner.percent()}{flag}",
                "Intervals are 95%, over deals. A seat wins with its faction, alive or dead.",
            ]
        )


def rotate(agents: list[Seated], dealt: Callable[[int], Game], deals: range) -> np.ndarray:
    """Rewards by deal, by the first agent's seat (last: it has none), and by seat."""
    seats = dealt(0).options.seats
    lineups = {
        dealt(deal): [agents[seat != taken] for seat in range(seats)]
        for deal in deals
        for taken in range(seats + 1)
    }
    play_out(lineups)
    rewards = [game.outcome.rewards for game in lineups if game.outcome]
    return np.reshape(rewards, (len(deals), seats + 1, seats))


def match(
    first: Agent | PathLike,
    second: Agent | PathLike,
    *,
    games: int | None = None,
    seed: int = 0,
    options: Options | None = None,
    content: Content | None = None,
    workers: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> MatchResult:
    """Play each deal with `first` in each seat and `second` in the rest: 100 deals by default."""
    options, content = checked_setup(options, content)
    seats, seed = options.seats, whole_number("seed", seed, 0)
    games = (
        DEFAULT_DEALS * seats
        if games is None
        else whole_number("games", games, 2 * seats, MAX_GAMES)
    )
    if games % seats:
        raise InputError(f"games must be a multiple of the {seats} seats, not {games}")
    players = Player(first, content), Player(second, content)
    jobs = jobs_for(rotate, players, options, content, seed, games // seats, seats + 1)
    with pool("playing", workers, ray, progress=progress) as runner:
        results = runner.results(jobs)
    rewards = np.concatenate([results[job] for job in jobs])
    own = rewards[:, :seats].diagonal(axis1=1, axis2=2)
    wins, usual = own > 0, rewards[:, seats] > 0
    lead, ratio = contrast(wins.sum(1), usual.sum(1), seats)
    return MatchResult(
        options=options,
        content=stored(content),
        seed=seed,
        agents=(players[0].name, players[1].name),
        games=games,
        win_rate=rate(wins.sum(1), seats),
        baseline=rate(usual.sum(1), seats),
        lead=lead,
        ratio=ratio,
        by_seat=[rate(column) for column in wins.T],
        baseline_by_seat=[rate(column) for column in usual.T],
        no_winner=rate((own == 0).sum(1), seats),
    )
