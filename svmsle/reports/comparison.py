"""An experiment's summary as tables of cells, for the terminal and the report alike."""

from collections.abc import Callable
from typing import Any, NamedTuple

from svmsle.analysis import baseline

ResultRow = dict[str, Any]
ColumnFormats = dict[str, tuple[str, Callable[[Any], str]]]

# A summary's columns for the baseline start with this, and those for a class end with its name.
BASELINE = "baseline_"
CLASS_MEASURES = ("precision", "recall", "f1")

_percent = "{:.1%}".format
_decimal = "{:.3f}".format
_NAMES: ColumnFormats = {"overrides": ("run", str), "setting": ("setting", str)}
_LABELS: ColumnFormats = {
    "C": ("C", "{:.4g}".format),
    "round": ("round", "{:g}".format),
    "valid_accuracy": ("validation", _percent),
    "test_accuracy": ("test", "{:.2%}".format),
    "test_accuracy_std": ("±", _percent),
    "test_accuracy_by_segment": ("by segment", "{:.2%}".format),
    "micro_f1": ("micro-F1", _percent),
    "macro_f1": ("macro-F1", _percent),
    "mean_absolute_error": ("MAE", _decimal),
    "kappa": ("kappa", _decimal),
    "p_value": ("p vs mode 0", "{:.4f}".format),
}
_CLASSES: ColumnFormats = {
    "class": ("class", str),
    "precision": ("precision", _percent),
    "recall": ("recall", _percent),
    "f1": ("F1", _percent),
}
_EXPLANATIONS: ColumnFormats = {
    "explanation_precision": ("precision", _decimal),
    "explanation_recall": ("recall", _decimal),
    "explanation_f1": ("explanation F1", _decimal),
    "explanation_f1_of_random": ("F1 of random", _decimal),
    "explanation_f1_of_all": ("F1 of all", _decimal),
    "explanation_f1_on": ("measured on", str),
}


class PrintedTable(NamedTuple):
    """It has no column without values."""

    header: list[str]
    rows: list[list[str]]


def label_table(summary: list[ResultRow]) -> PrintedTable:
    """The settings and, for each run, the baseline and what always giving the commonest class scores."""
    rows = []
    for run in _runs(summary):
        commonest = {"setting": "commonest class", "test_accuracy": run[0]["commonest_share"]}
        rows += [*run, *_baselines(run)]
        if commonest["test_accuracy"] is not None:
            rows.append({"overrides": run[0].get("overrides"), **commonest})
    return _table(rows, _LABELS)


def class_table(summary: list[ResultRow]) -> PrintedTable:
    rows = []
    for row in [*summary, *_baselines(summary)]:
        for name in (key.removeprefix("recall_") for key in row if key.startswith("recall_")):
            scores = {measure: row[f"{measure}_{name}"] for measure in CLASS_MEASURES}
            rows.append({"setting": row["setting"], "class": name, **scores})
    return _table(rows, _CLASSES)


def explanation_table(summary: list[ResultRow]) -> PrintedTable:
    return _table([row for row in summary if row["explanation_f1_on"]], _EXPLANATIONS)


def _runs(summary: list[ResultRow]) -> list[list[ResultRow]]:
    """The rows of each job of a sweep."""
    jobs = dict.fromkeys(row.get("job") for row in summary)
    return [[row for row in summary if row.get("job") == job] for job in jobs]


def _baselines(run: list[ResultRow]) -> list[ResultRow]:
    """The baseline as a row of its own, if the run has one."""
    first = run[0] if run else {}
    measures = {key.removeprefix(BASELINE): value for key, value in first.items() if key.startswith(BASELINE)}
    return [{"overrides": first.get("overrides"), "setting": baseline.NAME, **measures}] if measures else []


def _table(rows: list[ResultRow], measures: ColumnFormats) -> PrintedTable:
    columns = {
        key: column for key, column in (_NAMES | measures).items() if any(row.get(key) is not None for row in rows)
    }
    cells = [["" if row.get(key) is None else show(row[key]) for key, (_, show) in columns.items()] for row in rows]
    return PrintedTable([title for title, _ in columns.values()], cells)
