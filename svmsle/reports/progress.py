"""The one progress bar. It is shown in a terminal or a notebook, and not in a log."""

import sys
import threading
import time
from typing import Any, Self

from svmsle.runtime.executors import OnProgress

# A shorter job is over before a bar could be read.
PATIENCE_SECONDS = 0.5
ENCODING = "encoding sentences"


class ProgressBar:
    """Any thread can move it. Unless it `is_eager`, it waits to see whether the job takes long."""

    def __init__(self, is_wanted: bool = True, is_eager: bool = False) -> None:
        self.is_shown = is_wanted and ("ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty()))
        self._shown_from = time.monotonic() + (0 if is_eager else PATIENCE_SECONDS)
        self._lock = threading.Lock()
        self._bar: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar:
            self._bar.stop()

    def show(self, title: str, done: float = 0, total: float | None = None) -> None:
        """With no total, the bar only pulses."""
        if not self.is_shown or time.monotonic() < self._shown_from:
            return
        with self._lock:
            self._bar = self._bar or _started()
            (task,) = self._bar.tasks
            task.total = total
            task.finished_time = None
            self._bar.update(task.id, description=title, completed=done)

    def counting(self, title: str, start: float = 0.0, stop: float = 1.0) -> OnProgress:
        """For a step that takes the bar from one fraction to another."""
        return lambda done, total: self.show(title, start + (stop - start) * done / max(total, 1), 1.0)


def _started() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn, TimeRemainingColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn(), TimeRemainingColumn()
    bar = Progress(*columns, console=Console(file=sys.stderr), transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
