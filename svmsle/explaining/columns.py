"""The explanations of many documents as columns, from which records, files and pages are all made."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.data.documents import Documents, TextDocuments, sentences_of
from svmsle.explaining.explanation import PlainExplanation, Reason, json_record
from svmsle.explaining.words import PlainWord, TokenScorer
from svmsle.model.kinds import Kind
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector


class Reasons(NamedTuple):
    """The sentences that speak for a side, in order. With several labels, one has a row for each that it shows.

    `sentences` numbers them among those of all the documents, and `indexes` within their own.
    """

    documents: Ids
    sentences: Ids
    indexes: Ids
    sides: Ids
    scores: Vector
    is_against: Mask

    def pick(self, rows: Ids | Mask) -> Reasons:
        return Reasons._make(column[rows] for column in self)


@dataclass(eq=False)
class ExplanationColumns:
    """Most are the fields of `Explanation`, with a row for each document and NaN for None.

    `scores` and `sentence_sides` have a row for each scored sentence, and `offsets` gives each document's.
    `answers` are the `labels` as numbers. `is_withheld` marks those that fall short of a precision, and
    `is_counted` the documents that accuracy is measured on.
    """

    kind: Kind
    documents: Documents
    ids: Sequence[Any]
    answers: Targets
    labels: list[Any]
    guesses: list[Any]
    explained: list[Any]
    true_labels: list[Any]
    margins: Vector
    confidences: Vector
    expected: Vector
    probabilities: Vector
    has_evidence: Mask
    is_withheld: Mask
    is_counted: Mask
    is_mistake: Mask
    sides: Ids
    offsets: Offsets
    scores: Vector
    sentence_sides: Ids
    reasons: Reasons
    token_scorer: TokenScorer

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def is_declined(self) -> Mask:
        """A document with no evidence has no guess to decline."""
        return self.is_withheld & self.has_evidence

    def texts_at(self, sentences: Ids) -> list[Any]:
        """None for each, if the documents are features."""
        if isinstance(self.documents, TextDocuments):
            return self.documents.texts.sentences.at(sentences)
        return [None] * len(sentences)

    def by_document(self, values: list[Any], documents: Ids) -> Iterator[list[Any]]:
        """Cut a list whose items belong to these documents, which are in order."""
        bounds = documents.searchsorted(np.arange(len(self) + 1)).tolist()
        return map(values.__getitem__, map(slice, bounds, bounds[1:]))

    def listed_reasons(self) -> Iterator[list[Reason]]:
        """Each document's."""
        reasons = self.reasons
        texts = self.texts_at(reasons.sentences)
        columns = reasons.scores.tolist(), reasons.sides.tolist(), reasons.is_against.tolist()
        return self.by_document(list(zip(reasons.indexes.tolist(), texts, *columns, strict=True)), reasons.documents)

    def json_records(self) -> Iterator[dict[str, Any]]:
        """What `Explanation.to_dict` gives, less the guess."""
        known = zip(self.probabilities, self.has_evidence.tolist(), strict=True)
        return map(
            json_record,
            repeat(self.kind),
            self.ids,
            self.labels,
            _with_none(self.margins),
            _with_none(self.confidences),
            _with_none(self.expected),
            (row if has_evidence else None for row, has_evidence in known),
            self.sides.tolist(),
            self.listed_reasons(),
        )

    def records(self, record: type[PlainExplanation] = PlainExplanation) -> Iterator[PlainExplanation]:
        """They are made as they are taken. A caller that keeps none spares Python much collecting of garbage."""
        documents = self.documents
        texts = sentences_of(documents)
        is_text = isinstance(documents, TextDocuments)
        starts_paragraph = documents.texts.paragraph_starts if is_text else np.zeros(0, np.bool_)  # type: ignore[union-attr]
        margins = _with_none(self.margins)
        confidences = _with_none(self.confidences)
        expected = _with_none(self.expected)
        is_declined = self.is_declined
        # A mode 0 model scores no sentences, though its texts have them.
        bounds = zip(pairwise(self.offsets.tolist()), pairwise(documents.offsets.tolist()), strict=True)
        for row, (reasons, (scored, written)) in enumerate(zip(self.listed_reasons(), bounds, strict=True)):
            yield record(
                id=self.ids[row],
                label=self.labels[row],
                guess=self.guesses[row],
                expected=expected[row],
                margin=margins[row],
                probability=confidences[row],
                has_evidence=self.has_evidence.item(row),
                explained=self.explained[row],
                texts=texts[row],
                extraction=list({index: None for index, _, _, _, is_against in reasons if not is_against}),
                opposition=[index for index, _, _, _, is_against in reasons if is_against],
                scores=self.scores[slice(*scored)],
                true_label=self.true_labels[row],
                is_declined=is_declined.item(row),
                is_mistake=self.is_mistake.item(row),
                _kind=self.kind,
                _probabilities=self.probabilities[row],
                _side=self.sides.item(row),
                reasons=reasons,
                _sentence_sides=self.sentence_sides[slice(*scored)],
                _starts_paragraph=starts_paragraph[slice(*written)],
                _tokens=self.token_scorer,
                _first_sentence=scored[0],
            )

    def marked_words(self) -> Iterator[dict[int, list[PlainWord]]]:
        """For each document, the marked words of each of its reasons, by the sentence's index."""
        _, firsts = np.unique(self.reasons.sentences, return_index=True)
        reasons = self.reasons.pick(firsts)
        words = self.token_scorer.marked_words(reasons.sentences)
        return map(dict, self.by_document(list(zip(reasons.indexes.tolist(), words, strict=True)), reasons.documents))


def _with_none(values: Vector) -> list[Any]:
    return [None if value != value else value for value in values.tolist()]  # Only NaN differs from itself.
