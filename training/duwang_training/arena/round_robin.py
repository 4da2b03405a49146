"""A tournament's games, as jobs of one block each."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from duwang_agents.loading import PackedAgent
from duwang_env.core.files import convert
from duwang_env.duwang.rules import Rules
from duwang_training.arena.block_store import Block, BlockStore
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.play import blocks, play_block
from duwang_training.arena.recording import Recorder
from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool
from duwang_training.stats.ratings import Pairs

BLOCK = 250  # deals; an interruption loses at most this many for each worker
_SECONDS_A_DEAL, _SEARCH_SLOWDOWN = 0.003, 300


def _play(
    sides: Sequence[GuardedAgent | PackedAgent],
    rules: Rules,
    seed: int,
    deals: list[int],
    records: bool,
) -> dict[str, Any]:
    entrants = [
        GuardedAgent(side.open()) if isinstance(side, PackedAgent) else side for side in sides
    ]
    recorder = Recorder() if records else None
    by_deal = play_block(entrants, rules, seed, range(*deals), recorder)
    block = Block((2 * by_deal).astype(int).tolist(), [side.take_conduct() for side in entrants])
    kept = (
        {"records": recorder.records, "forfeited": sorted(recorder.forfeited)} if recorder else {}
    )
    return {"block": block, **kept}


@dataclass(frozen=True)
class RoundRobin:
    field: list[GuardedAgent]
    names: list[str]
    rules: Rules
    seed: int
    records: bool
    ledger: BlockStore

    def _job(self, pair: tuple[int, int], deals: range) -> Job:
        sides = [self.field[index] for index in pair]
        parcels = [side.parcel for side in sides if side.parcel and not side.timed]
        pure = len(parcels) == 2
        searching = any("search" in each.ending or "ismcts" in each.ending for each in parcels)
        inputs = {"rules": self.rules, "seed": self.seed, "records": self.records}
        inputs |= {"sides": parcels if pure else sides, "deals": [deals.start, deals.stop]}
        return Job(_play, inputs, len(deals) * _SECONDS_A_DEAL * _SEARCH_SLOWDOWN**searching, pure)

    def play(self, pairs: Pairs, deals: int, jobs: Pool) -> tuple[np.ndarray, list[FaultCounts]]:
        """The scores by pair, deal and seat, and each entrant's conduct."""
        places = itertools.product(pairs, blocks(deals, BLOCK))
        played = {place: self.ledger.recall(*place) for place in places}
        to_play = {self._job(*place): place for place, block in played.items() if not block}
        for job, result in jobs.run(to_play):
            pair, block = to_play[job]
            played[pair, block] = finished = convert(result.pop("block"), Block, "block")
            if self.records:
                self.ledger.keep_records(pair, self.names, block, **result)
            self.ledger.keep(pair, block, finished)
        scores = np.empty((len(pairs), deals, 2), np.float32)
        conduct = [FaultCounts()] * len(self.field)
        for (pair, block), each in played.items():
            assert each is not None
            scores[pairs.index(pair), block] = np.array(each.half_points) / 2
            for index, behaviour in zip(pair, each.conduct, strict=True):
                conduct[index] += behaviour
        return scores, conduct
