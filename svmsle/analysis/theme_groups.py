"""Group one side's sentences by what they are about.

Terms that are used in similar sentences make a group, and a sentence joins each group that it is close to and
has a term of. So one that gives two reasons counts for both, and a bare verdict, which has no term, for none.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.stats import rankdata
from sklearn.cluster import AgglomerativeClustering
from sklearn.metrics.pairwise import cosine_distances
from sklearn.preprocessing import normalize

from svmsle.analysis.keywords import Keywords
from svmsle.engine.corpus import merge_rows
from svmsle.runtime.arrays import Embeddings, Ids, Vector

_MOST_TERMS = 300
_MOST_GROUPS = 30
_RAREST_SHARE = 0.002
# A lift is the log of how much more often a term is used for a side than elsewhere. Above this, it is one-sided.
_ONE_SIDED = 1.2
_MOSTLY = 0.7  # So is a term with this share of its uses for the side.
# A term in this share of the documents that is not one-sided names their subject, such as "hotel".
_SUBJECT_SHARE = 0.3
# A one-sided term that is all that this share of its sentences say is a verdict.
_ALONE_SHARE = 0.04
_LEAST_WEIGHT = 0.15  # A term that leads no group still says what a sentence is about.
# The cosine distances within which terms are grouped. An encoder's vectors are all closer than words are.
_WORD_DISTANCE = 0.7
_VECTOR_DISTANCE = 0.5
# A group is part of a larger one that has this share of its sentences. Those without its commonest term count half.
_CONTAINED_SHARE = 0.55
# A sentence joins a second group if it is this close to it, relative to its first.
_SECOND_CLOSENESS = 0.6


class Group(NamedTuple):
    """Typical and strong sentences come first, and so do common terms."""

    sentences: Ids
    terms: Ids


def groups_of(terms: Keywords, sentences: Ids, scores: Vector, vectors: Embeddings | None) -> list[Group]:
    """`scores` say how strongly each of those sentences speaks for the side, and `vectors` are an encoder's."""
    presence = terms.presence[sentences]
    weights = _weights(terms, sentences)
    counts = presence.sum(axis=0)
    keys = np.flatnonzero((counts >= max(2, _RAREST_SHARE * len(sentences))) & (weights > 0))
    keys = keys[np.argsort(-(counts * weights)[keys], kind="stable")][:_MOST_TERMS]
    if not len(keys):
        return []
    if vectors is None:
        rarity = np.log1p(len(sentences) / np.maximum(counts, 1))
        weighted = presence.multiply(rarity * np.sqrt(weights + _LEAST_WEIGHT)).tocsr()
        points = normalize(weighted)
        distance = _WORD_DISTANCE
    else:
        points = normalize(vectors - vectors.mean(axis=0, dtype=np.float64))
        distance = _VECTOR_DISTANCE
    uses = presence[:, keys]
    partition = _folded(_clustered(uses.T @ points, distance), uses)

    members = uses @ partition > 0
    closeness = (points @ normalize(points.T @ members, axis=0)) * members
    members &= closeness >= _SECOND_CLOSENESS * closeness.max(axis=1, keepdims=True)
    strengths = 1 + rankdata(scores) / len(scores)
    groups = []
    for number in np.flatnonzero(members.any(axis=0)):
        rows = np.flatnonzero(members[:, number])
        rows = rows[np.argsort(-closeness[rows, number] * strengths[rows], kind="stable")]
        found = uses[rows].sum(axis=0) * partition[:, number]
        order = np.argsort(-found, kind="stable")[: np.count_nonzero(found)]
        groups.append(Group(sentences[rows], keys[order]))
    return groups


def _weights(terms: Keywords, sentences: Ids) -> Vector:
    """Each term's lift, less its standard error, or 0 if it cannot be a reason."""
    presence = terms.presence[sentences]
    counts = presence.sum(axis=0)
    totals = terms.presence.sum(axis=0)
    inside = counts + 0.5
    outside = totals - counts + 0.5
    lifts = np.log(inside / outside * (outside.sum() / inside.sum())) - np.sqrt(1 / inside + 1 / outside)
    # In a few documents, or in a file of complaints, there is too little else to compare with.
    is_mostly_here = counts >= _MOSTLY * totals
    lifts[is_mostly_here] = np.maximum(lifts[is_mostly_here], _ONE_SIDED)
    is_one_sided = lifts >= _ONE_SIDED
    documents = (merge_rows(terms.presence, terms.texts.offsets) > 0).sum(axis=0)
    lifts[~is_one_sided & (documents > max(_SUBJECT_SHARE * len(terms.texts), 30))] = 0
    if terms.has_verdicts:
        alone = presence[presence.sum(axis=1) == 1].sum(axis=0)
        lifts[is_one_sided & (alone >= np.maximum(2, _ALONE_SHARE * counts))] = 0
    return np.clip(lifts, 0, _ONE_SIDED)


def _clustered(contexts: Any, distance: float) -> Vector:
    """A row for each term and a column for each group, with a 1 where it belongs."""
    if contexts.shape[0] == 1:
        return np.ones((1, 1))
    clustering = AgglomerativeClustering(None, metric="precomputed", linkage="average", distance_threshold=distance)
    labels = clustering.fit_predict(cosine_distances(contexts))
    return np.eye(labels.max() + 1)[labels]


def _folded(partition: Vector, uses: Any) -> Vector:
    """The largest groups, each with those that are only one way of putting it."""
    uses, counts = uses.tocsc(), uses.sum(axis=0)
    members = [np.unique(uses[:, np.flatnonzero(column)].indices) for column in partition.T]
    has_leading_term, has_any_term = np.zeros((2, uses.shape[0], _MOST_GROUPS), np.bool_)
    kept: list[Vector] = []
    for number in np.argsort([-len(rows) for rows in members], kind="stable"):
        rows = members[number]
        shares = (has_leading_term[rows].mean(axis=0) + has_any_term[rows].mean(axis=0)) / 2
        if shares.max() >= _CONTAINED_SHARE:
            kept[shares.argmax()] += partition[:, number]
        elif len(kept) < _MOST_GROUPS:
            leading = (counts * partition[:, number]).argmax()
            has_leading_term[uses[:, [leading]].indices, len(kept)] = True
            has_any_term[rows, len(kept)] = True
            kept.append(partition[:, number].copy())
    return np.column_stack(kept)
