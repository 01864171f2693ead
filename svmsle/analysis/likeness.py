"""A short vector for each document, so that documents on one subject lie close together."""

from typing import Any

import numpy as np

from svmsle.analysis.baseline import tf_idf
from svmsle.data.documents import Documents, TextDocuments
from svmsle.runtime.arrays import Embeddings, Offsets

_AXES = 100


def document_vectors(documents: Documents) -> Embeddings:
    """Of unit length: from the encoder's vectors if there are any, and else from the main axes of the features."""
    if not isinstance(documents, TextDocuments):
        vectors = _main_axes(documents.document.to_matrix())
    elif documents.vectors is None:
        vectors = _main_axes(tf_idf(documents.texts, documents.texts[np.arange(1)])[0])
    else:
        vectors = mean_directions(documents.vectors, documents.offsets)
    return unit_length(vectors - vectors.mean(axis=0))


def unit_length(vectors: Any) -> Embeddings:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return (vectors / np.maximum(lengths, 1e-9)).astype(np.float32)


def mean_directions(sentences: Embeddings, offsets: Offsets) -> Embeddings:
    """The mean of each document's sentences, at unit length."""
    sums = np.zeros((len(offsets) - 1, sentences.shape[1]), np.float32)
    filled = np.flatnonzero(np.diff(offsets))
    sums[filled] = np.add.reduceat(sentences, offsets[filled])
    return unit_length(sums)


def _main_axes(features: Any) -> Embeddings:
    """Latent semantic analysis. A feature that one document has makes no two alike."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    rows = sparse.csr_array(features, dtype=np.float32)
    columns, uses = np.unique(rows.indices, return_counts=True)
    if not np.any(uses > 1):
        return np.zeros((rows.shape[0], 1), np.float32)
    shared = rows[:, columns[uses > 1]]
    left, strengths, _ = randomized_svd(shared, min(_AXES, *shared.shape), n_iter=2, random_state=0)
    return unit_length(left * strengths)
