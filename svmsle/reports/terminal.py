"""Tables on the terminal."""

import sys
from collections.abc import Container, Iterable, Sequence
from typing import TextIO

from rich import box
from rich.console import Console, JustifyMethod
from rich.table import Table

from svmsle.reports.safety import printable
from svmsle.training.selection import RoundSummary

_LOG_WIDTH = 250


def console(file: TextIO | None = None) -> Console:
    """A console that reads no markup in what it prints, and cuts no table short in a log."""
    file = file or sys.stdout
    return Console(file=file, markup=False, emoji=False, highlight=False, width=None if file.isatty() else _LOG_WIDTH)


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}"


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None, names: Container[int] = ()
) -> None:
    """Columns that are empty throughout are left out. Those at `names` are text, even if they look like numbers."""
    cells = [[printable(cell) for cell in row] for row in rows]
    shown = [column for column in range(len(header)) if any(row[column] for row in cells)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in shown:
        is_number = column not in names and all(row[column][:1] in "+-<0123456789" for row in cells)
        justify: JustifyMethod = "right" if is_number else "left"
        table.add_column(printable(header[column]), justify=justify, overflow="fold", no_wrap=is_number and bool(names))
    for row in cells:
        table.add_row(*(row[column] for column in shown))
    console(file).print(table)


def print_rounds(history: list[RoundSummary], file: TextIO) -> None:
    has_stages = len({row.stage for row in history}) > 1
    has_styles = len({row.style for row in history}) > 1
    rows = [
        (
            *(row.stage if has_stages else "", row.style if has_styles else ""),
            *(row.round, f"{row.objective:.6g}", f"{row.gap:.3g}", row.passes, row.changed),
            *(percent(row.train_accuracy), percent(row.valid_accuracy)),
        )
        for row in history
    ]
    header = "stage", "style", "round", "objective", "gap", "passes", "changed", "training", "validation"
    print_table(header, rows, file)
