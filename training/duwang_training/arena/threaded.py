"""Sharing a match among the cores, when its agents have no memory and release the GIL."""

import copy
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from threadpoolctl import threadpool_limits

from duwang_env.duwang.rules import Rules
from duwang_training.arena.guarded import FaultCounts, GuardedAgent
from duwang_training.arena.play import BLOCK, blocks, play_block
from duwang_training.arena.scoring import tallied

_SMALLEST_BLOCK = 250  # deals; below it the GIL is held for most of the time


def play_shared(
    sides: Sequence[GuardedAgent],
    rules: Rules,
    seed: int,
    deals: int,
    advance: Callable[[float], None],
) -> np.ndarray:
    """The deals' tally. The sides' conduct is updated as if they had played alone."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    threads = min(cores or 1, 8)
    rounds = math.ceil(deals / (threads * BLOCK))
    size = max(math.ceil(deals / (threads * rounds)), _SMALLEST_BLOCK)

    def play(block: range) -> tuple[np.ndarray, list[FaultCounts]]:
        twins = [GuardedAgent(copy.copy(side.agent)) for side in sides]
        by_deal = play_block(twins, rules, seed, block, advance=advance)
        return tallied(by_deal), [twin.take_conduct() for twin in twins]

    ways = np.zeros(9, np.int64)
    # One BLAS thread each, or they would all compete for the same cores.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        for tally, conducts in pool.map(play, blocks(deals, size)):
            ways += tally
            for side, conduct in zip(sides, conducts, strict=True):
                side.conduct += conduct
    return ways
