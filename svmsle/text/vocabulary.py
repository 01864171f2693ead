"""Word and weighted-bigram features."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmsle.corpus import Block, Corpus, Labels, merge_rows, offsets_of, unit_rows
from svmsle.errors import InputError
from svmsle.text.tokens import Texts


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Feature ids count from 1 through the sorted words, then through the bigrams.

    A bigram is first * len(words) + second. `scales` multiply the polarity and document features.
    """

    words: list[str]
    bigrams: NDArray[np.int64]
    scales: NDArray[np.float32]

    def __post_init__(self) -> None:
        sound = (
            all(isinstance(word, str) for word in self.words)
            and self.bigrams.ndim == 1
            and np.all(np.diff(self.bigrams, prepend=-1, append=len(self.words) ** 2) > 0)
            and self.scales.shape == (len(self),)
            and np.isfinite(self.scales).all()
        )
        if not sound:
            raise InputError("the vocabulary's words, bigrams and scales do not fit together")

    def __len__(self) -> int:
        return len(self.words) + len(self.bigrams)

    @classmethod
    def fit(cls, texts: Texts, labels: Labels, kind: str, min_count: int | None = None) -> tuple[Vocabulary, Corpus]:
        """Learn features from training texts, and apply them. The scales use the labels."""
        least = min_count or _least_count(len(texts.tokens))
        words = sorted(texts.words[word] for word in np.flatnonzero(np.bincount(texts.tokens) >= least))
        if not words:
            raise InputError(f"the training texts have no word that is seen at least {least} times")
        vocabulary = cls(words, np.zeros(0, np.int64), np.ones(len(words), np.float32))
        if kind == "bigrams":
            pairs, counts = np.unique(vocabulary._pairs(vocabulary._columns(texts), texts), return_counts=True)
            bigrams = pairs[(counts >= least) & (pairs >= 0)]
            vocabulary = cls(words, bigrams, np.ones(len(words) + len(bigrams), np.float32))
        presence = vocabulary._presence(texts)
        if kind == "bigrams":
            vocabulary = replace(vocabulary, scales=_naive_bayes_scales(presence[2], labels))
        return vocabulary, vocabulary._scaled(presence, texts).labelled(labels)

    def apply(self, texts: Texts) -> Corpus:
        return self._scaled(self._presence(texts), texts)

    @cached_property
    def names(self) -> list[str]:
        """The word or two words of each feature."""
        firsts, seconds = (part.tolist() for part in np.divmod(self.bigrams, len(self.words)))
        return self.words + [f"{self.words[a]} {self.words[b]}" for a, b in zip(firsts, seconds, strict=True)]

    @cached_property
    def _word_columns(self) -> dict[str, int]:
        return {word: column for column, word in enumerate(self.words)}

    def _columns(self, texts: Texts) -> NDArray[np.int32]:
        """Each token's column, or -1."""
        return np.array([self._word_columns.get(word, -1) for word in texts.words], np.int32)[texts.tokens]

    def _pairs(self, columns: NDArray[np.int32], texts: Texts) -> NDArray[np.int64]:
        """The bigram that starts at each token, or -1."""
        following = np.append(columns, np.int32(-1))
        following[texts.spans] = -1
        following = following[1:]
        return np.where((columns >= 0) & (following >= 0), columns * np.int64(len(self.words)) + following, -1)

    def _presence(self, texts: Texts) -> tuple[Any, Any, Any]:
        """Which features each sentence has, which words it has, and which features each document has."""
        columns = self._columns(texts)
        words = features = _rows(columns, texts, len(self.words))
        if len(self.bigrams):
            pairs = self._pairs(columns, texts)
            found = np.searchsorted(self.bigrams[:-1], pairs)
            bigrams = _rows(np.where(self.bigrams[found] == pairs, found, -1), texts, len(self.bigrams))
            features = sparse.hstack([words, bigrams], format="csr")
        return features, words, merge_rows(features, texts.offsets)

    def _scaled(self, presence: tuple[Any, Any, Any], texts: Texts) -> Corpus:
        def block(present: Any, scales: NDArray[np.float32]) -> Block:
            matrix = sparse.csr_array((scales[present.indices], present.indices, present.indptr), present.shape)
            return Block.of(unit_rows(matrix), np.arange(1, len(scales) + 1))

        scales = self.scales, np.ones(len(self.words), np.float32), self.scales
        polarity, subjectivity, document = map(block, presence, scales)
        return Corpus(polarity, subjectivity, document, texts.offsets, np.zeros(len(texts), np.int8))


def _least_count(tokens: int) -> int:
    """A small corpus needs its rare features. In a large one they cost time and add little."""
    return 4 if tokens >= 2_000_000 else 2 if tokens >= 300_000 else 1


def _rows(columns: NDArray[np.integer], texts: Texts, width: int) -> Any:
    known = columns >= 0
    index = np.int32 if len(columns) < 2**31 else np.int64
    parts = known[known], columns[known].astype(index), offsets_of(known)[texts.spans].astype(index)
    matrix = sparse.csr_array(parts, (len(texts.spans) - 1, width))
    matrix.sum_duplicates()
    return matrix


def _naive_bayes_scales(documents: Any, labels: Labels) -> NDArray[np.float32]:
    """The square root of the absolute log-count ratio of Wang and Manning (2012), with add-one smoothing."""
    positive, negative = (1 + (labels == label).astype(np.float64) @ documents for label in (1, -1))
    ratios = np.log(positive / positive.sum()) - np.log(negative / negative.sum())
    return np.sqrt(np.abs(ratios)).astype(np.float32)
