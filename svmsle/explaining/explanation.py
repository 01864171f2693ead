"""The plain record of why a document got its label."""

from __future__ import annotations

from dataclasses import dataclass, fields
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.explaining.words import ScoredToken, TokenScorer, Word, words_in
from svmsle.model.kinds import Kind
from svmsle.runtime.arrays import Ids, Mask, Vector

# A sentence that speaks for a side: its index, text and score, the side's number, and whether that opposes the label.
Reason = tuple[int, str | None, float, int, bool]
_SIDE = itemgetter(3)
_IS_AGAINST = itemgetter(4)


class Sentence(NamedTuple):
    """`text` is None for a document that was given as features."""

    index: int  # type: ignore[assignment]  # The public name, which hides tuple.index.
    text: str | None
    score: float


@dataclass(eq=False, repr=False, slots=True)
class PlainExplanation:
    """Why a document got its label.

    Attributes
    ----------
    id : int or str
        The document's place in X, or its id in a file.
    label
        The predicted class. It, `margin` and `probability` are None if there is no evidence. With several labels, it
        is their list, `probability` is that of the whole list, and `margin` is the nearest one's to its threshold.
        For scores it is a number, with no margin or probability. It is None if the document is declined.
    guess
        The same, even if the document is declined.
    expected : float
        For ratings and scores, the mean of the predicted distribution, which is the best one to average.
    margin : float
        With two classes, it is above 0 for the second. With more, it is the label's lead over the next class.
    probability : float
        The probability of `guess`.
    has_evidence : bool
        False if the model knows nothing in the document.
    explained
        The class that `sentences` speak for: `guess`, unless another was asked for.
    texts : list of str, or None
        Every sentence. None for a document that was given as features.
    extraction, opposition : list of int
        The indexes of `sentences` and of `against`. A mode 0 model has neither.
    scores : ndarray
        Every sentence's score for the explained class or, with several labels, for the one that it shows best.
    true_label
        The label that the document came with, or None.
    is_declined : bool
        Whether the model is too unsure of its `guess` for the precision that was asked for.
    is_mistake : bool
        Whether the document came with a class, and got another or none, without being declined.
    reasons : list of tuple
        `sentences` and `against` in document order, as (index, text, score, place in `side_names`, is against).
    """

    id: Any
    label: Any
    guess: Any
    expected: float | None
    margin: float | None
    probability: float | None
    has_evidence: bool
    explained: Any
    texts: list[str] | None
    extraction: list[int]
    opposition: list[int]
    scores: NDArray[np.float64]
    true_label: Any
    is_declined: bool
    is_mistake: bool
    reasons: list[Reason]
    _kind: Kind
    _probabilities: Vector
    _side: int
    _sentence_sides: Ids
    _starts_paragraph: Mask
    # Each sentence's tokens or, until they are wanted, what can give them.
    _tokens: list[list[ScoredToken]] | TokenScorer
    _first_sentence: int

    @property
    def labels(self) -> list[Any]:
        """The predicted labels, of which there can be several or none."""
        if self.is_multi_label:
            return self.label or []
        return [] if self.label is None else [self.label]

    @property
    def evidence(self) -> dict[Any, list[Sentence]]:
        """For each explained label that has any, its sentences. One sentence can show several labels."""
        if self.is_multi_label:
            return {label: sentences for _, label, sentences in self.by_side()}
        return {self.explained: self.sentences} if self.extraction else {}

    @property
    def is_multi_label(self) -> bool:
        """Whether the model gives a document any number of labels."""
        return self._kind.classes.are_codes

    @property
    def probabilities(self) -> dict[Any, float]:
        """The probability of each class or, if there is no evidence, its share of the training documents."""
        return dict(zip(self._kind.classes.names, self._probabilities.tolist(), strict=True))

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences that speak for the explained class, in document order, as (index, text, score)."""
        texts = self.texts
        return [Sentence(index, texts[index] if texts else None, self.scores.item(index)) for index in self.extraction]

    @property
    def against(self) -> list[Sentence]:
        """The sentences that speak for another class, each with its score for that class."""
        return [Sentence(index, text, score) for index, text, score, _, is_against in self.reasons if is_against]

    @property
    def up(self) -> list[Sentence]:
        """For ratings, the sentences that pull the rating up. They are `sentences` or `against`."""
        return self._pulling(1)

    @property
    def down(self) -> list[Sentence]:
        """For ratings, the sentences that pull the rating down."""
        return self._pulling(0)

    @property
    def is_rating(self) -> bool:
        """Whether the classes are ordered ratings."""
        return self._kind.is_rating

    @property
    def is_score(self) -> bool:
        """Whether the label is a number on a scale of many values."""
        return self._kind.classes.are_scores

    @property
    def side_names(self) -> tuple[Any, ...]:
        """All that a sentence can speak for: the classes or, for ratings, "down" and "up"."""
        return self._kind.side_names

    @property
    def paragraph_starts(self) -> list[int]:
        """The indexes of the sentences that begin a paragraph."""
        return np.flatnonzero(self._starts_paragraph).tolist()

    def by_side(self) -> list[tuple[str, Any, list[Sentence]]]:
        """`sentences` and `against` in runs, each as ("for" or "against", what it speaks for, its sentences)."""
        ordered = sorted(self.reasons, key=_SIDE if self.is_multi_label else _IS_AGAINST)
        runs = groupby(ordered, lambda reason: (_SIDE(reason), _IS_AGAINST(reason)))
        return [
            ("against" if is_against else "for", self.side_names[side], [Sentence(*reason[:3]) for reason in run])
            for (side, is_against), run in runs
        ]

    def speaks_for(self, index: int) -> Any:
        """The class that a sentence of `sentences` or `against` speaks for or, for ratings, "up" or "down"."""
        return self.side_names[self._sentence_sides.item(index)]

    def words(self, index: int) -> list[Word]:
        """Every token of a sentence, as (text, start, stop, score).

        The scores add up to what the sentence's n-grams give the class that it speaks for, or the explained class
        if it is in neither list. An encoder's part of a score belongs to no word. A mode 0 model scores no
        sentences, so it gives no words.
        """
        return self._words(index, only_marked=False)

    def marked_words(self, index: int) -> list[Word]:
        """Those of `words` that carry the sentence's score."""
        return self._words(index, only_marked=True)

    def to_dict(self) -> dict[str, Any]:
        """The fields of a line of `svmsle explain`'s JSONL, as Python's own types."""
        probabilities = self._probabilities if self.has_evidence else None
        verdict = self.id, self.label, self.margin, self.probability, self.expected, probabilities
        record = json_record(self._kind, *verdict, self._side, self.reasons)
        return record | {"guess": self.guess} if self.is_declined else record

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """A copy or a pickle has nothing of the model, nor of the other documents."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        state["_tokens"] = list(map(self._tokens_of, range(len(self.scores) if self.texts else 0)))
        return None, state

    def __repr__(self) -> str:
        probability = self.probability and round(self.probability, 3)
        return (
            f"Explanation(id={self.id!r}, label={self.label!r}, probability={probability}, "
            f"sentences={self.sentences}, against={self.against})"
        )

    def _words(self, index: int, only_marked: bool) -> list[Word]:
        if not (self.texts and len(self.scores)):
            return []
        return words_in(self.texts[index], self._tokens_of(range(len(self.scores))[index]), only_marked)

    def _tokens_of(self, index: int) -> list[ScoredToken]:
        if isinstance(self._tokens, list):
            return self._tokens[index]
        return self._tokens.of_sentence(self._first_sentence + index)

    def _pulling(self, side: int) -> list[Sentence]:
        if not self._kind.is_two_sided:
            raise AttributeError("these classes have no order, so nothing pulls up or down; see sentences and against")
        return self.sentences if self._side == side else self.against


def lists_probabilities(kind: Kind) -> bool:
    """With two classes one probability says it all, and the steps of a score mean nothing to a reader."""
    return kind.classes.are_codes or (len(kind.classes.names) > 2 and not kind.classes.are_scores)


def json_record(
    kind: Kind,
    document_id: Any,
    label: Any,
    margin: float | None,
    probability: float | None,
    expected: float | None,
    probabilities: Vector | None,
    side: int,
    reasons: list[Reason],
) -> dict[str, Any]:
    """It takes plain values, so that a file can be written from columns with no `Explanation` between."""
    names = kind.classes.names
    of_classes = None
    if probabilities is not None and lists_probabilities(kind):
        of_classes = dict(zip(names, probabilities.tolist(), strict=True))
    if kind.classes.are_codes:
        shown = [
            {"index": index, "text": text, "score": score, "label": names[code]}
            for index, text, score, code, _ in reasons
        ]
        return {"id": document_id, "labels": label, "probabilities": of_classes, "sentences": shown}

    sentences: list[dict[str, Any]] = []
    against: list[dict[str, Any]] = []
    for index, text, score, _, is_against in reasons:
        (against if is_against else sentences).append({"index": index, "text": text, "score": score})
    record = {
        "id": document_id,
        "label": label,
        "margin": margin,
        "probability": probability,
        "sentences": sentences,
        "against": against,
    }
    if lists_probabilities(kind):
        record["probabilities"] = of_classes
    if kind.is_rating:
        record["expected"] = expected
        record["up"] = sentences if side else against
        record["down"] = against if side else sentences
    return record
