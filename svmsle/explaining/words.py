"""Which words carry a sentence's score."""

from __future__ import annotations

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from svmsle.data.documents import Documents, TextDocuments
from svmsle.model.classifier import Classifier
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import gather, maximum_of_ranges

if TYPE_CHECKING:
    from svmsle.text.tokens import Texts

# A token's score, and whether it is marked.
ScoredToken = tuple[float, bool]
# The fields of a `Word`, which is slow to make by the million.
PlainWord = tuple[str, int, int, float]

# A word is marked if it gives at least this share of what the strongest word of its sentence gives.
_MARKED_SHARE = 0.4
_MERE_MARKS = frozenset(".,;:'\"()-。、،؛")


class Word(NamedTuple):
    """A token, its place among its sentence's characters, and its part of that sentence's n-gram score."""

    text: str
    start: int
    stop: int
    score: float


class TokenScorer:
    """Scores the tokens of a batch's sentences, each for the side that its sentence takes."""

    def __init__(self, classifier: Classifier, documents: Documents, sentence_sides: Ids) -> None:
        self._classifier = classifier
        self._documents = documents
        self._sentence_sides = sentence_sides

    def of_sentence(self, sentence: int) -> list[ScoredToken]:
        scores, is_marked = self._of_all
        tokens = slice(*self._texts.spans[sentence : sentence + 2])
        return list(zip(scores[tokens].tolist(), is_marked[tokens].tolist(), strict=True))

    def marked_words(self, sentences: Ids) -> list[list[PlainWord]]:
        """Those of each of some sentences. Features have none."""
        if not (isinstance(self._documents, TextDocuments) and len(sentences)):
            return [[] for _ in sentences]
        from svmsle.explaining.token_places import token_places  # Feature files need no text library.

        texts = self._texts.only(sentences)
        scores = self._scores(texts, self._sentence_sides[sentences])
        marked = np.flatnonzero(_is_marked(texts, scores))
        starts, stops = (edges.tolist() for edges in token_places(texts, marked))
        (written,) = texts.sentences
        owners = texts.spans.searchsorted(marked, side="right") - 1
        places = zip(owners.tolist(), starts, stops, scores[marked].tolist(), strict=True)
        words = [(written[owner][start:stop], start, stop, score) for owner, start, stop, score in places]
        bounds = marked.searchsorted(texts.spans).tolist()
        return list(map(words.__getitem__, map(slice, bounds, bounds[1:])))

    @property
    def _texts(self) -> Texts:
        assert isinstance(self._documents, TextDocuments)
        return self._documents.texts

    @cached_property
    def _of_all(self) -> tuple[Vector, Mask]:
        scores = self._scores(self._texts, self._sentence_sides)
        return scores, _is_marked(self._texts, scores)

    def _scores(self, texts: Texts, sides: Ids) -> Vector:
        if self._classifier.kind.is_two_sided:
            # What speaks for one side speaks as much against the other. Adding 0 leaves no zero with a minus.
            return self._scores_for(texts, 1) * np.repeat(2.0 * sides - 1, np.diff(texts.spans)) + 0.0
        scores = np.empty(len(texts.tokens))
        for side in np.unique(sides).tolist():
            sentences = np.flatnonzero(sides == side)
            tokens, _ = gather(texts.spans, sentences)
            scores[tokens] = self._scores_for(texts.only(sentences), side)
        return scores

    def _scores_for(self, texts: Texts, side: int) -> Vector:
        featuriser = self._classifier.text_featuriser("scoring words")
        return featuriser.token_scores(TextDocuments(texts), self._classifier.side_weights(side))


def words_in(sentence: str, tokens: list[ScoredToken], only_marked: bool) -> list[Word]:
    from svmsle.text.tokens import word_places  # Feature files need no text library.

    return [
        Word(sentence[start:stop], start, stop, score)
        for (start, stop), (score, is_marked) in zip(word_places(sentence), tokens, strict=True)
        if is_marked or not only_marked
    ]


def _is_marked(texts: Texts, scores: Vector) -> Mask:
    is_mere_mark = np.fromiter(map(_MERE_MARKS.__contains__, texts.words), np.bool_, len(texts.words))
    speaking = np.where(is_mere_mark[texts.tokens], 0.0, scores)
    least = _MARKED_SHARE * maximum_of_ranges(speaking, texts.spans)
    return (speaking > 0) & (speaking >= least.repeat(np.diff(texts.spans)))
