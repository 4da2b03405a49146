"""Running jobs, each once those that it needs are done."""

import contextlib
import time
import weakref
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

import loky

from duwang_agents.processes import POLL_SECONDS
from duwang_env import InputError
from duwang_env.core.errors import whole_number
from duwang_training.jobs import progress as progress_bar
from duwang_training.jobs.cache import Cache
from duwang_training.jobs.job import Job, key, packed, perform, source_digest, unpacked
from duwang_training.jobs.workers import Cluster, Processes

_ATTEMPTS = 3
_NOT_WORTH_A_PROCESS = 4.0  # seconds of effort
_QUIET_SECONDS = 30
_TELLING_SHARE = 0.02
Place = Processes | Cluster


class WorkerError(InputError):
    """A job's worker died every time that it was tried. Finished jobs are in the cache."""


def _with_needs(jobs: Iterable[Job]) -> list[Job]:
    """In an order in which each job comes after those that it needs."""
    ordered: dict[Job, None] = {}
    for job in jobs:
        ordered |= dict.fromkeys([*_with_needs(job.needs()), job])
    return list(ordered)


class Pool:
    """`workers` of None picks for itself, and 1 works in this process."""

    def __init__(self, workers: int | None, place: Place, bar: progress_bar.ProgressBar) -> None:
        self._workers, self._place, self.bar = workers, place, bar
        self._cache = Cache()
        self._recalled: weakref.WeakSet[Job] = weakref.WeakSet()
        self._total = self._done = self._promised = 0.0
        self._began = self._last_said = time.monotonic()

    def expect(self, effort: float) -> None:
        """Count work that later calls of `run` will bring, so that the time left includes it."""
        self._promised = effort

    def recalled(self, job: Job) -> bool:
        """Whether a finished job's result came from the cache."""
        return job in self._recalled

    def results(self, jobs: Iterable[Job]) -> dict[Job, Any]:
        return dict(self.run(jobs))

    def run(self, jobs: Iterable[Job]) -> Iterator[tuple[Job, Any]]:
        """Each job with its result, in the order in which they finish."""
        wanted = dict.fromkeys(jobs)
        waiting = _with_needs(wanted)
        needed = {need for job in waiting for need in job.needs()}
        effort = sum(job.effort for job in waiting)
        self._total += effort
        self._promised = max(self._promised - effort, 0)
        self._show()
        known: dict[Job, Any] = {}
        for job, data in self._finish(waiting, known, self._place_for(effort)):
            result = unpacked(data)
            if job in needed:
                known[job] = result
            self._show()
            if job in wanted:
                yield job, result

    def _place_for(self, effort: float) -> Place | None:
        """None stands for this process."""
        small = self._workers is None and effort < _NOT_WORTH_A_PROCESS
        local = isinstance(self._place, Processes)
        return None if local and (small or self._place.slots == 1) else self._place

    def _finish(
        self, waiting: list[Job], known: dict[Job, Any], place: Place | None
    ) -> Iterator[tuple[Job, bytes]]:
        ready: deque[tuple[Job, dict[str, Any], str]] = deque()
        running: dict[Future[bytes], tuple[Job, dict[str, Any], str]] = {}
        deaths: Counter[Job] = Counter()
        while waiting or ready or running:
            blocked, waiting = waiting, []
            for job in blocked:
                if not all(need in known for need in job.needs()):
                    waiting.append(job)
                    continue
                inputs = {n: known[v] if isinstance(v, Job) else v for n, v in job.inputs.items()}
                name = key(job.work, inputs) if job.pure and job.cached else ""
                if name and (data := self._cache.recall(name)) is not None:
                    self._total -= job.effort
                    self._recalled.add(job)
                    yield job, data
                else:
                    ready.append((job, inputs, name))
            # The longest first, so that no core is left alone with one at the end.
            if len(waiting) < len(blocked):
                ready = deque(sorted(ready, key=lambda each: (not each[0].pure, -each[0].effort)))
            while place and ready and ready[0][0].pure and len(running) < place.slots:
                job, inputs, _ = task = ready.popleft()
                running[place.submit(perform, job.work, inputs, source_digest())] = task
            if ready and not (place and ready[0][0].pure):
                job, inputs, name = ready.popleft()
                data = (
                    perform(job.work, inputs, source_digest())
                    if job.pure
                    else packed(job.work(**inputs))
                )
                yield self._finished(job, name, data)
            elif place and running:
                for future in wait(running, POLL_SECONDS, FIRST_COMPLETED).done:
                    job, _, name = task = running.pop(future)
                    try:
                        yield self._finished(job, name, place.result(future))
                    except place.deaths as error:
                        deaths[job] += 1
                        self._count_death(deaths[job], error)
                        ready.appendleft(task)

    def _finished(self, job: Job, name: str, data: bytes) -> tuple[Job, bytes]:
        if name and (job.reusable is None or job.reusable(unpacked(data))):
            self._cache.keep(name, data)
        self._done += job.effort
        return job, data

    def _count_death(self, deaths: int, error: BaseException) -> None:
        if deaths == _ATTEMPTS:
            raise WorkerError(
                f"a job's worker died {deaths} times, perhaps for want of memory; finished jobs "
                "are kept, so run this again with fewer workers"
            ) from error
        self.bar.say("A worker died; its job is being done again")

    def _show(self) -> None:
        total, now = max(self._total + self._promised, 1e-9), time.monotonic()
        self.bar.resize(total)
        self.bar.move_to(self._done, "")
        # The first jobs include starting up and compiling, and so say little of the rest.
        if self._done > _TELLING_SHARE * total and now >= self._last_said + _QUIET_SECONDS:
            self._last_said = now
            left = (now - self._began) * max(total / self._done - 1, 0)
            self.bar.say(f"{self._done / total:.0%} done, about {left / 60:.1f} minutes left")


@contextlib.contextmanager
def pool(
    label: str, workers: int | None, ray: str | None, *, progress: progress_bar.Shown
) -> Iterator[Pool]:
    if workers is not None:
        if ray is not None:
            raise InputError("give workers or ray, not both: a cluster decides its own size")
        whole_number("workers", workers, 1, 1024)
    place = Processes(workers or loky.cpu_count()) if ray is None else Cluster(ray)
    with contextlib.closing(place), progress_bar.bar(label, 1, shown=progress) as bar:
        yield Pool(workers, place, bar)
