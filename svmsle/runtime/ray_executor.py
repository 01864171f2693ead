"""Run functions on Ray's workers."""

import os
import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import islice
from typing import Any

from svmsle.errors import ConvergenceWarning, InputError
from svmsle.runtime.executors import Job
from svmsle.runtime.ray_connection import RayOptions, connected, in_ray_job

__all__ = ["OnRay", "connected", "in_ray_job"]


def _in_worker(threads: int, function: Callable[..., Any], *arguments: Any) -> Any:
    os.environ["SVMSLE_THREADS"] = str(threads)  # Ray limits OpenMP, but not a thread pool of ours.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # The driver reports them.
        return function(*arguments)


@lru_cache(maxsize=1)
def _fetched(reference: Any) -> Any:
    """A worker unpacks a function, with the model in it, once for all of its batches."""
    import ray

    return ray.get(reference)


def _apply(references: list[Any], batch: Any) -> Any:
    """The function's reference is in a list, where Ray leaves it as it is."""
    return _fetched(references[0])(batch)


class OnRay:
    """Needs an open `connected`."""

    def __init__(self, options: RayOptions) -> None:
        import ray

        self._ray, self._options = ray, options
        self._remote = ray.remote(num_cpus=options.threads, max_retries=options.retries)(_in_worker)

    def share(self, value: Any) -> Any:
        return self._ray.put(value)

    def start(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return self._remote.remote(self._options.threads, function, *arguments)

    def finish(self, jobs: Iterable[Job]) -> Iterator[tuple[Any, Any]]:
        ray, waiting, running = self._ray, iter(jobs), dict[Any, Any]()
        while True:
            # Jobs are drawn as there is room, so that only a few splits' features exist at once.
            for job in islice(waiting, max(0, self._room() - len(running))):
                running[self.start(job.function, *job.arguments)] = job.key
            if not running:
                return
            (done,), _ = ray.wait(list(running))
            try:
                result = ray.get(done)
            except ray.exceptions.RayError as error:
                result = getattr(error, "cause", None) or error
            yield running.pop(done), result

    def spread(
        self, function: Callable[[Any], Any], batches: Iterable[Any], most_ahead: int | None = None
    ) -> Iterator[Any]:
        """Batches are drawn as there is room, and never more than `most_ahead` before the one that is awaited."""
        shared, waiting, running = [self.share(function)], iter(batches), deque[Any]()
        while True:
            room = self._room() if most_ahead is None else min(self._room(), most_ahead)
            for batch in islice(waiting, max(0, room - len(running))):
                running.append(self.start(_apply, shared, batch))
            if not running:
                return
            yield self._result(running.popleft())

    def _result(self, reference: Any) -> Any:
        exceptions = self._ray.exceptions
        try:
            return self._ray.get(reference)
        except exceptions.RayTaskError as error:
            if isinstance(error.cause, ImportError):
                raise InputError(f"a Ray worker lacks a package ({error.cause}); install it on every node") from error
            raise error.cause from error
        except exceptions.RayError as error:
            cause = str(error).strip().partition("\n")[0]
            raise InputError(f"Ray could not finish a batch: {cause}") from error

    def _room(self) -> int:
        """More than the cores can run, which keeps them busy and shows an autoscaler the demand."""
        slots = int(self._ray.cluster_resources().get("CPU", 0)) // self._options.threads
        workers = self._options.workers
        return workers if workers and workers < slots else 2 * slots + 8
