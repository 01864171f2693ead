"""Explanations as the columns of a table."""

from collections.abc import Iterable
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.documents import sentences_of
from svmsle.explaining.columns import ExplanationColumns
from svmsle.explaining.explanation import lists_probabilities
from svmsle.explaining.words import PlainWord
from svmsle.reports.safety import printable
from svmsle.reports.table_columns import Cells, Column, Repeated, label_cells
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import places

Named = dict[str, Any]


class Extras(NamedTuple):
    """What is written only on request: the class that was asked about, the marked words, and the best guess."""

    explained: bool = False
    words: bool = False
    guess: bool = False


def column_types(classes: Classes, by_sentence: bool) -> dict[str, type]:
    """Parquet needs them for columns that may be blank throughout."""
    label_type = str if classes.are_codes else type(classes.names[0])
    types: dict[str, type] = dict.fromkeys(["label", "true_label", "guess"], label_type)
    return types | {"index": int} if by_sentence else types


def label_headings(classes: Classes, has_guess: bool) -> list[str]:
    return [*(["labels", "true_labels"] if classes.are_codes else ["label", "true_label"]), *["guess"] * has_guess]


def label_columns(found: ExplanationColumns, has_guess: bool) -> Named:
    """The predicted and true labels, and perhaps the best guesses, as every table spells them."""
    headings = label_headings(found.kind.classes, has_guess)
    columns = found.labels, found.true_labels, found.guesses
    return {heading: label_cells(labels) for heading, labels in zip(headings, columns, strict=False)}


def document_cells(found: ExplanationColumns, extras: Extras) -> Cells:
    """A row for each document."""
    reasons = found.reasons
    is_for = ~reasons.is_against
    first, later = _document_columns(found, extras)
    texts = [text and printable(text) for text in found.texts_at(reasons.sentences)]
    if found.kind.classes.are_codes:
        columns = first | _code_columns(found, texts) | later
    else:
        indexes = list(map(str, reasons.indexes.tolist()))
        columns = first | {"indexes": _joined(found, indexes, is_for), "sentences": _joined(found, texts, is_for)}
        columns |= later
        columns["against_indexes"] = _joined(found, indexes, ~is_for)
        columns["against"] = _joined(found, texts, ~is_for)
    if found.kind.is_rating:
        columns["up"] = _joined(found, texts, reasons.sides == 1)
        columns["down"] = _joined(found, texts, reasons.sides == 0)
    if extras.words:
        words = _words_of_reasons(found)
        is_first_of_sentence = np.diff(reasons.sentences, prepend=-1) > 0
        columns["words"] = _joined(found, words, is_for & is_first_of_sentence, ", ")
        if "against" in columns:
            columns["against_words"] = _joined(found, words, ~is_for, ", ")
    return Cells(columns)


def sentence_cells(found: ExplanationColumns, extras: Extras) -> Cells:
    """A row for each sentence, or for each label that it shows, and one for a document that has none."""
    reasons = found.reasons
    owners, sentences = _sentence_rows(found)
    reason_rows = np.flatnonzero(np.isin(sentences, reasons.sentences))
    scores = np.where(found.has_evidence[owners], np.append(found.scores, np.nan)[sentences], np.nan)
    scores[reason_rows] = reasons.scores

    def of_reasons(cells: Iterable[Any], picks: Ids | Mask) -> Repeated:
        """Blank in the other rows."""
        rows = np.zeros(len(sentences), np.int64)
        rows[reason_rows] = 1 + picks
        return Repeated([None, *cells], rows)

    columns: dict[str, Column] = {
        "index": Repeated(
            [None, *range(np.diff(found.offsets).max())], np.append(places(found.offsets), -1)[sentences] + 1
        ),
        "sentence": _row_texts(found, owners, sentences),
        "score": scores,
        "role": of_reasons(["for", "against"], reasons.is_against),
        "speaks_for": of_reasons(found.kind.side_names, reasons.sides),
    }
    if extras.words:
        columns["words"] = of_reasons(_words_of_reasons(found), np.arange(len(reason_rows)))
    first, later = (
        {name: Repeated(cells, owners) for name, cells in part.items()} for part in _document_columns(found, extras)
    )
    return Cells({**first, **columns, **later}, owners)


