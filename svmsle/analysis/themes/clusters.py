"""Cluster sentences into topics, and decide which topics each sentence belongs to."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

from svmsle.runtime.arrays import Embeddings, Ids, Mask


class Grain(NamedTuple):
    """k-means cuts the sentences into at most `pieces`, and those that are as `alike` as this make one topic.

    `wording` is how much shared terms count for that, beside the vectors' cosine. A sentence belongs to the nearest
    topic if its cosine reaches `closeness`.
    """

    pieces: int
    alike: float
    wording: float
    closeness: float


# A first look wants an overview, in which all the dishes are "food".
BROAD = Grain(pieces=50, alike=0.24, wording=0.0, closeness=0.2)
# A reason is something to act on, so a smell must stand apart from dirt.
FINE = Grain(pieces=100, alike=0.4, wording=0.5, closeness=0.3)

# The pieces of several runs are pooled, since those of one depend much on its start.
_RUNS = 6
_ROUNDS = 20
# A term marks a topic that has this share of its uses, and at least this many.
_MARKING_SHARE = 0.5
_FEWEST_MARKING_USES = 5
# A sentence with a topic's mark belongs to it too, if it is this close relative to its nearest topic.
_SECOND_CLOSENESS = 0.6


@dataclass(frozen=True, eq=False)
class Clusters:
    """`centres` has a row for each topic. `marks` has a row for each term and a column for each topic."""

    centres: Embeddings
    marks: Mask
    least_closeness: float

    @classmethod
    def of(cls, vectors: Embeddings, presence: Any, grain: Grain, wanted: int | None) -> Clusters:
        """`presence` has the terms of the same sentences. `wanted` topics are made, if that is given."""
        topics = _joined_by_commonest_term(_consensus(vectors, presence, grain, wanted), presence)
        members = _indicator(topics)
        uses = (members @ presence).toarray().T
        marks = uses >= np.maximum(_MARKING_SHARE * uses.sum(axis=1, keepdims=True), _FEWEST_MARKING_USES)
        return cls(normalize(members @ vectors), marks, grain.closeness)

    def memberships(self, vectors: Embeddings, presence: Any) -> Any:
        """A SciPy array of each sentence's cosine to the topics that it belongs to. It can give two reasons."""
        closeness = vectors @ self.centres.T
        nearest = closeness.max(axis=1, keepdims=True)
        is_marked = presence @ self.marks.astype(np.float32) > 0
        belongs = (closeness == nearest) | (is_marked & (closeness >= _SECOND_CLOSENESS * nearest))
        return sparse.csr_array(closeness * (belongs & (closeness >= self.least_closeness)))


def _consensus(vectors: Embeddings, presence: Any, grain: Grain, wanted: int | None) -> Ids:
    """Each sentence's topic, by a vote of the pieces that the runs put it in."""
    distinct = len(np.unique(vectors.round(4), axis=0))
    # Small pieces are chance, but few sentences can be about nearly as many things.
    pieces = min(max(min(grain.pieces, round(2 * np.sqrt(distinct))), 2 * (wanted or 0)), distinct)
    runs = [KMeans(pieces, n_init=1, max_iter=_ROUNDS, random_state=seed).fit(vectors) for seed in range(_RUNS)]
    members = sparse.vstack([_indicator(run.labels_) for run in runs]).tocsr()

    centres = normalize(members @ vectors)
    profiles = normalize(members @ presence * _rarity(presence))
    likeness = (1 - grain.wording) * centres @ centres.T + grain.wording * (profiles @ profiles.T).toarray()
    tree = linkage(np.maximum(1 - likeness[np.triu_indices(len(likeness), 1)], 0), "average")

    def voted(joined: Ids) -> Ids:
        return (_indicator(joined) @ members).toarray().argmax(axis=0)

    if wanted is None:
        return voted(fcluster(tree, 1 - grain.alike, "distance"))
    return voted(fcluster(tree, wanted, "maxclust"))


def _joined_by_commonest_term(topics: Ids, presence: Any) -> Ids:
    """Topics that would have one name are one topic."""
    uses = (_indicator(topics) @ presence).toarray()
    leading = (uses**2 / np.maximum(uses.sum(axis=0), 1)).argmax(axis=1)
    return leading[np.unique(topics, return_inverse=True)[1]]


def _rarity(presence: Any) -> Any:
    return np.log1p(presence.shape[0] / np.maximum(presence.sum(axis=0), 1))


def _indicator(groups: Ids) -> Any:
    """A SciPy array with a row for each group that occurs, and a 1 in the column of each of its members."""
    rows = np.unique(groups, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
