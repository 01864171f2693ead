import os
import threading
from functools import partial

import pytest

from svmsle.runtime import parallel


@pytest.fixture(autouse=True)
def two_threads(monkeypatch):
    monkeypatch.setenv("SVMSLE_THREADS", "2")


def test_map_runs_items_at_once_and_keeps_their_order():
    both = threading.Barrier(2, timeout=60)

    def meet(item):
        both.wait()
        return 2 * item

    assert parallel.map(meet, iter(range(6))) == [0, 2, 4, 6, 8, 10]
    assert parallel.map(meet, []) == []


@pytest.mark.parametrize("outer", [parallel.map, parallel.stream])
def test_work_inside_a_task_stays_on_its_thread(outer):
    def threads_used(_):
        used = [threading.get_ident()]
        parallel.run([lambda: used.append(threading.get_ident())] * 50)
        for inner in parallel.map, parallel.stream:
            used += inner(lambda _: threading.get_ident(), range(50))
        return len(used), len(set(used))

    assert list(outer(threads_used, range(5))) == [(151, 1)] * 5


def test_a_lone_task_has_all_the_threads():
    both = threading.Barrier(2, timeout=60)
    (arrivals,) = parallel.map(lambda _: parallel.map(lambda _: both.wait(), range(2)), [None])
    assert sorted(arrivals) == [0, 1]


@pytest.mark.parametrize("failing", [0, 1])
@pytest.mark.parametrize("error", [ValueError, KeyboardInterrupt])
def test_an_error_ends_the_other_tasks(failing, error):
    both, started = threading.Barrier(2, timeout=60), []

    def task(number):
        started.append(number)
        both.wait()
        if number == failing:
            raise error
        while True:
            parallel.run([])

    with pytest.raises(error):
        parallel.run([partial(task, number) for number in range(5)])
    assert sorted(started) == [0, 1]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        ({"cpu.max": "max 100000\n"}, 8),
        ({"cpu.max": "250000 100000\n"}, 3),
        ({"cpu.max": "5000 100000\n"}, 1),
        ({"cpu.max": "9900000 100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 8),
        ({"cpu/cpu.cfs_quota_us": "200000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 2),
    ],
)
def test_the_thread_count_respects_a_containers_limit(tmp_path, monkeypatch, files, expected):
    for name in "SVMSLE_THREADS", "NUMBA_NUM_THREADS", "OMP_NUM_THREADS":
        monkeypatch.delenv(name, raising=False)
    (tmp_path / "cpu").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(parallel, "CGROUP", tmp_path)
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    assert parallel.thread_count() == expected
