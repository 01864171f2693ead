"""Counts as text."""

import io
import textwrap

from svmsle.analysis.counting.records import Estimates
from svmsle.reports.counts_figures import Figure, sections_of
from svmsle.reports.safety import printable
from svmsle.reports.terminal import print_table

_WIDTH = 80


def counts_text(estimates: Estimates, by: str = "group") -> str:
    """`by` heads the column of groups."""
    text = io.StringIO()
    for section in sections_of(estimates):
        header = "label", by, section.measure, "95% interval", "documents", "labelled"
        rows = [_cells(figure, estimates.has_groups) for figure in section.figures]
        text.write(f"{section.title}\n\n")
        print_table(header, rows, text, names=(0, 1))
        text.write("\n")
    text.writelines(f"{textwrap.fill(printable(note), _WIDTH)}\n" for note in estimates.notes)
    return text.getvalue()


def _cells(figure: Figure, has_groups: bool) -> list[object]:
    counts = ("" if count is None else f"{count:,}" for count in (figure.documents, figure.labelled))
    label = "" if figure.label is None else figure.label
    return [label, figure.group if has_groups else "", figure.shown, figure.interval, *counts]
