"""An experiment's summary as cells, for the terminal and the report alike."""

from collections.abc import Callable
from typing import Any

Row = dict[str, Any]

_COLUMNS: dict[str, tuple[str, Callable[[Any], str]]] = {
    "overrides": ("run", str),
    "setting": ("setting", str),
    "C": ("C", "{:.4g}".format),
    "round": ("round", "{:g}".format),
    "valid_accuracy": ("validation", "{:.1%}".format),
    "test_accuracy": ("test", "{:.2%}".format),
    "test_accuracy_std": ("±", "{:.1%}".format),
    "test_accuracy_by_segment": ("by segment", "{:.2%}".format),
    "p_value": ("p vs mode 0", "{:.4f}".format),
    "explanation_f1": ("explanation F1", "{:.3f}".format),
    "explanation_f1_on": ("F1 on", str),
}


def comparison_table(summary: list[Row]) -> tuple[list[str], list[list[str]]]:
    """The header and the rows, without the columns that have no values."""
    columns = {key: column for key, column in _COLUMNS.items() if any(row.get(key) is not None for row in summary)}
    rows = [["" if row.get(key) is None else show(row[key]) for key, (_, show) in columns.items()] for row in summary]
    return [title for title, _ in columns.values()], rows
