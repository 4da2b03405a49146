"""The places where jobs run: local processes, or a Ray cluster."""

import io
import pickle
import socket
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import cloudpickle

from duwang_env import InputError
from duwang_env.core.adapted import AdaptedSpec
from duwang_env.core.by_value import CodePickler
from duwang_env.core.extras import require
from duwang_training.jobs.child import Child, ChildEndedError

T = TypeVar("T")
_ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}


class _JobPickler(cloudpickle.Pickler):
    """A user's game goes with its code."""

    def reducer_override(self, thing: object) -> Any:
        if isinstance(thing, AdaptedSpec) and thing.fingerprint() is None:
            return pickle.loads, (CodePickler().dumps(thing),)
        return super().reducer_override(thing)


def _pickled(work: Callable[..., object], arguments: tuple[object, ...]) -> bytes:
    _JobPickler(data := io.BytesIO()).dump((work, arguments))
    return data.getvalue()


def _call(job: bytes) -> Any:
    try:
        work, arguments = pickle.loads(job)
    except ImportError as error:
        raise InputError(f"a worker lacks code that the job needs: {error}") from None
    return work(*arguments)


class Processes:
    """A worker starts when a job finds none idle. Its death costs only its own job."""

    deaths: tuple[type[BaseException], ...] = (ChildEndedError,)

    def __init__(self, workers: int) -> None:
        self.slots = workers
        self._callers = ThreadPoolExecutor(workers)
        self._latest: dict[Child, Future[Any]] = {}

    def submit(self, work: Callable[..., T], *arguments: object) -> Future[T]:
        """It waits for a free worker, if `slots` are at work."""
        job = _pickled(work, arguments)
        running = [future for future in self._latest.values() if not future.done()]
        if len(running) == self.slots:
            wait(running, return_when=FIRST_COMPLETED)
        idle = (child for child, future in self._latest.items() if future.done() and child.alive)
        child = next(idle, None) or Child(environment=_ONE_THREAD, suspends=True)
        self._latest[child] = future = self._callers.submit(child.call, _call, job)
        return future

    def result(self, future: Future[bytes]) -> bytes:
        return future.result()

    def map(self, work: Callable[..., T], arguments: Iterable[object]) -> list[T]:
        futures = [self.submit(work, each) for each in arguments]
        return [each.result() for each in futures]

    def close(self) -> None:
        for child in self._latest:
            child.stop()
        self._callers.shutdown()


def _check_reachable(address: str) -> None:
    """Ray would go on trying a wrong address for minutes."""
    host, _, port = address.removeprefix("ray://").rpartition(":")
    if not (host and port.isdecimal() and int(port) < 2**16):
        raise InputError(f"a Ray address is auto, HOST:PORT or ray://HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), timeout=10).close()
    except (OSError, UnicodeError) as error:
        raise InputError(f"no Ray cluster answers at {address}: {error}") from None


class Cluster:
    """Inputs and results travel through Ray, so the nodes need share no disk."""

    slots = 1024  # Ray queues what it cannot place

    def __init__(self, address: str) -> None:
        require("ray")
        if address != "auto":
            _check_reachable(address)
        import ray

        self._ray, self._joined = ray, not ray.is_initialized()
        self.deaths: tuple[type[BaseException], ...] = (
            ray.exceptions.WorkerCrashedError,
            ray.exceptions.NodeDiedError,
            ray.exceptions.ObjectLostError,
            ray.exceptions.OutOfMemoryError,
        )
        if self._joined:
            try:
                ray.init(address, logging_level="error", log_to_driver=False)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise InputError(f"cannot join the Ray cluster at {address}: {error}") from None
        self._remote = ray.remote(num_cpus=1, max_retries=0)(_call)
        self._tasks: dict[Future[bytes], Any] = {}

    def submit(self, work: Callable[..., bytes], *arguments: object) -> Future[bytes]:
        task = self._remote.remote(_pickled(work, arguments))
        self._tasks[future := task.future()] = task
        return future

    def result(self, future: Future[bytes]) -> bytes:
        try:
            return self._ray.get(self._tasks.pop(future))
        except self._ray.exceptions.RayTaskError as error:
            if isinstance(error.cause, InputError):
                raise error.cause from None
            raise

    def close(self) -> None:
        for task in self._tasks.values():
            self._ray.cancel(task, force=True)
        if self._joined:
            self._ray.shutdown()
