"""The plain record of why a document got its label."""

from __future__ import annotations

from dataclasses import dataclass, fields
from itertools import groupby
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.explaining import words
from svmsle.explaining.words import TokenScorer, Word
from svmsle.model.kinds import Kind
from svmsle.runtime.arrays import Ids, Mask, Vector


class Sentence(NamedTuple):
    """`text` is None for a document that was given as features."""

    index: int  # type: ignore[assignment]  # The public name, which hides tuple.index.
    text: str | None
    score: float


@dataclass(eq=False, repr=False, slots=True)
class Explanation:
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
    _kind: Kind
    _probabilities: Vector
    _side: int
    _rivals: Ids
    _rival_scores: Vector
    _starts_paragraph: Mask
    # The scores of each sentence's tokens or, until they are wanted, what can give them.
    _token_scores: list[list[float]] | TokenScorer
    _first_sentence: int
    # With several labels, each sentence that shows one, as (index, label's number, score).
    _shown: list[tuple[int, int, float]] | None = None

    @property
    def labels(self) -> list[Any]:
        """The predicted labels, of which there can be several or none."""
        if self._shown is not None:
            return self.label or []
        return [] if self.label is None else [self.label]

    @property
    def evidence(self) -> dict[Any, list[Sentence]]:
        """For each explained label that has any, its sentences. One sentence can show several labels."""
        if self._shown is None:
            return {self.explained: self.sentences} if self.extraction else {}
        found: dict[Any, list[Sentence]] = {}
        for index, code, score in sorted(self._shown, key=itemgetter(1)):
            found.setdefault(self.side_names[code], []).append(Sentence(index, self._text(index), score))
        return found

    @property
    def is_multi_label(self) -> bool:
        """Whether the model gives a document any number of labels."""
        return self._shown is not None

    @property
    def probabilities(self) -> dict[Any, float]:
        """The probability of each class or, if there is no evidence, its share of the training documents."""
        return dict(zip(self._kind.classes.names, self._probabilities.tolist(), strict=True))

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences that speak for the explained class, in document order, as (index, text, score)."""
        return self._listed(self.extraction, self.scores)

    @property
    def against(self) -> list[Sentence]:
        """The sentences that speak for another class, each with its score for that class."""
        return self._listed(self.opposition, self._rival_scores)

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
    def is_declined(self) -> bool:
        """Whether the model is too unsure of its `guess` for the precision that was asked for."""
        return self.label is None and self.has_evidence

    @property
    def side_names(self) -> tuple[Any, ...]:
        """All that a sentence can speak for: the classes or, for ratings, "down" and "up"."""
        return self._kind.side_names

    @property
    def is_mistake(self) -> bool:
        """Whether the document came with a class, and got another or none, without being declined."""
        return self.true_label not in (None, self.label) and not (self.is_declined or self.is_score)

    @property
    def paragraph_starts(self) -> list[int]:
        """The indexes of the sentences that begin a paragraph."""
        return np.flatnonzero(self._starts_paragraph).tolist()

    def by_side(self) -> list[tuple[str, Any, list[Sentence]]]:
        """`sentences` and `against` in runs, each as ("for" or "against", what it speaks for, its sentences)."""
        if self._shown is not None:
            return [("for", label, sentences) for label, sentences in self.evidence.items()]
        return [
            (role, side, list(run))
            for role, sentences in (("for", self.sentences), ("against", self.against))
            for side, run in groupby(sentences, lambda sentence: self.speaks_for(sentence.index))
        ]

    def speaks_for(self, index: int) -> Any:
        """The class that a sentence of `sentences` or `against` speaks for or, for ratings, "up" or "down"."""
        return self.side_names[self._side_of(index)]

    def words(self, index: int) -> list[Word]:
        """Every token of a sentence, as (text, start, stop, score).

        The scores add up to what the sentence's n-grams give the class that it speaks for, or the explained class
        if it is in neither list. An encoder's part of a score belongs to no word. A mode 0 model scores no
        sentences, so it gives no words.
        """
        if not (self.texts and len(self.scores)):
            return []
        return words.words_in(self.texts[index], self._scores_of_tokens(range(len(self.scores))[index]))

    def marked_words(self, index: int) -> list[Word]:
        """Those of `words` that carry the sentence's score."""
        return words.marked(self.words(index))

    def to_dict(self) -> dict[str, Any]:
        """The fields of a line of `svmsle explain`'s JSONL, as Python's own types."""
        if self._shown is not None:
            sentences = [
                {"index": index, "text": self._text(index), "score": score, "label": self.side_names[code]}
                for index, code, score in self._shown
            ]
            probabilities = self.probabilities if self.has_evidence else None
            record = {"id": self.id, "labels": self.label, "probabilities": probabilities, "sentences": sentences}
            return record | ({"guess": self.guess} if self.is_declined else {})
        record = {
            "id": self.id,
            "label": self.label,
            "margin": self.margin,
            "probability": self.probability,
            "sentences": self._as_dicts(self.extraction, self.scores),
            "against": self._as_dicts(self.opposition, self._rival_scores),
        }
        if self.is_declined:
            record["guess"] = self.guess
        if len(self._probabilities) > 2 and not self.is_score:
            record["probabilities"] = self.probabilities if self.has_evidence else None
        if self.is_rating:
            record["expected"] = self.expected
            record["up"] = record["sentences" if self._side else "against"]
            record["down"] = record["against" if self._side else "sentences"]
        return record

    def __getstate__(self) -> tuple[None, dict[str, Any]]:
        """A copy or a pickle has nothing of the model, nor of the other documents."""
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        state["_token_scores"] = list(map(self._scores_of_tokens, range(len(self.scores) if self.texts else 0)))
        return None, state

    def __repr__(self) -> str:
        probability = self.probability and round(self.probability, 3)
        return (
            f"Explanation(id={self.id!r}, label={self.label!r}, probability={probability}, "
            f"sentences={self.sentences}, against={self.against})"
        )

    def _scores_of_tokens(self, index: int) -> list[float]:
        if isinstance(self._token_scores, list):
            return self._token_scores[index]
        return self._token_scores.scores(self._first_sentence + index, self._side_of(index))

    def _side_of(self, index: int) -> int:
        return self._rivals.item(index) if index in self.opposition or self._shown is not None else self._side

    def _text(self, index: int) -> str | None:
        return self.texts[index] if self.texts else None

    def _pulling(self, side: int) -> list[Sentence]:
        if not self._kind.is_two_sided:
            raise AttributeError("these classes have no order, so nothing pulls up or down; see sentences and against")
        return self.sentences if self._side == side else self.against

    def _listed(self, indexes: list[int], scores: Vector) -> list[Sentence]:
        return [Sentence(index, self._text(index), scores.item(index)) for index in indexes]

    def _as_dicts(self, indexes: list[int], scores: Vector) -> list[dict[str, Any]]:
        texts = self.texts
        return [{"index": at, "text": texts[at] if texts else None, "score": scores.item(at)} for at in indexes]
