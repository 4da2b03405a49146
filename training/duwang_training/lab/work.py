"""Work that goes in stages, written as a generator: it yields jobs, and is sent their results."""

import itertools
from collections.abc import Generator, Iterable
from typing import Any, TypeVar

from duwang_training.jobs.job import Job
from duwang_training.jobs.pool import Pool

T = TypeVar("T")
Work = Generator[list[Job], list[Any], T]


def together(works: Iterable[Work[T]]) -> Work[list[T]]:
    """Several at once, stage by stage, so that their jobs share the workers."""
    going, finished = list(works), dict[int, T]()
    replies: dict[int, Any] = dict.fromkeys(range(len(going)))  # None starts a generator
    while True:
        asked = {}
        for at, reply in replies.items():
            try:
                asked[at] = going[at].send(reply)
            except StopIteration as end:
                finished[at] = end.value
        if not asked:
            return [finished[at] for at in range(len(going))]
        results = iter((yield [job for jobs in asked.values() for job in jobs]))
        replies = {at: list(itertools.islice(results, len(jobs))) for at, jobs in asked.items()}


def finish(work: Work[T], pool: Pool) -> T:
    reply: Any = None
    while True:
        try:
            jobs = work.send(reply)
        except StopIteration as end:
            return end.value
        results = pool.results(jobs)
        reply = [results[job] for job in jobs]
