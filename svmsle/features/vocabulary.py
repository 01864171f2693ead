"""Word and weighted-bigram features."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from svmsle.engine import parallel
from svmsle.engine.blocks import Block, Sparse
from svmsle.engine.corpus import Corpus, Labels, merge_rows, unit_rows
from svmsle.errors import InputError
from svmsle.features import kernels
from svmsle.text.tokens import Texts

_BATCH = 400_000  # Tokens.


class _Presence(NamedTuple):
    """Which features each sentence and each document has, as SciPy arrays."""

    sentences: Any
    documents: Any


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
            len(self.words) > 0
            and all(isinstance(word, str) for word in self.words)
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
        bigrams = (
            _frequent_pairs(texts, _columns(texts, words), len(words), least)
            if kind == "bigrams"
            else np.zeros(0, np.int64)
        )
        vocabulary = cls(words, bigrams, np.ones(len(words) + len(bigrams), np.float32))
        batches = list(vocabulary._presence(texts))
        if kind == "bigrams":
            documents = sparse.vstack([batch.documents for batch in batches], format="csr")
            vocabulary = replace(vocabulary, scales=_naive_bayes_scales(documents, labels))
        return vocabulary, vocabulary._scaled(batches, texts).labelled(labels)

    def apply(self, texts: Texts) -> Corpus:
        return self._scaled(self._presence(texts), texts)

    @cached_property
    def names(self) -> list[str]:
        """The word or two words of each feature."""
        firsts, seconds = (part.tolist() for part in np.divmod(self.bigrams, len(self.words)))
        return self.words + [f"{self.words[a]} {self.words[b]}" for a, b in zip(firsts, seconds, strict=True)]

    def _presence(self, texts: Texts) -> Iterator[_Presence]:
        """A batch of documents at a time, on all cores."""
        width, columns = len(self.words), _columns(texts, self.words)
        firsts = np.searchsorted(self.bigrams, np.arange(width + 1) * width)
        seconds = (self.bigrams % width).astype(np.uint32)

        def find(documents: tuple[int, int]) -> _Presence:
            offsets = texts.offsets[documents[0] : documents[1] + 1]
            spans = texts.spans[offsets[0] : offsets[-1] + 1]
            found, indptr = np.empty(2 * (spans[-1] - spans[0]), np.uint32), np.empty(len(spans), np.int64)
            kernels.list_features(texts.tokens, spans, columns, firsts, seconds, found, indptr)
            parts = np.ones(indptr[-1], np.bool_), found[: indptr[-1]].view(np.int32), indptr.astype(np.int32)
            sentences = merge_rows(sparse.csr_array(parts, (len(spans) - 1, len(self))), np.arange(len(spans)))
            return _Presence(sentences, merge_rows(sentences, offsets - offsets[0]))

        sizes = texts.spans[texts.offsets]
        return parallel.stream(find, parallel.spans(sizes, sizes[-1] // _BATCH) or [(0, 0)])

    def _scaled(self, batches: Iterable[_Presence], texts: Texts) -> Corpus:
        def scale(present: Any, scales: NDArray[np.float32]) -> Any:
            return unit_rows(
                sparse.csr_array((scales[present.indices], present.indices, present.indptr), present.shape)
            )

        def scale_batch(batch: _Presence) -> list[Any]:
            words = [scale(batch.sentences[:, : len(ones)], ones)] if has_own_subjectivity else []
            return [scale(batch.sentences, self.scales), *words, scale(batch.documents, self.scales)]

        ones = np.ones(len(self.words), np.float32)
        has_own_subjectivity = not np.array_equal(self.scales, ones)
        stacked = (
            sparse.vstack(parts, format="csr") for parts in zip(*parallel.stream(scale_batch, batches), strict=True)
        )
        blocks = [Block(Sparse.of(matrix, np.arange(1, matrix.shape[1] + 1))) for matrix in stacked]
        return Corpus(blocks[0], blocks[-2], blocks[-1], texts.offsets, np.zeros(len(texts), np.int8))


def _least_count(tokens: int) -> int:
    """A small corpus needs its rare features. In a large one they cost time and add little."""
    return 4 if tokens >= 2_000_000 else 2 if tokens >= 300_000 else 1


def _columns(texts: Texts, words: list[str]) -> NDArray[np.int64]:
    """The place of each of the texts' words among `words`, or -1."""
    places = {word: place for place, word in enumerate(words)}
    return np.array([places.get(word, -1) for word in texts.words], np.int64)


def _frequent_pairs(texts: Texts, columns: NDArray[np.int64], width: int, least: int) -> NDArray[np.int64]:
    own = np.append(columns[texts.tokens], -1)
    follows = own >= 0
    follows[texts.spans] = False
    pairs = np.sort((own[:-1] * width + own[1:])[(own[:-1] >= 0) & follows[1:]])
    starts = np.flatnonzero(np.diff(pairs, prepend=-1))
    return pairs[starts[np.diff(starts, append=len(pairs)) >= least]]


def _naive_bayes_scales(documents: Any, labels: Labels) -> NDArray[np.float32]:
    """The square root of the absolute log-count ratio of Wang and Manning (2012), with add-one smoothing."""
    positive, negative = (1 + (labels == label).astype(np.float64) @ documents for label in (1, -1))
    ratios = np.log(positive / positive.sum()) - np.log(negative / negative.sum())
    return np.sqrt(np.abs(ratios)).astype(np.float32)
