"""Every pair's games in a tournament, and what each pair's outcomes say."""

import itertools
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from duwang_env.core.spec import GameSpec
from duwang_training.arena.block_jobs import Block, block_job, can_reuse
from duwang_training.arena.block_store import BlockStore, Pair
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.outcomes import Outcomes, RunningOutcomes
from duwang_training.arena.rewards import RewardRange, compared, own_seat
from duwang_training.arena.schedule import Lineups, Schedule, blocks, each_seat, match_lineups
from duwang_training.arena.scoring import score, seat_scores, stalls
from duwang_training.arena.standings import AnyPairing, Pairing, TablePairing, TeamPairing
from duwang_training.jobs.pool import Pool
from duwang_training.stats.intervals import bounded_mean, rate


def pair_games(game: GameSpec) -> int:
    """Those of a deal's games that a tournament's `games` counts. A baseline's are extra."""
    return 2 if game.cooperative or game.seats == 2 else 2 * game.seats


def pair_lineups(game: GameSpec) -> Lineups:
    """At a table, each of the two agents takes each seat among copies of the other. In a
    general-sum game each also takes all the seats, for the other's baseline."""
    if game.cooperative:
        return match_lineups(game)
    seats = game.seats
    mixed = each_seat(2) if seats == 2 else each_seat(seats) + each_seat(seats, 1)
    return (*mixed, (1,) * seats, (0,) * seats) if game.general_sum else mixed


def _leads(game: GameSpec, outcomes: Outcomes) -> np.ndarray:
    """For each deal, how much more reward the first agent had than the second."""
    rewards, seats = game.rated(outcomes.returns), game.seats
    if game.cooperative:
        return np.subtract(*compared(game, rewards))
    theirs = own_seat(rewards[..., ::-1]) if seats == 2 else own_seat(rewards, seats)
    leads = own_seat(rewards).mean(axis=1) - theirs.mean(axis=1)
    if not game.general_sum:
        return leads
    # Each is then measured against what the other would have had in its place.
    return (leads - rewards[:, -2].mean(axis=1) + rewards[:, -1].mean(axis=1)) / 2


def pair_scores(leads: np.ndarray, within: RewardRange) -> np.ndarray:
    """For each deal, the first agent's score from 0 to 1. Where all that counts is who wins a game
    of two seats, that is its share of the wins."""
    return (1 + leads / (within.high - within.low or 1)) / 2


def pairing(
    game: GameSpec, agents: tuple[str, str], outcomes: Outcomes, within: RewardRange
) -> AnyPairing:
    seats, counts = game.seats, outcomes.counts
    by_reward = rate(pair_scores(_leads(game, outcomes), within), repeats=counts)
    if game.cooperative or seats == 2:
        kind = TeamPairing if game.cooperative else Pairing
        return kind(agents=agents, score=by_reward, **vars(score(game, outcomes, within)))
    wins = [own_seat(seat_scores(game, outcomes), at).mean(axis=1) for at in (0, seats)]
    rewards = [own_seat(outcomes.returns, at).mean(axis=1) for at in (0, seats)]
    truncation_rate = rate(outcomes.truncated[:, : 2 * seats].mean(axis=1), repeats=counts)
    return TablePairing(
        agents=agents,
        games=2 * seats * outcomes.deals,
        score=by_reward,
        win_rate=rate((1 + wins[0] - wins[1]) / 2, repeats=counts),
        win_rates_alone=[rate(each, repeats=counts) for each in wins],
        mean_rewards_alone=[bounded_mean(each, *within, counts) for each in rewards],
        truncation_rate=truncation_rate,
        stalling=stalls(game, outcomes, 2 * seats),
    )


class PairGames:
    """All that a tournament has played. Games that a user's code had a part in are neither stored
    nor taken from the store."""

    def __init__(
        self, agents: Sequence[GuardedAgent], schedule: Schedule, store: BlockStore, jobs: Pool
    ) -> None:
        self._agents, self._schedule, self._store, self._jobs = agents, schedule, store, jobs
        self._totals = defaultdict[Pair, RunningOutcomes](RunningOutcomes)
        self._conduct: dict[tuple[Pair, int], list[FaultCounts]] = {}  # by pair and first deal
        self.cached_deals = 0

    def play(self, pairs: Sequence[Pair], deals: range) -> np.ndarray:
        """The first agent's lead in reward, by pair and deal."""
        game, store, leads = self._schedule.game, self._store, np.zeros((len(pairs), deals.stop))
        to_play = {}

        def count(row: int, some: range, block: Block) -> None:
            self._totals[pairs[row]].add(block.outcomes)
            leads[row, some.start : some.stop] = _leads(game, block.outcomes)
            self._conduct[pairs[row], some.start] = block.faults

        for (row, pair), some in itertools.product(enumerate(pairs), blocks(deals, game.job_deals)):
            sides = [self._agents[index] for index in pair]
            if can_reuse(sides) and (stored := store.recall(pair, some)):
                count(row, some, stored)
            else:
                to_play[block_job(self._schedule, sides, some, store.records)] = row, some
        for job, result in self._jobs.run(to_play):
            (row, some), block = to_play[job], Block.of(result, self._jobs.recalled(job))
            store.keep_records(pairs[row], some, block)
            if job.cached:
                store.keep(pairs[row], some, block)
            self.cached_deals += len(some) if block.cached else 0
            count(row, some, block)
        return leads[:, deals.start :]

    def outcomes(self) -> dict[Pair, Outcomes]:
        """Merged, for each pair that has met."""
        return {pair: self._totals[pair].total() for pair in sorted(self._totals)}

    def faults(self) -> list[FaultCounts]:
        """By agent."""
        faults = [FaultCounts()] * len(self._agents)
        for (pair, _), both in sorted(self._conduct.items()):
            for index, more in zip(pair, both, strict=True):
                faults[index] += more
        return faults
