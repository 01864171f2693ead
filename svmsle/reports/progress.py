"""A progress bar for encoding, which appears only if some sentences have to be encoded."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

# Fewer sentences are done before a bar could be read.
_FEWEST_SENTENCES = 200


@contextmanager
def encoding_progress() -> Iterator[Callable[[int, int], None]]:
    """It is shown in a terminal or a notebook, and not in a log."""
    with ExitStack() as stack:
        bars: list[Any] = []

        def update(done: int, total: int) -> None:
            if not bars:
                if total < _FEWEST_SENTENCES:
                    return
                from rich.console import Console
                from rich.progress import Progress

                console = Console(file=sys.stderr)
                console.quiet = not (console.is_terminal or console.is_jupyter)
                bars.append(stack.enter_context(Progress(console=console, transient=True, disable=console.quiet)))
                bars[0].add_task("encoding sentences")
            bars[0].update(bars[0].task_ids[0], completed=done, total=total)

        yield update