def _sentence_rows(found: ExplanationColumns) -> tuple[Ids, Ids]:
    """Each row's document and sentence, which is -1 for a document that has none."""
    lengths = np.diff(found.offsets)
    empty = np.flatnonzero(lengths == 0)
    owners = np.arange(len(found)).repeat(np.maximum(lengths, 1))
    sentences = np.insert(np.arange(len(found.scores)), found.offsets[empty], -1)
    reason_counts = np.bincount(found.reasons.sentences + 1, minlength=len(found.scores) + 1)
    repeats = np.maximum(reason_counts[sentences + 1], 1)
    return owners.repeat(repeats), sentences.repeat(repeats)


def _row_texts(found: ExplanationColumns, owners: Ids, sentences: Ids) -> Repeated:
    """Each row's sentence or, where no sentence was scored, its document's whole text."""
    texts = found.texts_at(np.arange(len(found.scores)))
    is_whole = sentences < 0
    written = sentences_of(found.documents)
    wholes = [" ".join(written[document] or ()) or None for document in owners[is_whole].tolist()]
    return Repeated(texts + wholes, np.where(is_whole, len(texts) + np.cumsum(is_whole) - 1, sentences))


def _document_columns(found: ExplanationColumns, extras: Extras) -> tuple[Named, Named]:
    """Those that come before the sentences, and those that come after."""
    kind = found.kind
    if kind.classes.are_codes:
        first = {"id": list(found.ids)} | label_columns(found, extras.guess)
        return first, {"explained": found.explained} if extras.explained else {}
    first = {"id": list(found.ids), "label": found.labels, "margin": found.margins, "true_label": found.true_labels}
    later: Named = {"probability": found.confidences}
    if extras.guess:
        later["guess"] = found.guesses
    if kind.is_rating:
        later["expected"] = found.expected
    if lists_probabilities(kind):
        for name, probabilities in zip(kind.classes.names, _probabilities(found), strict=True):
            later[f"probability_{name}"] = probabilities
    if extras.explained:
        later["explained"] = found.explained
    return first, later


def _code_columns(found: ExplanationColumns, texts: list[Any]) -> Named:
    """Three columns for each label, of which the first can be counted or averaged."""
    columns: Named = {}
    is_blank = found.is_withheld | ~found.has_evidence
    for code, (name, probabilities) in enumerate(zip(found.kind.classes.names, _probabilities(found), strict=True)):
        columns[f"has_{name}"] = Repeated([0, 1, None], np.where(is_blank, 2, found.answers[:, code] > 0))
        columns[f"probability_{name}"] = probabilities
        columns[f"sentences_{name}"] = _joined(found, texts, found.reasons.sides == code)
    return columns


def _probabilities(found: ExplanationColumns) -> Vector:
    """A row for each class."""
    return np.where(found.has_evidence, found.probabilities.T, np.nan)


def _joined(found: ExplanationColumns, of_reasons: list[Any], is_wanted: Mask, separator: str = " ") -> list[str]:
    """For each document, the texts of its wanted reasons."""
    cells = [""] * len(found)
    rows = np.flatnonzero(is_wanted)
    documents, starts = np.unique(found.reasons.documents[rows], return_index=True)
    texts = list(map(of_reasons.__getitem__, rows.tolist()))
    bounds = [*starts.tolist(), len(texts)]
    for document, start, stop in zip(documents.tolist(), bounds, bounds[1:], strict=False):
        cells[document] = separator.join(filter(None, texts[start:stop]))
    return cells


def _words_of_reasons(found: ExplanationColumns) -> list[str]:
    of_sentences = list(map(_listed, chain.from_iterable(marked.values() for marked in found.marked_words())))
    _, rows = np.unique(found.reasons.sentences, return_inverse=True)
    return [of_sentences[row] for row in rows.tolist()]


def _listed(words: list[PlainWord]) -> str:
    return ", ".join([f"{text} ({score:+.3g})" for text, _, _, score in words])
