"""Read documents from a table, a folder, a text file or standard input."""

import math
import os
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from svmsle.errors import DataWarning, FileError, abridged
from svmsle.formats import folders, labels_file
from svmsle.formats.decoding import whole_characters
from svmsle.formats.detection import FileFormat, suffix_of
from svmsle.formats.files import FilePath
from svmsle.formats.formulas import unguarded
from svmsle.formats.input_file import InputFile, open_input
from svmsle.formats.tables import cells
from svmsle.formats.tables.cells import Text
from svmsle.formats.tables.columns import ColumnNames, ColumnPlaces, choose_columns
from svmsle.formats.tables.delimited import starts_like_table
from svmsle.formats.tables.nested import without_numbers
from svmsle.formats.tables.opening import open_table
from svmsle.formats.tables.parts import open_parts, parts_among
from svmsle.formats.tables.table import Row, Table, name_key, value_of

__all__ = ["ColumnNames", "RawDocuments", "Text", "read_documents", "stream_documents"]

BATCH_BYTES = 4 << 20
# What a cell costs beside its text, so that a batch of short or wide rows is bounded too.
_CELL_BYTES = 32
_UNACCEPTED = ("reject", "ignore")


@dataclass(frozen=True)
class RawDocuments:
    """`places` are what a message calls the documents: numbers or file names, of the `unit` row, line or file.

    `ids` are the table's own, all integers or all strings (and None where blank), or else the places.
    `labels` are cells as they are, and None where absent. `progress` is the fraction of the input read so far.
    Of the `others`, `named_texts` gave the texts, and `named_id` has the one that gave the ids if it is called id.
    Where all columns are kept, those of a Parquet file hold `StoredCell`s, which the table writers take.
    It `is_labels_file` if the labels are those that `svmsle label` wrote.
    """

    ids: list[Any]
    places: list[int | str]
    texts: list[Text]
    labels: list[Any]
    others: dict[str, list[Any]] = field(default_factory=dict)
    unit: str = "row"
    progress: float | None = None
    named_texts: tuple[str, ...] = ()
    named_id: tuple[str, ...] = ()
    is_labels_file: bool = False

    def __len__(self) -> int:
        return len(self.texts)

    def pick(self, picks: Sequence[int]) -> "RawDocuments":
        def picked(values: list[Any]) -> list[Any]:
            return [values[pick] for pick in picks]

        return replace(
            self,
            ids=picked(self.ids),
            places=picked(self.places),
            texts=picked(self.texts),
            labels=picked(self.labels),
            others={name: picked(column) for name, column in self.others.items()},
        )


def read_documents(path: FilePath, column_names: ColumnNames, labelled: bool = False) -> RawDocuments:
    """Read every document, even an empty one. If `labelled`, the input must have a place for labels."""
    (documents,) = stream_documents(path, column_names, labelled, math.inf)
    return documents


def stream_documents(
    path: FilePath, column_names: ColumnNames, labelled: bool = False, batch_bytes: float = BATCH_BYTES
) -> Iterator[RawDocuments]:
    """Read the same documents in batches. There is at least one, and none is empty."""
    read = _from_folder if os.path.isdir(path) else _from_file
    is_empty = True
    for documents in read(path, column_names, labelled, batch_bytes):
        is_empty = False
        yield documents
    if is_empty:
        raise FileError(path, "holds no documents")


def _from_file(path: FilePath, column_names: ColumnNames, labelled: bool, batch_bytes: float) -> Iterator[RawDocuments]:
    with open_input(path, column_names.encoding) as input_file:
        if _is_table(input_file, column_names, labelled):
            yield from _from_table(
                path, open_table(input_file, column_names.wanted), column_names, labelled, batch_bytes
            )
            return
        with input_file.text(newline="") as text:
            content = text.read()
    name = whole_characters(Path(path).name)
    yield RawDocuments(ids=[name], places=[name], texts=[content], labels=[None], unit="file", progress=1.0)


def _is_table(input_file: InputFile, column_names: ColumnNames, labelled: bool) -> bool:
    """Anything else is one document."""
    if input_file.format not in (FileFormat.WORDS, FileFormat.OTHER):
        return True
    may_be_document = suffix_of(input_file.path) in (".txt", "")
    if may_be_document or input_file.format is FileFormat.WORDS:
        if column_names.names_columns or labelled or starts_like_table(input_file, column_names.wanted):
            return True
        if may_be_document:
            return False
    raise FileError(input_file.path, "is not a folder or a .txt, .csv, .tsv, .xlsx, .json, .jsonl or .parquet file")


def _from_folder(
    path: FilePath, column_names: ColumnNames, labelled: bool, batch_bytes: float
) -> Iterator[RawDocuments]:
    folder = Path(path)
    files = folders.files_in(folder)
    if parts := parts_among(folder, files):
        table = open_parts(folder, parts, column_names)
        yield from _from_table(path, table, column_names, labelled, batch_bytes)
        return
    folders.refuse_tables(folder, files)
    if column_names.names_columns:
        raise FileError(path, "is not a table, so it has no columns to choose")
    if labelled:
        folders.check_class_folders(folder, files)
    done = 0
    named_texts = (
        (whole_characters(file), [text]) for file, text in folders.read_files(folder, files, column_names.encoding)
    )
    for batch, is_last in _batches(named_texts, batch_bytes):
        names = [name for name, _ in batch]
        texts = [text for _, (text,) in batch]
        labels = list(map(folders.class_of, names))
        done += len(batch)
        progress = 1.0 if is_last else done / len(files)
        yield RawDocuments(ids=names, places=list(names), texts=texts, labels=labels, unit="file", progress=progress)


