"""From a user's file to examples, saying aloud whatever is left out."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from svmsle.data import rationales
from svmsle.data.classes import UNLABELLED, Classes, Targets, has_label, is_unlabelled, labels_listed
from svmsle.data.codes import Codes
from svmsle.data.documents import documents_of
from svmsle.data.examples import Examples, contradicted
from svmsle.data.label_checks import Wording, check_labels, check_scores
from svmsle.data.labels import groups_of
from svmsle.data.options import DataOptions
from svmsle.data.partly_labelled import as_read, with_evident_unread_as_none
from svmsle.data.steps import classes_in
from svmsle.errors import DataWarning, FileError, InputError, abridged, plural
from svmsle.formats.files import FilePath, is_text
from svmsle.formats.original.data import read_corpus, read_training_corpus
from svmsle.formats.tables.columns import ColumnNames
from svmsle.runtime.arrays import Mask

if TYPE_CHECKING:
    from svmsle.formats.documents import RawDocuments

# Any large table has a few short texts that are alike by chance.
_NOTABLE_REPEATS = 0.01


class LabelledFile(NamedTuple):
    """`table` has the rows that became the examples, and is None for a feature file."""

    examples: Examples
    table: RawDocuments | None = None
    columns: ColumnNames = ColumnNames()


def read_training(
    path: FilePath, columns: ColumnNames, options: DataOptions, listed: Sequence[str] | None = None
) -> LabelledFile:
    """Read text or a feature file. `listed` are the classes to use: each a label, or a group such as neg=1,2."""
    if not is_text(path):
        if columns != ColumnNames() or listed:
            raise FileError(path, "is a feature file, so it has no columns, classes or encoding to choose")
        return LabelledFile(Examples.of_signs(read_training_corpus(path)))

    columns = columns.for_labels(options.multi_label)
    with_hints = replace(columns, other_columns=columns.other_columns + _hints(columns))
    table, has_text = _read_table(path, with_hints, labels_listed(listed))
    classes = _classes(path, table, has_text, listed, options)
    targets = classes.targets(table.labels)
    keeps = _in_some_class(path, table, has_text, targets, classes)
    unlabelled = has_text & is_unlabelled(targets)
    if options.self_train:
        keeps |= unlabelled
        if not unlabelled.any():
            _note(path, f"every {table.unit} has a label, so self-training has nothing to add")
    elif unlabelled.any() and not table.is_labels_file:  # That has every row of the data, as its user knows.
        _note(path, f"skipped {counted(table, unlabelled)} with no label; train --self-train would learn from them too")
    data = _labelled_file(path, table, columns, classes, keeps, options.language_code)
    _note_copies(path, data)
    return data


def read_like(path: FilePath, training: LabelledFile, language: str) -> LabelledFile:
    """Read documents to check a model on, with the columns and the classes of its training data."""
    if is_text(path) != (training.table is not None):
        raise FileError(path, "and the training data must both be text, or both be feature files")
    if training.table is None:
        return LabelledFile(Examples.of_signs(read_corpus(path, labelled=True)))

    classes = training.examples.classes
    columns = replace(training.columns, other_columns=(), optional_columns=_hints(training.columns))
    table, has_text = _read_table(path, columns, classes.known_labels())
    targets = classes.targets(table.labels)
    keeps = _in_some_class(path, table, has_text, targets, classes)
    if (unlabelled := has_text & is_unlabelled(targets)).any():
        _note(path, f"skipped {counted(table, unlabelled)} with no label")
    return _labelled_file(path, table, columns, classes, keeps, language)


def with_every_row(
    path: FilePath, table: RawDocuments, columns: ColumnNames, options: DataOptions, listed: Sequence[str] | None
) -> Examples:
    """An example for each row, even one with no text or a label of no class. Only a label of None is unread."""
    is_labelled = np.array([label is not None for label in table.labels])
    classes = as_read(_classes(path, table, is_labelled, listed, options))
    return _labelled_file(path, table, columns, classes, np.ones(len(table), np.bool_), options.language_code).examples


def counted(table: RawDocuments, rows: Mask) -> str:
    """Such as "2 rows (7, 12)"."""
    places = [table.places[row] for row in np.flatnonzero(rows)]
    return f"{plural(len(places), table.unit)} ({abridged(places)})"


def _note(path: FilePath, message: str) -> None:
    warnings.warn(f"{path}: {message}", DataWarning, stacklevel=4)


def _hints(columns: ColumnNames) -> tuple[str, ...]:
    return tuple(filter(None, (columns.group_column, *columns.rationale_columns)))


def _read_table(path: FilePath, columns: ColumnNames, meant: Sequence[Any]) -> tuple[RawDocuments, Mask]:
    """The table, and which of its rows have a text."""
    from svmsle.formats.documents import read_documents  # Feature files need none of its libraries.

    table = read_documents(path, columns, labelled=True)
    if columns.is_multi_label:
        table = replace(table, labels=with_evident_unread_as_none(table.labels, meant))
    has_text = np.array([any(map(str.strip, [text] if isinstance(text, str) else text)) for text in table.texts])
    if not has_text.any():
        raise FileError(path, "has no document with any text")
    return table, has_text


def _classes(
    path: FilePath, table: RawDocuments, has_text: Mask, listed: Sequence[str] | None, options: DataOptions
) -> Classes:
    labels = [table.labels[row] for row in np.flatnonzero(has_text)]
    wording = Wording(
        subject=f"{path}: ",
        documents=partial(counted, table),
        listing_classes="list the classes to use (--classes)",
        leaving_out="leave it out by listing the other classes (--classes)",
        as_ratings="add --ordinal",
        as_codes="add --multi-label",
    )
    try:
        if options.multi_label:
            classes: Classes = Codes.in_cells(labels, listed, blanks_are_unlabelled=options.self_train)
        elif listed:
            classes = Classes.listed(listed, labels, options.ordinal)
        else:
            classes = classes_in(labels, options.ordinal)
        targets = classes.targets(table.labels)
        targets[~has_text] = UNLABELLED
        are_ticks = options.multi_label and classes.names == tuple(labels[0] or ())
        if (scores := classes.exact_scores(table.labels)) is not None:
            check_scores(np.where(has_text, scores, np.nan), wording)
        else:
            are_meant = bool(listed) or are_ticks or table.is_labels_file
            check_labels(classes, targets, options.ordinal, wording, are_listed=are_meant)
    except InputError as error:
        raise FileError(path, str(error)) from error
    return classes


def _in_some_class(path: FilePath, table: RawDocuments, has_text: Mask, targets: Targets, classes: Classes) -> Mask:
    labels = classes.foreign(table.labels, targets)
    if (foreign := has_text & np.array([label is not None for label in labels])).any():
        rows = counted(table, foreign)
        others = abridged(list(dict.fromkeys(repr(labels[row]) for row in np.flatnonzero(foreign))))
        if not classes.members:
            raise FileError(path, f"has the label {others} in {rows}, but the classes are {classes.names}")
        if not has_label(targets)[foreign].all():  # A document with codes is kept for its other ones.
            _note(path, f"left out {rows} with a label that is in none of the classes: {others}")
    keeps = has_text & has_label(targets)
    if not keeps.any():
        raise FileError(path, "has no document with both a text and a label")
    if not has_text.all():
        _note(path, f"skipped {counted(table, ~has_text)} with no text")
    return keeps


def _labelled_file(
    path: FilePath, table: RawDocuments, columns: ColumnNames, classes: Classes, keeps: Mask, language: str
) -> LabelledFile:
    table = table.pick(np.flatnonzero(keeps).tolist())
    examples = Examples.of(documents_of(table.texts, language), classes, classes.targets(table.labels))
    examples = replace(examples, exact_scores=classes.exact_scores(table.labels))
    if columns.group_column in table.others:
        examples = replace(examples, groups=groups_of(table.others[columns.group_column]))
    if columns.rationale_columns and table.others.keys() >= set(columns.rationale_columns):
        examples = replace(examples, rationales=_rationales(path, table, columns, examples))
    return LabelledFile(examples, table, columns)


def _rationales(path: FilePath, table: RawDocuments, columns: ColumnNames, examples: Examples) -> Mask:
    """Codes take one column, or one for each tick column."""

    def as_entry(cell: Any) -> Any:
        entry = rationales.from_cell(cell)
        if len(columns.text_columns) > 1 and rationales.has_numbers(entry):
            cause = "the rationales are indexes, which with several text columns could count from any of them"
            raise FileError(path, f"{cause}; quote the passages, or give one text column")
        return entry

    cells, *more = (table.others[name] for name in columns.rationale_columns)
    if more:
        if len(more) != len(columns.more_label_columns):
            raise FileError(path, "give one column of rationales, or one for each tick column in the same order")
        cells = [dict(zip(examples.classes.names, row, strict=True)) for row in zip(cells, *more, strict=True)]
    try:
        return rationales.rationales_of(cells, examples, table.texts, as_entry)
    except rationales.RationaleError as error:
        raise FileError(path, f"{table.unit} {table.places[error.document]}: {error.cause}") from error


def _note_copies(path: FilePath, data: LabelledFile) -> None:
    fingerprints = data.examples.fingerprints
    assert data.table is not None and fingerprints is not None
    total = len(data.examples)
    repeats = total - len(np.unique(fingerprints))
    if repeats < _NOTABLE_REPEATS * total:
        return
    _note(path, f"{repeats:,} of {total:,} texts repeat an earlier one; equal texts are held out together")
    if (differing := contradicted(fingerprints, data.examples.targets)).any():
        _note(path, f"equal texts have different labels in {counted(data.table, differing)}")
