"""Lay the features of some texts out as the engine's three blocks."""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmsle.engine.blocks import Block, Dense, Factored, score_parts
from svmsle.engine.corpus import Corpus
from svmsle.engine.space import Weights
from svmsle.features import kernels
from svmsle.features.featuriser import Familiarity
from svmsle.features.styles import Style
from svmsle.features.terms import Pattern
from svmsle.features.valence import valences_of
from svmsle.features.vocabulary import Found, TermFeatures, Vocabulary
from svmsle.runtime.arrays import Embeddings, Ids, Vector
from svmsle.text.tokens import Texts, are_words

# An unseen word is evidence if this share of its character n-grams is known, as for a typo or another form.
_FAMILIAR_SHARE = 0.6


class ExtraIds(NamedTuple):
    """The ids that follow the vocabulary's. The lexicon has one in each block, and only documents have the constant."""

    lexicon: Ids
    constant: Ids
    vectors: Ids

    @classmethod
    def after(cls, vocabulary: Vocabulary, style: Style, axes: int) -> ExtraIds:
        cuts = np.cumsum([bool(style.valence or style.intensity), bool(style.constant), axes])
        return cls(*np.split(len(vocabulary) + 1 + np.arange(cuts[-1]), cuts[:-1]))


class TextBlocks:
    """The features of some texts. `vectors` are an encoder's, projected."""

    def __init__(
        self,
        texts: Texts,
        found: Found,
        vectors: Embeddings | None,
        vocabulary: Vocabulary,
        ids: ExtraIds,
        style: Style,
    ) -> None:
        self._texts = texts
        self._found = found
        self._vectors = vectors
        self._vocabulary = vocabulary
        self._ids = ids
        self._style = style
        self._words, self._familiar = vocabulary.polar_words(texts.words, found.places)
        self._valences = valences_of(texts) if len(ids.lexicon) else None

    def corpus(self) -> Corpus:
        unlabelled = np.zeros(len(self._texts), np.int8)
        return Corpus(self._polarity, self._subjectivity(), self._document(), self._texts.offsets, unlabelled)

    def familiarity(self) -> Familiarity:
        """Punctuation alone is no evidence. To an encoder, any word is."""
        texts = self._texts
        is_known = self._found.places >= 0
        is_familiar = is_known | (self._familiar >= _FAMILIAR_SHARE) | (self._vectors is not None)
        if self._valences and self._style.valence:
            is_familiar |= self._valences.words != 0
        counts = np.empty((3, len(texts)), np.int64)
        kinds = are_words(texts.words) * (1 + is_familiar.astype(np.int64))
        kernels.count_kinds(texts.tokens, texts.spans[texts.offsets], kinds, counts.ravel())
        _, unknown, familiar = counts.sum(axis=1).tolist()
        return Familiarity(counts[2] > 0, unknown + familiar, unknown)

    def token_scores(self, weights: Weights) -> Vector:
        """A term's score is shared by its occurrences in a sentence, and a bigram's by its two words."""
        texts = self._texts
        vocabulary = self._vocabulary
        rows = [self._words.rows, vocabulary.pairs.rows]
        of_words, of_pairs = score_parts(rows, [weights.at(part.ids) for part in rows], np.empty)
        scores = Pattern(texts.tokens, texts.spans, len(texts.words)).shares(of_words)
        halves = vocabulary.terms.pairs_in(texts, self._found.places).shares(of_pairs / 2)
        scores += halves
        scores[:-1] += halves[1:]
        if self._style.valence:
            valences_of(texts, valences := np.empty(len(scores)))
            scores += valences * self._style.valence * weights.at(self._ids.lexicon)
        return scores * np.repeat(self._polarity.parts[0].row_scales, np.diff(texts.spans))  # type: ignore[union-attr]

    @cached_property
    def _polarity(self) -> Block:
        style = self._style
        found = self._found
        terms = [(found.words, self._words), (found.pairs, self._vocabulary.pairs)]
        parts, scales = _normed(terms, style.polarity, style.softness)
        if self._valences and style.valence:
            parts.append(_column(self._valences.signed * scales, self._ids.lexicon, style.valence))
        if self._vectors is not None:
            parts.append(Dense(self._vectors, self._ids.vectors, style.polarity * style.polar_vectors))
        return Block(*parts)

    def _subjectivity(self) -> Block:
        style = self._style
        found = self._found
        parts, scales = _normed([(found.words, self._vocabulary.subjective_words(found.places))], style.subjectivity)
        if self._valences and style.intensity:
            parts.append(_column(self._valences.sizes * scales, self._ids.lexicon, style.intensity))
        if self._vectors is not None:
            parts.append(Dense(self._vectors, self._ids.vectors, style.subjectivity * style.subjective_vectors))
        return Block(*parts)

    def document_valences(self) -> Vector:
        assert self._valences is not None
        sums = _sum_ranges(self._valences.signed[:, None].astype(np.float32), self._texts.offsets)[:, 0]
        return sums * self._document_terms[1]

    @cached_property
    def _document_terms(self) -> tuple[list[Factored | Dense], Vector]:
        style = self._style
        offsets = self._texts.offsets
        words = self._found.words.merged(offsets)
        pairs = self._found.pairs.merged(offsets)
        if not style.repeats:
            words = words.distinct()
            pairs = pairs.distinct()
        terms = [(words, self._words), (pairs, self._vocabulary.pairs)]
        return _normed(terms, 1.0, style.softness, style.repeats)

    def _document(self) -> Block:
        style = self._style
        offsets = self._texts.offsets
        parts = list(self._document_terms[0])
        if self._valences and style.valence:
            parts.append(_column(self.document_valences(), self._ids.lexicon, style.valence))
        if style.constant:
            parts.append(_column(np.ones(len(self._texts)), self._ids.constant, style.constant))
        if self._vectors is not None:
            sums = _sum_ranges(self._vectors, offsets)
            sums /= np.sqrt(np.maximum(np.diff(offsets), 1))[:, None]
            parts.append(Dense(sums, self._ids.vectors, style.polar_vectors))
        return Block(*parts)


def _normed(
    terms: list[tuple[Pattern, TermFeatures]], length: float, softness: float = 0.0, repeats: bool = False
) -> tuple[list[Factored | Dense], Vector]:
    """Parts whose rows have about this length together, as if no two terms shared a feature. Also their scales."""
    terms = [(pattern, features) for pattern, features in terms if len(features.rows.ids)]
    squares = np.full(len(terms[0][0].indptr) - 1, softness)
    for pattern, features in terms:
        pattern.add_squares(features.squares, squares, repeats)
    squares[squares == 0] = 1.0
    scales = length / np.sqrt(squares)
    return [Factored(pattern.entries, pattern.indptr, scales, features.rows) for pattern, features in terms], scales


def _column(values: Vector, ids: Ids, factor: float) -> Dense:
    return Dense(values.astype(np.float32)[:, None], ids, factor)


def _sum_ranges(rows: Embeddings, offsets: Ids) -> Embeddings:
    sums = np.zeros((len(offsets) - 1, rows.shape[1]), np.float32)
    kernels.sum_ranges(rows, offsets, sums.ravel())
    return sums
