"""Tables, progress and explanations on the terminal."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn
from rich.style import Style
from rich.table import Table

from svmsle.reports.records import Explanation, RoundSummary
from svmsle.reports.safety import printable


def console(file: TextIO | None = None) -> Console:
    """A console that reads no markup in what it prints, and cuts no table short in a log."""
    file = file or sys.stdout
    return Console(file=file, markup=False, emoji=False, highlight=False, width=None if file.isatty() else 250)


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{fraction:.1%}"


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], file: TextIO | None = None) -> None:
    """Columns that are empty throughout are left out."""
    cells = [[printable(cell) for cell in row] for row in rows]
    shown = [column for column in range(len(header)) if any(row[column] for row in cells)]
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in shown:
        is_number = all(row[column][:1] in "+-<0123456789" for row in cells)
        table.add_column(printable(header[column]), justify="right" if is_number else "left", overflow="fold")
    for row in cells:
        table.add_row(*(row[column] for column in shown))
    console(file).print(table)


def print_rounds(history: list[RoundSummary], file: TextIO | None = None) -> None:
    staged = len({row.stage for row in history}) > 1
    rows = [
        (
            *(row.stage * staged, row.round, f"{row.objective:.6g}", f"{row.gap:.3g}", row.passes, row.changed),
            *(percent(row.train_accuracy), percent(row.valid_accuracy)),
        )
        for row in history
    ]
    print_table(("stage", "round", "objective", "gap", "passes", "changed", "training", "validation"), rows, file)


def progress_bar(shown: bool = True) -> Progress:
    """Shown on standard error, and only if that is a terminal."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    return Progress(
        *columns,
        console=console(sys.stderr),
        transient=True,
        disable=not (shown and sys.stderr.isatty()),
        redirect_stdout=False,
    )


def explanation_lines(explanations: Iterable[Explanation], colour: bool) -> Iterator[str]:
    styles = (Style(color="red", bold=True), Style(color="blue", bold=True)) if colour else (Style(), Style())
    for explanation in explanations:
        label = styles[explanation.margin > 0].render(printable(explanation.label))
        mistake = f", but labelled {printable(explanation.true_label)}" * explanation.is_mistake
        yield f"{printable(explanation.id)}: {label} (margin {explanation.margin:+.2f}){mistake}\n"
        for index, text, score in explanation.sentences:
            yield f"  {index:>3} {score:+.2f}  {printable(text or '')}\n"
        yield "\n"
