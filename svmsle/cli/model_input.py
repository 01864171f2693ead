"""Read a command's DATA in batches, as a model expects it."""

import math
import re
from argparse import Namespace
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmsle.cli.arguments import UsageError
from svmsle.cli.doubts import Doubts
from svmsle.data.labels import UNLABELLED, Targets
from svmsle.engine.corpus import Corpus
from svmsle.errors import FileError
from svmsle.features.featuriser import Documents, Source
from svmsle.formats.documents import BATCH_BYTES, ColumnNames, RawDocuments, stream_documents
from svmsle.formats.files import is_text
from svmsle.formats.original.data import read_corpus
from svmsle.model.classifier import Classifier, Judgement
from svmsle.reports.reading_bar import reading_bar

_FEATURE_FILE = re.compile(r"\s*[-+]?[01] \d+\s+\d+\s+S?\d+:[-\d.]")
_READING_FLAGS = {
    "text_columns": "--text-column",
    "label_column": "--label-column",
    "id_column": "--id-column",
    "encoding": "--encoding",
}


class InputBatch(NamedTuple):
    """`truth` numbers the model's classes, and is negative where it is not known. A featuriser reads `source`."""

    table: RawDocuments
    truth: Targets
    source: Source


class JudgedBatch(NamedTuple):
    table: RawDocuments
    truth: Targets
    judgement: Judgement


class FeaturisedBatch(NamedTuple):
    table: RawDocuments
    truth: Targets
    documents: Documents
    corpus: Corpus


def judged_batches(
    options: Namespace, classifier: Classifier, other_columns: Sequence[str] = (), uses_labels: bool = True
) -> Iterator[JudgedBatch]:
    """Every document of DATA, in order, with what the classifier makes of it."""
    with reading_bar() as progress:
        doubts = Doubts(options.data, classifier)
        for table, truth, source in read_rows(options, classifier, other_columns):
            progress.begin(table.progress)
            judgement = classifier.judge(classifier.featuriser.read(source, progress.within))
            doubts.note(table, truth if uses_labels else np.full_like(truth, UNLABELLED), judgement.familiarity)
            yield JudgedBatch(table, truth, judgement)
    doubts.warn()


def featurised_whole(options: Namespace, classifier: Classifier) -> FeaturisedBatch:
    """All of DATA at once and unjudged, so a bare vocabulary will do."""
    with reading_bar() as progress:
        ((table, truth, source),) = read_rows(options, classifier, batch_bytes=math.inf)
        progress.begin(table.progress)
        documents = classifier.featuriser.read(source, progress.within)
        corpus, familiarity = classifier.featuriser.transform(documents)
    doubts = Doubts(options.data, classifier)
    doubts.note(table, truth, familiarity)
    doubts.warn()
    return FeaturisedBatch(table, truth, documents, corpus)


def read_rows(
    options: Namespace,
    classifier: Classifier,
    other_columns: Sequence[str] = (),
    keep_all_columns: bool = False,
    batch_bytes: float = BATCH_BYTES,
) -> Iterator[InputBatch]:
    """A feature file is one batch, because what its label 0 means depends on all of its labels."""
    if not classifier.featuriser.is_text:
        yield _feature_rows(options, classifier, other_columns)
        return
    layout = replace(
        layout_of(options, classifier), other_columns=tuple(other_columns), keep_all_columns=keep_all_columns
    )
    for number, table in enumerate(stream_documents(options.data, layout, batch_bytes=batch_bytes)):
        first = table.texts[0]
        if number == 0 and isinstance(first, str) and _FEATURE_FILE.match(first):
            raise FileError(options.data, "is a feature file, but the model or vocabulary is for text")
        yield InputBatch(table, classifier.classes.targets(table.labels), table.texts)


def layout_of(options: Namespace, classifier: Classifier) -> ColumnNames:
    return ColumnNames(
        tuple(getattr(options, "text_columns", None) or ()),
        getattr(options, "label_column", None),
        getattr(options, "id_column", None),
        getattr(options, "encoding", None),
        remembered_text_columns=classifier.origin.text_columns,
        remembered_label_column=classifier.origin.label_column,
    )


def _feature_rows(options: Namespace, classifier: Classifier, other_columns: Sequence[str]) -> InputBatch:
    model = getattr(options, "model", None) or "the model"
    for name, flag in _READING_FLAGS.items():
        if getattr(options, name, None) is not None:
            raise UsageError(f"{flag} is for text, but {model} was trained on features")
    path = "/dev/stdin" if options.data == "-" else options.data
    if is_text(path):
        raise FileError(model, f"was trained on features, so it cannot {options.command} the text in {options.data}")
    if other_columns:
        raise FileError(options.data, f"is a feature file, so it has no column {other_columns[0]!r}")
    corpus = read_corpus(path)
    # The signs stand for a model's two classes, whatever it calls them.
    is_known = (corpus.labels != 0) & (len(classifier.classes) == 2)
    truth = np.where(is_known, corpus.labels > 0, UNLABELLED).astype(np.int64)
    numbers: list[Any] = list(range(1, len(corpus) + 1))
    labels = [sign or None for sign in corpus.labels.tolist()]
    table = RawDocuments(numbers, numbers, [""] * len(corpus), labels, unit="document", progress=1.0)
    return InputBatch(table, truth, corpus)
