"""Give sentences unit vectors that are close where their topic is the same, whatever their tone."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from svmsle.features.encoders import Encoder
from svmsle.runtime.arrays import Embeddings, Ids
from svmsle.runtime.executors import OnProgress

# The mean of their differences is the direction of tone, in a multilingual model too.
_OPPOSITES = {
    "It was great.": "It was terrible.",
    "It was good.": "It was bad.",
    "It was excellent.": "It was awful.",
    "It was wonderful.": "It was horrible.",
    "It was the best.": "It was the worst.",
    "It was very pleasing.": "It was very disappointing.",
}
# A mean counts these many more vectors at 0. That of a few sentences is their topic, which must not be taken away.
_PRIOR_VECTORS = 10
# The table of the terms that are used together is dense, and rarer terms have too few uses to place them.
_MOST_TERMS = 3000
# Fewer axes join unrelated terms, and more join none.
_AXES = 60


class WordSpace:
    """With no encoder, terms are close if they are used beside the same terms. A sentence is the sum of its terms."""

    def __init__(self, presence: Any, sample: Ids) -> None:
        self._presence = presence
        uses = presence[sample]
        counts = uses.sum(axis=0)
        # In a small corpus, a term may recur only in the copies of one sentence.
        recurring = np.flatnonzero((counts > 0) & (presence.sum(axis=0) > 1))
        kept = recurring[np.argsort(-counts[recurring], kind="stable")[:_MOST_TERMS]]
        self._of_terms = np.zeros((presence.shape[1], min(_AXES, max(len(kept), 1))), np.float32)
        if len(kept):
            together = (uses[:, kept].T @ uses[:, kept]).toarray()
            totals = together.sum(axis=1)
            # Positive pointwise mutual information. The identity keeps a term that has none with any other.
            association = np.log(np.maximum(together * totals.sum() / np.outer(totals, totals), 1))
            association += np.eye(len(kept), dtype=np.float32)
            left, strengths, _ = randomized_svd(normalize(association), self._of_terms.shape[1], random_state=0)
            places = left * strengths
            self._of_terms[kept] = normalize(places - _centre(places))
        self._centre = _centre(normalize(uses @ self._of_terms))

    def vectors(self, rows: Ids) -> Embeddings:
        return _centred(self._presence[rows] @ self._of_terms, self._centre)


class EncoderSpace:
    """Half of a vector is the encoder's, less its tone. The other half is where the sentence's terms are usually found.

    That half draws "The lid leaks" and "I mopped up after the leaking lid" together.
    """

    def __init__(
        self, presence: Any, sample: Ids, sentences: Sequence[str], encoder: Encoder, on_progress: OnProgress | None
    ) -> None:
        self._presence = presence
        self._sentences = sentences
        self._encoder = encoder
        self._on_progress = on_progress
        praise, blame = np.split(normalize(encoder.encode([*_OPPOSITES, *_OPPOSITES.values()])), 2)
        self._tone = normalize((praise - blame).mean(axis=0, keepdims=True))

        encoded = self._encoded(sample)
        self._centre = _centre(encoded)
        uses = presence[sample]
        counts = uses.sum(axis=0)
        rarity = np.log1p(len(sample) / np.maximum(counts, 1)) * (counts > 1)
        self._of_terms = normalize(uses.T @ _centred(encoded, self._centre)) * rarity[:, None].astype(np.float32)
        self._centre_of_terms = _centre(normalize(uses @ self._of_terms))

    def vectors(self, rows: Ids) -> Embeddings:
        by_terms = _centred(self._presence[rows] @ self._of_terms, self._centre_of_terms)
        return normalize(_centred(self._encoded(rows), self._centre) + by_terms)

    def _encoded(self, rows: Ids) -> Embeddings:
        vectors = normalize(self._encoder.encode([self._sentences[row] for row in rows.tolist()], self._on_progress))
        return normalize(vectors - vectors @ self._tone.T @ self._tone)


def _centre(vectors: Embeddings) -> Embeddings:
    return vectors.sum(axis=0) / (len(vectors) + _PRIOR_VECTORS)


def _centred(vectors: Embeddings, centre: Embeddings) -> Embeddings:
    """A vector of zeros, of which nothing is known, stays so."""
    return normalize(normalize(vectors) - centre * vectors.any(axis=1, keepdims=True))