def _from_table(
    path: FilePath, table: Table, column_names: ColumnNames, labelled: bool, batch_bytes: float
) -> Iterator[RawDocuments]:
    if labels_file.is_labels_header(table.header):
        table = _without_guards(table)
    columns = choose_columns(path, table, column_names, labelled)
    # A batch cannot tell whether the ids of later ones are integers too, so a stream looks at them all first.
    integer_ids = None
    if columns.id is not None and batch_bytes < math.inf:
        integer_ids = cells.are_integers(value_of(cell) for _, (cell,) in table.rows([columns.id]))
    rejected = []
    for batch, is_last in _batches(table.rows(columns.places), batch_bytes):
        documents = _documents(path, table, batch, columns, integer_ids)
        if columns.answer is not None:
            answer = columns.places.index(columns.answer)
            for index, (number, row) in enumerate(batch):
                if value_of(row[answer]) in _UNACCEPTED:
                    documents.labels[index] = None
                    rejected.append(number)
        yield replace(documents, progress=1.0 if is_last else table.progress())
    if rejected:
        message = (
            f"{path}: 'answer' is reject or ignore in {table.unit} {abridged(rejected)}, so the label there "
            "is not used; to learn the answers themselves, give --label-column answer --classes reject accept"
        )
        warnings.warn(message, DataWarning, stacklevel=2)


def _without_guards(table: Table) -> Table:
    """The cells of a file of `svmsle label`, as they were before they were made safe for spreadsheets."""

    def rows(places: list[int]) -> Iterator[Row]:
        for number, row in table.rows(places):
            yield number, [unguarded(cell) if isinstance(cell, str) else cell for cell in row]

    return replace(table, header=list(map(unguarded, table.header)), rows=rows)


def _batches(rows: Iterable[tuple[Any, Sequence[Any]]], batch_bytes: float) -> Iterator[tuple[list[Any], bool]]:
    """Each batch of rows, and whether it is the last."""
    batch: list[Any] = []
    size = 0
    for row in rows:
        if size >= batch_bytes:
            yield batch, False
            batch = []
            size = 0
        batch.append(row)
        for cell in map(value_of, row[1]):
            size += _CELL_BYTES
            if isinstance(cell, str | bytes):
                size += len(cell)
            elif isinstance(cell, list | dict):
                size += len(str(cell))
    if batch:
        yield batch, True


def _documents(
    path: FilePath, table: Table, rows: list[Row], columns: ColumnPlaces, integer_ids: bool | None
) -> RawDocuments:
    places: list[int | str] = [number for number, _ in rows]
    by_place = {place: [row[at] for _, row in rows] for at, place in enumerate(columns.places)}

    def converted(role: str, convert: Callable[..., Any], sources: list[int]) -> list[Any]:
        values: list[Any] = []
        try:
            values.extend(map(convert, *(map(value_of, by_place[place]) for place in sources)))
        except cells.CellError as error:
            raise FileError(path, f"the {role} of {table.unit} {places[len(values)]} {error}") from error
        return values

    def labels_at(place: int, convert: Callable[..., Any]) -> list[Any]:
        class_names = table.class_names.get(without_numbers(table.header[place]))
        return converted("label", partial(convert, class_names=class_names), [place])

    label_name = None if columns.label is None else name_key(table.header[columns.label])
    is_labels_file = label_name == labels_file.LABEL and labels_file.is_labels_header(table.header)
    texts = converted("text", cells.text_of, columns.texts)
    labels: list[Any] = [None] * len(rows)
    if columns.codes:
        names = [table.header[place].strip() for place in columns.codes]
        rows_of_cells = zip(*(labels_at(place, cells.labels_of) for place in columns.codes), strict=True)
        labels = [dict(zip(names, row, strict=True)) for row in rows_of_cells]
        if is_labels_file and len(names) == 1:  # It writes [] for a document that has no code.
            labels = [None if cell[names[0]] is None else cell for cell in labels]
    elif columns.label is not None:
        labels = labels_at(columns.label, cells.label_of)
    ids = list(places)
    if columns.id is not None:
        id_cells = list(map(value_of, by_place[columns.id]))
        ids = cells.ids_of(id_cells, cells.are_integers(id_cells) if integer_ids is None else integer_ids)
    named = columns.others.items()
    return RawDocuments(
        ids=ids,
        places=places,
        texts=texts,
        labels=labels,
        others={name: by_place[place] for name, place in named},
        unit=table.unit,
        named_texts=tuple(name for name, place in named if place in columns.texts),
        named_id=tuple(name for name, place in named if place == columns.id and name_key(name) == "id"),
        is_labels_file=is_labels_file,
    )
