"""The n-gram features of a model, and their scales."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.blocks import Sparse
from svmsle.errors import InputError
from svmsle.features import kernels, scales
from svmsle.features.letters import Grams
from svmsle.features.styles import Style
from svmsle.features.terms import HIDDEN, Pattern, Terms
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.key_table import KeyTable
from svmsle.runtime.ranges import offsets_of
from svmsle.text.tokens import Texts


class TermFeatures(NamedTuple):
    """A row of features for each term, and what each adds to the squared length of a sentence or document."""

    rows: Sparse
    squares: Vector


class Found(NamedTuple):
    """The place among a vocabulary's words of each word of some texts, and each sentence's distinct terms."""

    places: Ids
    words: Pattern
    pairs: Pattern

    @classmethod
    def of(cls, terms: Terms, texts: Texts) -> Found:
        places = terms.places_of(texts.words)
        words = Pattern(texts.tokens, texts.spans, len(texts.words))
        return cls(places, words.distinct(), terms.pairs_in(texts, places).distinct())


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """Feature ids count from 1 through the words, the character n-grams and the bigrams.

    `scales` and `counted` have an entry for each word and then each bigram. A term that is not counted adds
    nothing to the length of a row, so adding it to a prior's vocabulary leaves that prior's scores as they were.
    """

    terms: Terms
    scales: NDArray[np.float32]
    counted: Mask
    grams: Ids
    gram_scales: NDArray[np.float32]

    def __post_init__(self) -> None:
        sound = (
            self.scales.shape == self.counted.shape == (len(self.terms.words) + len(self.terms.pairs),)
            and self.grams.ndim == 1
            and self.gram_scales.shape == self.grams.shape
            and np.all(self.grams[1:] > self.grams[:-1])
            and np.isfinite(self.scales).all()
            and np.isfinite(self.gram_scales).all()
        )
        if not sound:
            raise InputError("the vocabulary's terms and scales do not fit together")

    def __len__(self) -> int:
        return len(self.scales) + len(self.grams)

    @classmethod
    def fit(cls, terms: Terms, texts: Texts, found: Found, targets: Ids, weights: Vector, style: Style) -> Vocabulary:
        """`targets` number the documents' classes, and `weights` have a mean of about 1."""
        known = np.flatnonzero(found.places >= 0)
        in_texts = found.words.merged(texts.offsets).class_counts(targets, weights)
        # Two rare words can share a hash, and so a place.
        words = np.array([np.bincount(found.places[known], counts[known], len(terms.words)) for counts in in_texts])
        pairs = found.pairs.merged(texts.offsets).class_counts(targets, weights)
        class_sizes = np.bincount(targets, weights).astype(np.float64)
        term_scales = scales.term_scales(np.hstack([words, pairs]), class_sizes, style).astype(np.float32)
        vocabulary = cls(
            terms, term_scales, np.ones(len(term_scales), np.bool_), np.zeros(0, np.int64), np.zeros(0, np.float32)
        )
        if not style.letters:
            return vocabulary
        frequencies = in_texts.sum(axis=0)[known]
        spelt = [texts.words[word] for word in known.tolist()]
        return vocabulary._with_grams(spelt, frequencies, float(pairs.sum()), float(weights.sum()), style)

    def _with_grams(
        self, words: list[str], word_frequencies: Vector, pair_total: float, documents: float, style: Style
    ) -> Vocabulary:
        listed = Grams.of(words)
        owners = np.repeat(np.arange(len(word_frequencies)), np.diff(listed.ends))
        keys, inverse = np.unique(listed.keys, return_inverse=True)
        frequencies = np.bincount(inverse, word_frequencies[owners]).astype(np.float64)
        kept = frequencies > 1.5  # Two documents, whatever rounding does to their weights.
        sizes = scales.rarity(frequencies, documents) * kept
        squares = np.bincount(owners, sizes[inverse] ** 2, len(word_frequencies))
        # Bigrams have no character n-grams, but count among the terms that the weight is relative to.
        typical = scales.typical_size(np.append(squares, 0.0), np.append(word_frequencies, pair_total))
        return replace(self, grams=keys[kept], gram_scales=(sizes[kept] * style.letters / typical).astype(np.float32))

    def extended(self, newer: Vocabulary) -> Vocabulary:
        """With the terms that only another vocabulary has, at that one's scales."""
        terms = self.terms.union(newer.terms)
        term_scales = np.empty(len(terms.words) + len(terms.pairs), np.float32)
        counted = np.zeros(len(term_scales), np.bool_)
        term_scales[terms.places_of_terms(newer.terms)] = newer.scales
        places = terms.places_of_terms(self.terms)
        term_scales[places] = self.scales
        counted[places] = self.counted
        return replace(self, terms=terms, scales=term_scales, counted=counted)

    def ids_of(self, smaller: Vocabulary) -> Ids:
        """Our id for each feature of a vocabulary that this one extends."""
        words, pairs = np.split(self.terms.places_of_terms(smaller.terms), [len(smaller.terms.words)])
        grams = len(self.terms.words) + np.arange(len(self.grams))
        return 1 + np.concatenate([words, grams, pairs + len(self.grams)])

    def names(self) -> list[str]:
        """The name of feature 1, 2 and so on. Letters that only hidden words have are known by their hash alone."""
        listed = Grams.of([word for word in self.terms.words if len(self.grams) and not word.startswith(HIDDEN)])
        places = dict(zip(listed.keys.tolist(), range(len(listed.keys)), strict=True))
        grams = [
            listed.name(places[key]) if key in places else f"[rare letters {key:x}]" for key in self.grams.tolist()
        ]
        return self.terms.word_names() + grams + self.terms.pair_names()

    def polar_words(self, words: list[str], places: Ids) -> tuple[TermFeatures, Vector]:
        """Each word's own feature and character n-grams, and the share of those n-grams that are known."""
        listed = Grams.of(words) if len(self.grams) else None
        keys, ends = (listed.keys, listed.ends) if listed else (self.grams, np.zeros(len(words) + 1, np.int64))
        size = len(words) + len(keys)
        data = np.empty(size, np.float32)
        indices = np.empty(size, np.uint32)
        indptr = np.empty_like(ends)
        squares, familiar = np.empty((2, len(words)))
        grams = self._gram_table.places(keys)
        first_gram = len(self.terms.words)
        kernels.spell_out(
            places, self.scales, self._squares, first_gram, grams, ends, self.gram_scales,
            data, indices, indptr, squares, familiar,
        )  # fmt: skip
        rows = Sparse(data[: indptr[-1]], indices[: indptr[-1]], indptr, self._ids[0])
        return TermFeatures(rows, squares), familiar

    def subjective_words(self, places: Ids) -> TermFeatures:
        """A feature of 1 for each known word."""
        is_known = places >= 0
        indices = places[is_known].astype(np.uint32)
        rows = Sparse(np.ones(len(indices), np.float32), indices, offsets_of(is_known), self._ids[2])
        return TermFeatures(rows, (is_known & self.counted[places]).astype(np.float64))

    @cached_property
    def pairs(self) -> TermFeatures:
        first, count = len(self.terms.words), len(self.terms.pairs)
        rows = Sparse(self.scales[first:], np.arange(count, dtype=np.uint32), np.arange(count + 1), self._ids[1])
        return TermFeatures(rows, self._squares[first:])

    @cached_property
    def _squares(self) -> Vector:
        return np.square(self.scales, dtype=np.float64) * self.counted

    @cached_property
    def _ids(self) -> tuple[Ids, Ids, Ids]:
        """Those of the words with the character n-grams, of the bigrams, and of the words alone."""
        every = np.arange(1, len(self) + 1)
        words = len(self.terms.words)
        return every[: words + len(self.grams)], every[words + len(self.grams) :], every[:words]

    @cached_property
    def _gram_table(self) -> KeyTable:
        return KeyTable(self.grams)
