"""Read documents from a table, a folder, a text file or standard input."""

import os
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from svmsle.engine.corpus import Labels
from svmsle.errors import FileError, abridged
from svmsle.formats.decoding import STANDARD_INPUT, read_text
from svmsle.formats.files import FilePath, is_table
from svmsle.formats.labels import find_classes, is_missing, signs_of
from svmsle.formats.tables import read_table

Text = str | Sequence[str]

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "__macosx", "icon\r"}


@dataclass(frozen=True)
class Layout:
    """Where a file keeps things. A label column that is not named is `label`, and may be absent."""

    text_column: str | None = None
    label_column: str | None = None
    encoding: str | None = None
    other_columns: tuple[str, ...] = ()
    optional_columns: tuple[str, ...] = ()
    aliases: dict[str, str] = field(default_factory=dict)
    only_classes: Sequence[Any] | None = None


@dataclass(frozen=True)
class Documents:
    """`ids` are file names, or count a table's documents from 1. `places` are what a message calls them."""

    ids: list[int | str]
    places: list[int | str]
    texts: list[Text]
    labels: list[Any]
    others: dict[str, list[Any]] = field(default_factory=dict)

    def pick(self, picks: Sequence[int]) -> "Documents":
        def picked(values: list[Any]) -> list[Any]:
            return [values[pick] for pick in picks]

        others = {name: picked(column) for name, column in self.others.items()}
        return Documents(picked(self.ids), picked(self.places), picked(self.texts), picked(self.labels), others)


def read_documents(path: FilePath, layout: Layout, labelled: bool = False) -> Documents:
    """Read every document, even an empty one."""
    if is_table(path) and not os.path.isdir(path):
        documents = _from_table(path, layout, labelled)
    elif layout.text_column or layout.label_column or layout.other_columns:
        raise FileError(path, "is not a table, so it has no columns to choose")
    elif os.path.isdir(path):
        documents = _from_folder(Path(path), layout.encoding)
    elif path == STANDARD_INPUT or Path(path).suffix.lower() == ".txt" or not Path(path).suffix:
        name = _spelt(Path(path).name)
        documents = Documents([name], [name], [read_text(path, layout.encoding)], [None])
    else:
        raise FileError(path, "is not a folder or a .txt, .csv, .tsv, .xlsx, .json, .jsonl or .parquet file")
    if not documents.ids:
        raise FileError(path, "holds no documents")
    return documents


def read_labelled(
    path: FilePath, layout: Layout, classes: tuple[Any, Any] | None = None
) -> tuple[Documents, Labels, tuple[Any, Any]]:
    """Read documents to learn from or to validate on. Those with no text or no label are skipped aloud."""
    documents = read_documents(path, layout, labelled=True)
    if layout.only_classes:
        wanted = signs_of(documents.labels, layout.only_classes)
        if not {-1, 1} <= set(wanted.tolist()) and classes is None:
            present = abridged(list(dict.fromkeys(map(str, documents.labels))))
            raise FileError(
                path, f"does not have both of the classes {list(layout.only_classes)}; its labels are: {present}"
            )
        documents = documents.pick(np.flatnonzero(wanted).tolist())
    has_text = np.array([any(map(str.strip, [text] if isinstance(text, str) else text)) for text in documents.texts])
    if not has_text.any():
        raise FileError(path, "has no document with any text")
    classes = classes or find_classes(path, [documents.labels[row] for row in np.flatnonzero(has_text)])
    signs, unit = signs_of(documents.labels, classes), "row" if is_table(path) else "file"
    for row in np.flatnonzero(has_text & (signs == 0)):
        if not is_missing(label := documents.labels[row]):
            raise FileError(path, f"the label {label!r} of {unit} {documents.places[row]} is not one of {classes}")
    usable = has_text & (signs != 0)
    if not usable.any():
        raise FileError(path, "has no document with both a text and a label")
    if not usable.all():
        skipped = [documents.places[row] for row in np.flatnonzero(~usable)]
        plural = "s" * (len(skipped) > 1)
        message = f"{path}: skipped {len(skipped):,} {unit}{plural} with no text or no label: {unit}{plural} "
        warnings.warn(message + abridged(skipped, 20), stacklevel=2)
    return documents.pick(np.flatnonzero(usable).tolist()), signs[usable], classes


def _spelt(text: str) -> str:
    """JSON escapes and file names can hold half a character, which no output could encode."""
    return text if text.isascii() else text.encode(errors="replace").decode()


def _from_table(path: FilePath, layout: Layout, labelled: bool) -> Documents:
    text, label = layout.text_column or "text", layout.label_column or "label"
    needs_label = labelled or layout.label_column is not None
    required = [text, *[label] * needs_label, *layout.other_columns]
    table = read_table(
        path, required, [*[label] * (not needs_label), *layout.optional_columns], layout.aliases, layout.encoding
    )

    def as_text(cell: Any, row: int) -> Text:
        if isinstance(cell, dict) or (isinstance(cell, list) and not all(isinstance(part, str) for part in cell)):
            raise FileError(path, f"the text of row {row} is neither a string nor a list of sentences")
        if isinstance(cell, list):
            return list(map(_spelt, cell))
        if isinstance(cell, bytes):
            raise FileError(path, f"the text of row {row} is binary; store the column as strings")
        return "" if cell is None or cell != cell else _spelt(str(cell))

    labels = [
        _spelt(cell) if isinstance(cell, str) else cell for cell in table.columns.get(label, [None] * len(table.rows))
    ]
    texts = list(map(as_text, table.columns[text], table.rows))
    others = {
        name: table.columns[name] for name in (*layout.other_columns, *layout.optional_columns) if name in table.columns
    }
    return Documents(list(range(1, len(texts) + 1)), list(table.rows), texts, labels, others)


def _from_folder(folder: Path, encoding: str | None) -> Documents:
    """A file's label is the name of the subfolder that it is in, if any."""

    def wanted(name: str) -> bool:
        return not name.startswith((".", "~$")) and not name.endswith("~") and name.lower() not in _SYSTEM_FILES

    def refuse(error: OSError) -> None:
        raise error

    files = []
    for parent, subfolders, names in os.walk(folder, onerror=refuse, followlinks=True):
        subfolders[:] = filter(wanted, subfolders)
        files += [Path(parent, name).relative_to(folder) for name in names if wanted(name)]
    texts: dict[Path, Text] = {}
    has_classes = any(len(file.parts) > 1 for file in files)
    for file in sorted(files):
        try:
            texts[file] = read_text(folder / file, encoding)
        except FileError:
            if len(file.parts) > 1 or not has_classes:
                raise
            warnings.warn(
                f"{folder / file} is beside the class folders and is not text, so it is left out", stacklevel=2
            )
    ids: list[int | str] = [_spelt(file.as_posix()) for file in texts]
    labels = [_spelt(file.parts[0]) if len(file.parts) > 1 else None for file in texts]
    return Documents(ids, ids, list(texts.values()), labels)
