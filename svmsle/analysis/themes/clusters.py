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

    A sentence belongs to the nearest topic if its cosine reaches `closeness`.
    """

    pieces: int
    alike: float
    closeness: float


# A first look wants an overview, in which all the dishes are "food".
BROAD = Grain(pieces=50, alike=0.21, closeness=0.2)
# A reason is something to act on, so a smell must stand apart from dirt.
FINE = Grain(pieces=100, alike=0.4, closeness=0.3)

# The pieces of several runs are pooled, since those of one depend much on its start.
_RUNS = 6
_ROUNDS = 20
# A term joins two topics if these shares of the smaller and of the larger have it.
_PERVASIVE_COVERAGE = 0.75
_TYPICAL_COVERAGE = 1 / 3
# The larger and the topics that the term pervades must have this share of its uses, or "room" would join all.
_JOINT_SHARE = 0.75
# A term marks a topic that has this share of its uses, and at least this many.
_MARKING_SHARE = 0.5
_FEWEST_MARKING_USES = 5
# A sentence with a topic's mark belongs to it too, if it is this close relative to its nearest topic.
_SECOND_CLOSENESS = 0.6
# "Dirty and noisy" has two topics, and "Easy setup" has one.
_SHORTEST_WITH_TWO = 3


@dataclass(frozen=True, eq=False)
class Clusters:
    """`centres` has a row for each topic. `marks` has a row for each term and a column for each topic."""

    centres: Embeddings
    marks: Mask
    least_closeness: float

    @classmethod
    def of(cls, vectors: Embeddings, presence: Any, grain: Grain, wanted: int | None) -> Clusters:
        """`presence` has the terms of the same sentences. `wanted` topics are made, if that is given."""
        topics = _joined_by_terms(_consensus(vectors, presence, grain, wanted), presence)
        members = _indicator(topics)
        uses = (members @ presence).toarray().T
        marks = uses >= np.maximum(_MARKING_SHARE * uses.sum(axis=1, keepdims=True), _FEWEST_MARKING_USES)
        return cls(normalize(members @ vectors), marks, grain.closeness)

    def memberships(self, vectors: Embeddings, presence: Any, lengths: Ids) -> Any:
        """A SciPy array of each sentence's cosine to the topics that it belongs to. `lengths` are in words."""
        closeness = vectors @ self.centres.T
        nearest = closeness.max(axis=1, keepdims=True)
        is_marked = (presence @ self.marks.astype(np.float32) > 0) & (lengths >= _SHORTEST_WITH_TWO)[:, None]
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
    # Shared terms count as much as vectors do, which alone would take a clear sound and a loud noise for one topic.
    likeness = (centres @ centres.T + (profiles @ profiles.T).toarray()) / 2
    tree = linkage(np.maximum(1 - likeness[np.triu_indices(len(likeness), 1)], 0), "average")

    def voted(joined: Ids) -> Ids:
        return (_indicator(joined) @ members).toarray().argmax(axis=0)

    if wanted is None:
        return voted(fcluster(tree, 1 - grain.alike, "distance"))
    return voted(fcluster(tree, wanted, "maxclust"))


def _joined_by_terms(topics: Ids, presence: Any) -> Ids:
    """A topic whose sentences nearly all have a term is one way of putting a larger topic that the term is typical of.

    So "at half the price" joins "good value for the price", though their other words and their vectors differ.
    """
    members = _indicator(topics)
    sizes = members.sum(axis=1)
    uses = (members @ presence).toarray()
    coverage = uses / sizes[:, None]
    term_shares = uses / np.maximum(uses.sum(axis=0), 1)
    leading = (coverage * term_shares).argmax(axis=1)
    is_pervasive = coverage >= _PERVASIVE_COVERAGE
    pervaded_shares = (term_shares * is_pervasive).sum(axis=0)
    joined = np.arange(len(sizes))
    largest_first = np.argsort(-sizes, kind="stable").tolist()
    for rank, topic in enumerate(largest_first):
        pervasive = np.flatnonzero(is_pervasive[topic])
        for larger in largest_first[:rank]:
            is_typical = coverage[larger, pervasive] >= _TYPICAL_COVERAGE
            more_shares = term_shares[larger, pervasive] * ~is_pervasive[larger, pervasive]
            is_theirs = pervaded_shares[pervasive] + more_shares >= _JOINT_SHARE
            # Topics with one leading term would have one name.
            if leading[topic] == leading[larger] or np.any(is_typical & is_theirs):
                joined[topic] = joined[larger]
                break
    return joined[np.unique(topics, return_inverse=True)[1]]


def _rarity(presence: Any) -> Any:
    return np.log1p(presence.shape[0] / np.maximum(presence.sum(axis=0), 1))


def _indicator(groups: Ids) -> Any:
    """A SciPy array with a row for each group that occurs, and a 1 in the column of each of its members."""
    rows = np.unique(groups, return_inverse=True)[1]
    return sparse.csr_array((np.ones(len(rows), np.float32), (rows, np.arange(len(rows)))))
