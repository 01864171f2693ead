"""The plain record of why a document got its label."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.features.featuriser import Word

# A word is marked if it gives at least this share of what the strongest word of its sentence gives.
_MARKED_SHARE = 0.4


class Sentence(NamedTuple):
    """`text` is None for a document that was given as features."""

    index: int  # type: ignore[assignment]  # The public name, which hides tuple.index.
    text: str | None
    score: float


class Details(NamedTuple):
    """What the explanations of one batch share. The arrays run over all of its sentences."""

    classes: tuple[Any, ...]
    is_rating: bool
    side_names: tuple[Any, ...]
    scores: NDArray[np.float64]
    rivals: NDArray[np.int64]
    rival_scores: NDArray[np.float64]
    paragraph_starts: NDArray[np.bool_]
    # From a side, a sentence's number and its text to its words. They are scored when first asked for.
    find_words: Callable[[int, int, str | None], list[Word]]


@dataclass(eq=False, repr=False, slots=True)
class Explanation:
    """Why a document got its label.

    Attributes
    ----------
    id : int or str
        The document's place in X, or its id in a file.
    label
        The predicted class.
    margin : float
        With two classes, it is above 0 for the second. With more, it is the label's lead over the next class.
    probability : float
        The probability of `label`.
    has_evidence : bool
        False if the model knows nothing in the document. The label is then the commonest class.
    explained
        The class that `sentences` speak for: `label`, unless another was asked for.
    texts : list of str, or None
        Every sentence. None for a document that was given as features.
    extraction, opposition : list of int
        The indexes of `sentences` and of `against`. A mode 0 model has neither.
    true_label
        The label that the document came with, or None.
    """

    id: Any
    label: Any
    margin: float
    probability: float
    has_evidence: bool
    explained: Any
    texts: list[str] | None
    extraction: list[int]
    opposition: list[int]
    true_label: Any
    _probabilities: list[float]
    _side: int
    _rows: range
    _details: Details

    @property
    def probabilities(self) -> dict[Any, float]:
        """The probability of each class."""
        return dict(zip(self._details.classes, self._probabilities, strict=True))

    @property
    def scores(self) -> NDArray[np.float64]:
        """Every sentence's score for the explained class."""
        return self._details.scores[self._rows.start : self._rows.stop]

    @property
    def sentences(self) -> list[Sentence]:
        """The sentences that speak for the explained class, in document order, as (index, text, score)."""
        return self._listed(self.extraction, self._details.scores)

    @property
    def against(self) -> list[Sentence]:
        """The sentences that speak for another class, each with its score for that class."""
        return self._listed(self.opposition, self._details.rival_scores)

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
        return self._details.is_rating

    @property
    def side_names(self) -> tuple[Any, ...]:
        """All that a sentence can speak for: the classes or, for ratings, "down" and "up"."""
        return self._details.side_names

    @property
    def is_mistake(self) -> bool:
        """Whether the document came with another label than the predicted one."""
        return self.true_label is not None and self.true_label != self.label

    @property
    def paragraph_starts(self) -> list[int]:
        """The indexes of the sentences that begin a paragraph."""
        return np.flatnonzero(self._details.paragraph_starts[self._rows.start : self._rows.stop]).tolist()

    def speaks_for(self, index: int) -> Any:
        """The class that a sentence of `sentences` or `against` speaks for or, for ratings, "up" or "down"."""
        return self._details.side_names[self._side_of(index)]

    def words(self, index: int) -> list[Word]:
        """Every token of a sentence, as (text, start, stop, score).

        The scores add up to what the sentence's n-grams give the class that it speaks for, or the explained class
        if it is in neither list. An encoder's part of a score belongs to no word. A mode 0 model scores no
        sentences, so it gives no words.
        """
        if not self._rows:
            return []
        text = self.texts[index] if self.texts else None
        return self._details.find_words(self._side_of(index), self._rows[index], text)

    def marked_words(self, index: int) -> list[Word]:
        """Those of `words` that carry the sentence's score."""
        words = [word for word in self.words(index) if word.score > 0 and any(map(_is_more_than_a_mark, word.text))]
        least = _MARKED_SHARE * max((word.score for word in words), default=0.0)
        return [word for word in words if word.score >= least]

    def _side_of(self, index: int) -> int:
        return self._details.rivals.item(self._rows[index]) if index in self.opposition else self._side

    def _pulling(self, side: int) -> list[Sentence]:
        if len(self._details.side_names) != 2:
            raise AttributeError("these classes have no order, so nothing pulls up or down; see sentences and against")
        return self.sentences if self._side == side else self.against

    def _listed(self, indexes: list[int], scores: NDArray[np.float64]) -> list[Sentence]:
        texts, first = self.texts, self._rows.start
        return [Sentence(index, texts[index] if texts else None, scores.item(first + index)) for index in indexes]

    def __repr__(self) -> str:
        return (
            f"Explanation(id={self.id!r}, label={self.label!r}, probability={self.probability:.3f}, "
            f"sentences={self.sentences}, against={self.against})"
        )


def marked_runs(text: str, words: list[Word]) -> list[int]:
    """The start and the stop of each run of words that follow one another in a sentence."""
    cuts: list[int] = []
    for word in words:
        if cuts and not text[cuts[-1] : word.start].strip():
            cuts[-1] = word.stop
        else:
            cuts += word.start, word.stop
    return cuts


def _is_more_than_a_mark(character: str) -> bool:
    return character not in ".,;:'\"()-"
