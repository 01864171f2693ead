"""Time a command and read its peak memory."""

import os
import re
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from time import perf_counter
from typing import NamedTuple


class Measured(NamedTuple):
    """`megabytes` is the peak of the largest single process."""

    seconds: float
    megabytes: float
    output: str
    finished: bool = True

    def number(self, after: str) -> float:
        return float(re.findall(rf"{after}\s*([-+.e\d]+)", self.output)[-1])

    def __str__(self) -> str:
        time = f"{1000 * self.seconds:.3g} ms" if self.seconds < 0.1 else f"{self.seconds:.3g} s"
        return f"{'' if self.finished else 'stopped at '}{time}, {self.megabytes:,.0f} MB"


def measure(*command: object, repeats: int = 1, patience: int = 0, **variables: str) -> Measured:
    """The run with the median time. With `patience`, one that takes more seconds of CPU is stopped.

    A child starts with its parent's peak memory, so this process must stay small.
    """

    def limit() -> None:
        if patience:
            resource.setrlimit(resource.RLIMIT_CPU, (patience, patience))

    runs = []
    for _ in range(repeats):
        with tempfile.TemporaryFile("w+") as log:
            start = perf_counter()
            child = subprocess.Popen(
                list(map(str, command)),
                stdout=log,
                stderr=log,
                env=os.environ | variables,
                cwd=Path(__file__).parents[1],
                preexec_fn=limit,
            )
            _, status, usage = os.wait4(child.pid, 0)
            seconds, child.returncode = perf_counter() - start, status
            log.seek(0)
            run = Measured(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024), log.read())
        if status and patience and seconds >= patience:
            return run._replace(finished=False)
        if status:
            raise RuntimeError(f"{command} failed:\n{run.output[-2000:]}")
        runs.append(
            run._replace(seconds=run.number("(?m)^seconds:")) if re.search("(?m)^seconds:", run.output) else run
        )
    return sorted(runs)[repeats // 2]
