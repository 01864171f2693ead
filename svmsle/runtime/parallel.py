"""Spread kernels over threads.

The work is cut by the data alone and each piece writes its own output, so results have the same
bits for any number of threads. Numba's `prange` has neither that property nor a threading layer
that survives both `fork` and concurrent callers.
"""

import math
import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

# Array entries that are worth waking a thread for.
GRAIN = 100_000
_MOST_RANGES = 32
CGROUP = Path("/sys/fs/cgroup")


def thread_count() -> int:
    """The threads to use. joblib and Ray give their workers a share through the last variable."""
    for name in ("SVMSLE_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if (value := os.environ.get(name, "")).isdecimal() and int(value) > 0:
            return int(value)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _container_limit(CGROUP) or cores)


@cache
def _container_limit(cgroup: Path) -> int | None:
    """The cores' worth of time that a container may use. joblib reads the same files, but is slow to import."""
    for names in ["cpu.max"], ["cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"]:
        with suppress(OSError, ValueError):  # With no limit, the quota is "max" or -1.
            quota, period = (int(word) for name in names for word in (cgroup / name).read_text().split())
            if quota > 0:
                return math.ceil(quota / period)
    return None


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="svmsle")


os.register_at_fork(after_in_child=_pool.cache_clear)


class _Crew:
    """Tasks that occupy the threads together. Work that one of them spreads stays on its own thread."""

    abandoned = False

    def perform(self, task: Callable[[], Result]) -> Result:
        _this_thread.crew = self
        try:
            return task()
        finally:
            _this_thread.crew = None


class _ThreadState(threading.local):
    crew: _Crew | None = None


_this_thread = _ThreadState()


def _free_threads() -> int:
    if _this_thread.crew is None:
        return thread_count()
    if _this_thread.crew.abandoned:
        raise CancelledError  # So that a long task ends soon after an error or Ctrl-C elsewhere.
    return 1


def run(tasks: Sequence[Callable[[], object]], work: float = math.inf) -> None:
    """Call every task. `work` is about how many array entries they touch in all."""
    is_small = len(tasks) < 2 or work < 2 * GRAIN
    threads = 1 if is_small and _this_thread.crew is None else _free_threads()
    if threads == 1:
        for task in tasks:
            task()
        return
    crew = _Crew()
    waiting = iter(tasks)
    errors: list[BaseException] = []

    def drain() -> None:
        try:
            for task in waiting:
                if not crew.abandoned:
                    crew.perform(task)
        except BaseException as error:
            errors.append(error)
            crew.abandoned = True

    helpers = [_pool(threads).submit(drain) for _ in range(int(min(threads, len(tasks), work / GRAIN)) - 1)]
    try:
        drain()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    finally:
        crew.abandoned = True
    if errors:
        raise errors[0]


def map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Apply a function to a few items that each take long, such as folds."""
    items = list(items)
    if len(items) == 1 and _this_thread.crew is None:
        return [function(items[0])]
    results: dict[int, Result] = {}

    def apply(place: int, item: Item) -> None:
        results[place] = function(item)

    run([partial(apply, place, item) for place, item in enumerate(items)])
    return [results[place] for place in range(len(results))]


def stream(function: Callable[[Item], Result], items: Iterable[Item], most_ahead: float = math.inf) -> Iterator[Result]:
    """Map in order over items that are too large to hold all at once, with one under way for each thread at most."""
    if _this_thread.crew is not None:
        yield from (function(item) for item in items)
        return
    crew = _Crew()
    threads = thread_count()
    running: deque[Future[Result]] = deque()
    try:
        for item in items:
            running.append(_pool(threads).submit(crew.perform, partial(function, item)))
            if len(running) > min(threads, most_ahead):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        crew.abandoned = True
        for future in running:
            future.cancel()


def over_rows(function: Callable[[int, int], Result], indptr: NDArray[np.int64]) -> list[Result]:
    """Apply a function to ranges of rows that each have enough entries to be worth a thread."""
    pieces = min(int(indptr[-1]) // (2 * GRAIN), _MOST_RANGES)
    if pieces < 2:
        return [function(0, len(indptr) - 1)]
    return map(lambda span: function(*span), spans(indptr, pieces - pieces % 2))


def spans(indptr: NDArray[np.int64], pieces: int) -> list[tuple[int, int]]:
    """Cut rows into at most `pieces` ranges with about equal numbers of entries."""
    cuts = np.searchsorted(indptr, np.arange(1, pieces) * indptr[-1] // max(pieces, 1))
    return list(pairwise(sorted({0, *cuts.tolist(), len(indptr) - 1})))
