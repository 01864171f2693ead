"""Spread kernels over threads.

The work is cut by the data alone and each piece writes its own output, so results have the same
bits for any number of threads. Numba's `prange` has neither that property nor a threading layer
that survives both `fork` and concurrent callers.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

Item = TypeVar("Item")
Result = TypeVar("Result")

# Array entries that are worth waking a thread for.
GRAIN = 100_000


def thread_count() -> int:
    """The threads to use. joblib and Ray give their workers a share through the last variable."""
    for name in ("SVMSLE_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS"):
        if (value := os.environ.get(name, "")).isdecimal() and int(value) > 0:
            return int(value)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@cache
def _pool(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads, thread_name_prefix="svmsle")


os.register_at_fork(after_in_child=_pool.cache_clear)


def run(tasks: Sequence[Callable[[], object]], work: int) -> None:
    """Call every task. `work` is about how many array entries they touch in all."""
    if len(tasks) < 2 or work < 2 * GRAIN:
        for task in tasks:
            task()
        return
    waiting = iter(tasks)

    def drain() -> None:
        for task in waiting:
            task()

    threads = thread_count()
    helpers = [_pool(threads).submit(drain) for _ in range(min(threads, len(tasks), work // GRAIN) - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()


def stream(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """Map in order over items that are too large to hold all at once."""
    threads = thread_count()
    running: deque[Future[Result]] = deque()
    for item in items:
        running.append(_pool(threads).submit(function, item))
        if len(running) > threads:
            yield running.popleft().result()
    while running:
        yield running.popleft().result()


def spans(indptr: NDArray[np.int64], pieces: int) -> list[tuple[int, int]]:
    """Cut rows into at most `pieces` ranges with about equal numbers of entries."""
    cuts = np.searchsorted(indptr, np.arange(1, pieces) * indptr[-1] // max(pieces, 1))
    return list(pairwise(sorted({0, *cuts.tolist(), len(indptr) - 1})))
