"""Out-of-fold predictions as a table."""

from pathlib import Path

import numpy as np

from svmsle.analysis.cross_validation import CrossValidation
from svmsle.data.from_files import LabelledFile
from svmsle.formats.files import FilePath
from svmsle.reports.files import joined_labels
from svmsle.reports.tables import table_writer

SUFFIXES = (".csv", ".xlsx", ".parquet")


def write(path: FilePath, validation: CrossValidation, data: LabelledFile) -> None:
    rows, predictions = validation.found
    classes = data.examples.classes
    table = None if data.table is None else data.table.pick(rows.tolist())
    named = classes.named if not classes.are_codes else lambda targets: list(map(joined_labels, classes.named(targets)))
    columns = {
        "id": (rows + 1).tolist() if table is None else table.ids,
        "label": named(predictions.answers),
        "margin": np.where(predictions.has_evidence, predictions.margins, np.nan).tolist(),
        "probability": np.where(predictions.has_evidence, predictions.confidences, np.nan).tolist(),
        "true_label": named(data.examples.targets[rows]),
        "fold": (validation.folds + 1).tolist(),
    }
    if classes.are_codes:
        columns |= {
            f"probability_{name}": column
            for name, column in zip(classes.names, predictions.probabilities.T.tolist(), strict=True)
        }
    if validation.baseline is not None:
        columns["baseline_label"] = named(validation.baseline)
    if table is not None:
        columns["text"] = [text if isinstance(text, str) else " ".join(text) for text in table.texts]
    with table_writer(path, Path(path).suffix.lower()[1:], {"margin": float, "probability": float}) as writer:
        writer.write(columns)
