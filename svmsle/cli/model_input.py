"""Read a command's DATA in batches, as a model expects it."""

import math
import os
import re
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from svmsle.cli.arguments import COLUMN_OPTIONS, UsageError, columns_of, refuse
from svmsle.cli.input_checks import DocumentCheck
from svmsle.data.classes import UNLABELLED, Targets
from svmsle.data.documents import Documents, GivenDocuments
from svmsle.data.partly_labelled import are_unfilled, blanks_are_unread, with_none_at
from svmsle.engine.corpus import Corpus
from svmsle.errors import DataWarning, FileError
from svmsle.formats.documents import BATCH_BYTES, ColumnNames, RawDocuments, stream_documents
from svmsle.formats.files import is_text
from svmsle.formats.original.data import read_corpus
from svmsle.model.classifier import Classifier, Judgement
from svmsle.model.kinds import TwoClasses
from svmsle.reports.progress import ENCODING, ProgressBar
from svmsle.runtime.executors import OnProgress

_FEW_MODELS = 6
_FEATURE_FILE = re.compile(r"\s*[-+]?[01] \d+\s+\d+\s+S?\d+:[-\d.]")


class InputBatch(NamedTuple):
    """`truth` numbers the model's classes, and is negative where it is not known. A featuriser reads `source`."""

    table: RawDocuments
    truth: Targets
    source: GivenDocuments


class JudgedBatch(NamedTuple):
    table: RawDocuments
    truth: Targets
    judgement: Judgement


class FeaturisedBatch(NamedTuple):
    table: RawDocuments
    truth: Targets
    documents: Documents
    corpus: Corpus


class BatchProgress:
    """Moves a bar through an input whose batches each say how much of it has been read."""

    def __init__(self, bar: ProgressBar) -> None:
        self._bar = bar
        self._read = 0.0

    def begin(self, table: RawDocuments) -> OnProgress:
        """Returns what shows the progress within the batch."""
        within = self._bar.counting("reading documents", self._read, table.progress or self._read)
        self._read = table.progress or self._read
        within(0, 1)
        return within


def judged_batches(
    options: Namespace, classifier: Classifier, other_columns: Sequence[str] = (), uses_labels: bool = True
) -> Iterator[JudgedBatch]:
    """Every document of DATA, in order, with what the classifier makes of it."""
    with ProgressBar() as bar:
        check = DocumentCheck(options.data, classifier)
        progress = BatchProgress(bar)
        for table, truth, source in read_rows(options, classifier, other_columns):
            judgement = classifier.judge(classifier.featuriser.read(source, progress.begin(table)))
            check.note(table, truth if uses_labels else np.full_like(truth, UNLABELLED), judgement.familiarity)
            yield JudgedBatch(table, truth, judgement)
    check.warn()


def featurised_whole(options: Namespace, classifier: Classifier) -> FeaturisedBatch:
    """All of DATA at once and unjudged, so a bare vocabulary will do."""
    with ProgressBar() as bar:
        ((table, truth, source),) = read_rows(options, classifier, batch_bytes=math.inf)
        documents = classifier.featuriser.read(source, bar.counting(ENCODING))
        corpus, familiarity = classifier.featuriser.transform(documents)
    check = DocumentCheck(options.data, classifier)
    check.note(table, truth, familiarity)
    check.warn()
    return FeaturisedBatch(table, truth, documents, corpus)


def read_rows(
    options: Namespace,
    classifier: Classifier,
    other_columns: Sequence[str] = (),
    keep_all_columns: bool = False,
    batch_bytes: float = BATCH_BYTES,
    optional_columns: Sequence[str] = (),
) -> Iterator[InputBatch]:
    """A feature file is one batch, because what its label 0 means depends on all of its labels."""
    if not classifier.featuriser.is_text:
        yield _feature_rows(options, classifier, other_columns)
        return
    columns = replace(
        columns_of(options),
        other_columns=tuple(other_columns),
        optional_columns=tuple(optional_columns),
        keep_all_columns=keep_all_columns,
        remembered_text_columns=classifier.origin.text_columns,
        remembered_label_column=classifier.origin.label_column,
        is_multi_label=classifier.classes.are_codes,
    )
    if columns.more_label_columns and not columns.is_multi_label:
        raise UsageError("--label-column is given more than once, but the model gives a document one label")
    if not columns.label_column:
        columns = replace(columns, more_label_columns=classifier.origin.more_label_columns)
    # Every sentence gets a score for every class.
    batch_bytes *= min(1, _FEW_MODELS / classifier.kind.model_count)
    blanks = _BlankCodes(options.data, columns, classifier.classes.known_labels())
    for number, table in enumerate(stream_documents(options.data, columns, batch_bytes=batch_bytes)):
        first = table.texts[0]
        if number == 0 and isinstance(first, str) and _FEATURE_FILE.match(first):
            raise FileError(options.data, "is a feature file, but the model or vocabulary is for text")
        labels = blanks.with_unread_as_none(table) if columns.is_multi_label else table.labels
        yield InputBatch(table, classifier.classes.targets(labels), table.texts)


class _BlankCodes:
    """What an unfilled cell means is decided once, by all of a table's labels, when the first one is met."""

    def __init__(self, path: str, columns: ColumnNames, meant: Sequence[Any]) -> None:
        self._path = path
        self._columns = replace(columns, keep_all_columns=False)
        self._meant = meant
        self._first_labels: list[Any] = []
        self._is_one_batch = False

    def with_unread_as_none(self, table: RawDocuments) -> list[Any]:
        is_given = np.array([cell is not None for cell in table.labels])
        if not self._first_labels and is_given.any():
            self._first_labels = table.labels
            self._is_one_batch = table.progress == 1
        is_unfilled = are_unfilled(table.labels, self._meant) & is_given
        return with_none_at(table.labels, is_unfilled) if is_unfilled.any() and self._are_unread else table.labels

    @cached_property
    def _are_unread(self) -> bool:
        """A pipe cannot be read again, so its first labels decide."""
        if self._is_one_batch or not (os.path.isfile(self._path) or os.path.isdir(self._path)):
            return blanks_are_unread([self._first_labels], self._meant)
        with warnings.catch_warnings(action="ignore", category=DataWarning):  # The main reading gives them.
            tables = stream_documents(self._path, self._columns)
            return blanks_are_unread((table.labels for table in tables), self._meant)


def _feature_rows(options: Namespace, classifier: Classifier, other_columns: Sequence[str]) -> InputBatch:
    model = getattr(options, "model", None) or "the model"
    refuse(options, COLUMN_OPTIONS, f"is for text, but {model} was trained on features")
    path = "/dev/stdin" if options.data == "-" else options.data
    if is_text(path):
        raise FileError(model, f"was trained on features, so it cannot {options.command} the text in {options.data}")
    if other_columns:
        raise FileError(options.data, f"is a feature file, so it has no column {other_columns[0]!r}")
    corpus = read_corpus(path)
    # The signs stand for a model's two classes, whatever it calls them.
    truth = classifier.classes.targets([None] * len(corpus))
    if isinstance(classifier.kind, TwoClasses):
        truth = np.where(corpus.labels != 0, corpus.labels > 0, truth)
    numbers: list[Any] = list(range(1, len(corpus) + 1))
    table = RawDocuments(numbers, numbers, [""] * len(corpus), [None] * len(corpus), unit="document", progress=1.0)
    return InputBatch(table, truth, corpus)
