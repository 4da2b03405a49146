"""Sharing a match among the cores, when its game and its agents release the GIL."""

import copy
import math
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait

import loky
from threadpoolctl import threadpool_limits

from duwang_agents.processes import POLL_SECONDS
from duwang_training.arena.block_jobs import Block
from duwang_training.arena.guarded import GuardedAgent
from duwang_training.arena.schedule import Advance, Schedule, blocks

_SMALLEST_BLOCK = 250  # deals; below it the GIL is held for most of the time
_MOST_THREADS = 8


def can_use_threads(sides: Sequence[GuardedAgent]) -> bool:
    return all(
        side.game.compiled
        and side.traits.trusted
        and side.traits.thread_safe
        and not side.move_timeout
        for side in sides
    )


def play_threaded(
    schedule: Schedule, sides: Sequence[GuardedAgent], deals: int, advance: Advance
) -> Iterator[Block]:
    threads, stopped = min(loky.cpu_count(), _MOST_THREADS), False
    rounds = math.ceil(deals / (threads * schedule.game.block_deals))
    size = max(math.ceil(deals / (threads * rounds)), _SMALLEST_BLOCK)

    def go_on(finished: float) -> None:
        if stopped:
            raise InterruptedError
        advance(finished)

    def play(block: range) -> Block:
        copies = [GuardedAgent(copy.copy(side.agent), side.game) for side in sides]
        return Block.played(schedule, copies, block, advance=go_on)

    def finish(future: Future[Block]) -> Block:
        while not future.done():
            wait([future], POLL_SECONDS)
        return future.result()

    # One BLAS thread each, or they would all compete for the same cores.
    with threadpool_limits(1), ThreadPoolExecutor(threads) as pool:
        try:
            running: deque[Future[Block]] = deque()
            for block in blocks(deals, size):
                running.append(pool.submit(play, block))
                if len(running) > 2 * threads:  # a short queue, so that Ctrl-C need not drain it
                    yield finish(running.popleft())
            yield from map(finish, running)
        finally:
            stopped = True
            pool.shutdown(cancel_futures=True)
