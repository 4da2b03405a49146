"""A server whose workbench plays few games, and confirms without retraining."""

import contextlib
import time
from unittest import mock

from duwang_app.workbench import bench
from duwang_app.workbench.worker import Worker
from serving import serving

SHORT = {"start_hp": 5, "max_turns": 20}  # the shortest games in master's range
_PATIENCE_SECONDS = 600  # a first game may have to wait for the compiler


@contextlib.contextmanager
def small_workbench(folder, port=0):
    small = {
        "ESTIMATE_GAMES": 32,
        "CONFIRM_OPTIONS": {"seeds": 2, "steps": 0, "games": 4, "workers": 1}
        | {"control": SHORT | {"start_hp": 6}},
        # At a low priority they would wait for the other tests.
        "ESTIMATE_NICENESS": 0,
        "CONFIRM_NICENESS": 0,
    }
    workers = []

    def noted_worker(*arguments, **options):
        workers.append(Worker(*arguments, **options))
        return workers[-1]

    patched = mock.patch.multiple(bench, Worker=noted_worker, **small)
    with contextlib.chdir(folder), patched, serving(port=port) as client:
        client.folder, client.workers = folder, workers
        try:
            yield client
        finally:
            for worker in workers:
                worker.close()


def until(condition):
    """Its first true value."""
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return value
