"""Which words carry a sentence's score."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

from svmsle.model.classifier import Classifier
from svmsle.runtime.arrays import Vector

# A word is marked if it gives at least this share of what the strongest word of its sentence gives.
_MARKED_SHARE = 0.4
_MERE_MARKS = ".,;:'\"()-"


class Word(NamedTuple):
    """A token, its place among its sentence's characters, and its part of that sentence's n-gram score."""

    text: str
    start: int
    stop: int
    score: float


class TokenScorer:
    """Scores all the tokens of a batch at once, for each side that is asked about."""

    def __init__(self, classifier: Classifier, documents: Any) -> None:
        self._classifier = classifier
        self._documents = documents
        self._scores: dict[int, Vector] = {}

    def scores(self, sentence: int, side: int) -> list[float]:
        if side not in self._scores:
            featuriser = self._classifier.text_featuriser("scoring words")
            self._scores[side] = featuriser.token_scores(self._documents, self._classifier.side_weights(side))
        spans = self._documents.texts.spans
        return self._scores[side][spans[sentence] : spans[sentence + 1]].tolist()


def words_in(sentence: str, scores: list[float]) -> list[Word]:
    scored = zip(_word_places()(sentence), scores, strict=True)
    return [Word(sentence[start:stop], start, stop, score) for (start, stop), score in scored]


def marked(words: list[Word]) -> list[Word]:
    speaking = [word for word in words if word.score > 0 and word.text.strip(_MERE_MARKS)]
    least = _MARKED_SHARE * max((word.score for word in speaking), default=0.0)
    return [word for word in speaking if word.score >= least]


def marked_runs(text: str, words: list[Word]) -> list[int]:
    """The start and the stop of each run of words that follow one another in a sentence."""
    cuts: list[int] = []
    for word in words:
        if cuts and not text[cuts[-1] : word.start].strip():
            cuts[-1] = word.stop
        else:
            cuts += word.start, word.stop
    return cuts


@cache
def _word_places() -> Callable[[str], list[tuple[int, int]]]:
    from svmsle.text.tokens import word_places  # Feature files need no text library.

    return word_places
