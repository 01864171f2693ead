"""A progress bar for an input that is worked through in batches."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# A shorter run is over before a bar could be read.
_PATIENCE_SECONDS = 0.5


class ReadingBar:
    def __init__(self, stack: ExitStack, is_shown: bool) -> None:
        self._stack, self._is_shown = stack, is_shown
        self._shown_from = time.monotonic() + _PATIENCE_SECONDS
        self._bar: Any = None
        self._before = self._after = 0.0

    def begin(self, read: float | None) -> None:
        """Work starts on a batch that ends at this fraction of the input."""
        if read is not None and read > self._after:
            self._before, self._after = self._after, read
        self._show(self._before)

    def within(self, done: int, total: int) -> None:
        self._show(self._before + (self._after - self._before) * done / max(total, 1))

    def _show(self, fraction: float) -> None:
        if not self._is_shown or time.monotonic() < self._shown_from:
            return
        if self._bar is None:
            from rich.console import Console
            from rich.progress import Progress

            bar = Progress(console=Console(file=sys.stderr), transient=True, redirect_stdout=False)
            self._bar = self._stack.enter_context(bar)
            self._bar.add_task("reading documents", total=1.0)
        self._bar.update(self._bar.task_ids[0], completed=fraction)


@contextmanager
def reading_bar(is_wanted: bool = True) -> Iterator[ReadingBar]:
    """It is shown in a terminal, and not in a log."""
    with ExitStack() as stack:
        yield ReadingBar(stack, is_wanted and sys.stderr.isatty())
