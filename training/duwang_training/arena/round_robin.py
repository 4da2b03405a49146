"""Every pair's games in a tournament, and what each pair's outcomes say."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from duwang_env.core.spec import GameSpec
from duwang_training.arena.block_jobs import Block, block_job
from duwang_training.arena.block_store import BlockStore, Pair
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes
from duwang_training.arena.schedule import Lineups, Schedule, blocks, each_seat
from duwang_training.arena.scoring import (
    TRUNCATION_LIMIT,
    mean_reward,
    own_seat,
    score,
    seat_scores,
)
from duwang_training.arena.standings import Pairing, TablePairing
from duwang_training.jobs.pool import Pool
from duwang_training.stats.intervals import rate


def pair_lineups(seats: int) -> Lineups:
    """At a table, each of the two agents takes each seat among copies of the other."""
    return each_seat(seats) + each_seat(seats, 1) * (seats > 2)


def pair_scores(game: GameSpec, outcomes: Outcomes) -> np.ndarray:
    """For each deal, the first agent's score from 0 to 1. At a table that is 1/2, plus half the
    gap between its win rate among the other's copies and the other's among its own."""
    scores = seat_scores(game, outcomes)
    own = own_seat(scores).mean(axis=1)
    return own if game.seats == 2 else (1 + own - own_seat(scores, game.seats).mean(axis=1)) / 2


def pairing(game: GameSpec, agents: tuple[str, str], outcomes: Outcomes) -> Pairing | TablePairing:
    if (seats := game.seats) == 2:
        return Pairing(agents=agents, **vars(score(game, outcomes)))
    wins, counts = seat_scores(game, outcomes), outcomes.counts
    truncation_rate = rate(outcomes.truncated.mean(axis=1), repeats=counts)
    return TablePairing(
        agents=agents,
        games=2 * seats * outcomes.deals,
        win_rate=rate(pair_scores(game, outcomes), repeats=counts),
        win_rates_alone=[
            rate(own_seat(wins, at).mean(axis=1), repeats=counts) for at in (0, seats)
        ],
        mean_rewards_alone=[
            mean_reward(game, outcomes, own_seat(outcomes.returns, at).mean(axis=1))
            for at in (0, seats)
        ],
        truncation_rate=truncation_rate,
        stalling=truncation_rate.value > TRUNCATION_LIMIT,
    )


@dataclass(frozen=True)
class RoundRobin:
    agents: list[GuardedAgent]
    names: list[str]
    schedule: Schedule
    records: bool
    store: BlockStore

    def play(
        self, pairs: Sequence[Pair], deals: int, jobs: Pool
    ) -> tuple[list[Outcomes], np.ndarray, list[FaultCounts]]:
        """Each pair's merged outcomes, its points (0 to 2) by deal, and each agent's faults."""
        game, lineups = self.schedule.game, self.schedule.lineups
        totals, points = [RunningOutcomes() for _ in pairs], np.zeros((len(pairs), deals))
        conduct, to_play = {}, {}

        def count(row: int, some: range, block: Block) -> None:
            totals[row].add(block.outcomes)
            points[row, some.start : some.stop] = 2 * pair_scores(game, block.outcomes)
            conduct[row, some.start] = block.faults

        for (row, pair), some in itertools.product(enumerate(pairs), blocks(deals, game.job_deals)):
            stored = self.store.recall(pair, some)
            whole = stored and (not self.records or self.store.has_records(pair, lineups, some))
            if stored and stored.clean and whole:
                count(row, some, stored)
            else:
                sides = [self.agents[index] for index in pair]
                to_play[block_job(self.schedule, sides, some, self.records)] = row, some
        for job, result in jobs.run(to_play):
            (row, some), block = to_play[job], Block.of(result)
            self.store.keep_records(pairs[row], self.names, lineups, some, block)
            self.store.keep(pairs[row], some, block)
            count(row, some, block)
        faults = [FaultCounts()] * len(self.agents)
        for (row, _), both in sorted(conduct.items()):
            for index, more in zip(pairs[row], both, strict=True):
                faults[index] += more
        return [each.total() for each in totals], points, faults
