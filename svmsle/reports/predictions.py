"""Out-of-fold predictions as a table."""

from pathlib import Path
from typing import Any

import numpy as np

from svmsle.analysis.cross_validation import OutOfFold
from svmsle.analysis.metrics import answers
from svmsle.data.from_files import LabelledFile
from svmsle.data.labels import Targets
from svmsle.formats.files import FilePath
from svmsle.reports.tables import table_writer

SUFFIXES = (".csv", ".xlsx", ".parquet")


def write(path: FilePath, found: OutOfFold, data: LabelledFile) -> None:
    def named(targets: Targets) -> list[Any]:
        return [data.classes.names[target] if target >= 0 else None for target in targets.tolist()]

    verdicts, table = found.verdicts, None if data.table is None else data.table.pick(found.rows.tolist())
    columns = {
        "id": (found.rows + 1).tolist() if table is None else table.ids,
        "label": named(answers(verdicts)),
        "margin": np.where(verdicts.has_evidence, verdicts.margins, np.nan).tolist(),
        "probability": np.where(verdicts.has_evidence, verdicts.probabilities.max(axis=1), np.nan).tolist(),
        "true_label": named(found.truth),
        "fold": (found.folds + 1).tolist(),
    }
    if found.baseline is not None:
        columns["baseline_label"] = named(found.baseline)
    if table is not None:
        columns["text"] = [text if isinstance(text, str) else " ".join(text) for text in table.texts]
    with table_writer(path, Path(path).suffix.lower()[1:], {"margin": float, "probability": float}) as writer:
        writer.write(columns)
