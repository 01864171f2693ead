"""The predictions that `evaluate` measures, as a table, or the labels that they cast doubt on, as a page."""

from pathlib import Path
from typing import Any

import numpy as np

from svmsle.analysis.assessment import Assessed
from svmsle.formats.files import FilePath, write_bytes
from svmsle.reports.table_columns import label_cells
from svmsle.reports.tables import table_writer
from svmsle.reports.wrong_labels import doubt_columns, doubts_page

SUFFIXES = (".csv", ".xlsx", ".parquet", ".html")


def write(path: FilePath, assessed: Assessed) -> None:
    if Path(path).suffix.lower() != ".html":
        _write_table(path, assessed)
        return
    truth = assessed.truth
    labels = assessed.kind.classes.named(truth.targets) if truth.exact_scores is None else truth.exact_scores.tolist()
    page = doubts_page(assessed.doubts or [], assessed.ids, labels, is_held_out=assessed.folds is not None)
    write_bytes(path, page.encode())


def _write_table(path: FilePath, assessed: Assessed) -> None:
    kind = assessed.kind
    classes = kind.classes
    predictions = assessed.predictions
    truth = assessed.truth

    def where_judged(values: Any) -> list[float]:
        return np.where(predictions.has_evidence, values, np.nan).tolist()

    columns = {"id": assessed.ids, "label": label_cells(kind.named(predictions.answers, predictions.probabilities))}
    if truth.exact_scores is None:
        columns["margin"] = where_judged(predictions.margins)
        columns["probability"] = where_judged(predictions.confidences)
        columns["true_label"] = label_cells(classes.named(truth.targets))
    else:
        columns["true_label"] = truth.exact_scores.tolist()
    if assessed.folds is not None:
        columns["fold"] = (assessed.folds + 1).tolist()
    if classes.are_codes:
        for name, column in zip(classes.names, predictions.probabilities.T.tolist(), strict=True):
            columns[f"probability_{name}"] = column
    if baseline := assessed.baseline:
        numbers = baseline.numbers if classes.are_scores else None
        columns["baseline_label"] = label_cells(classes.named(baseline.labels)) if numbers is None else list(numbers)
    if assessed.texts is not None:
        columns["text"] = [text if isinstance(text, str) else " ".join(text) for text in assessed.texts]
    if (expected := kind.expected(predictions.probabilities)) is not None and not classes.are_scores:
        columns["expected"] = where_judged(expected)
    if assessed.doubts:
        columns |= doubt_columns(assessed.doubts)
    types: dict[str, type] = dict.fromkeys(["margin", "probability", "expected"], float)
    with table_writer(path, Path(path).suffix.lower()[1:], types) as writer:
        writer.write(columns)
