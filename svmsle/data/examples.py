"""Documents to learn from, with whatever else is known of them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.data.classes import Classes, Targets, has_label
from svmsle.data.documents import Documents, TextDocuments
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Extractions
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import gather

SIGNS = Classes((-1, 1))
# With more than this share of the documents tied together, the folds would be too uneven to use.
_LARGEST_CHAIN = 0.7


@dataclass(frozen=True, eq=False)
class Examples:
    documents: Documents
    classes: Classes
    targets: Targets
    # Equal for copies of one text. Features have none.
    fingerprints: Ids | None
    # Documents that share a number in either of these stay on one side of every split.
    copies: Ids
    groups: Ids | None = None
    weights: Vector | None = None
    # The numbers themselves, where the classes are steps of a score.
    exact_scores: Vector | None = None
    # A first guess from a latent file.
    given: Extractions | None = None
    # The rest have an entry for each sentence. Rationales for codes have a column for each.
    lexicon_polarity: Vector | None = None
    rationales: Mask | None = None
    segment_starts: Mask | None = None
    boilerplate: Mask | None = None

    @classmethod
    def of(cls, documents: Documents, classes: Classes, targets: Targets, **known: Any) -> Examples:
        if not isinstance(documents, TextDocuments):
            return cls(documents, classes, targets, None, np.arange(len(targets)), **known)
        from svmsle.text.copies import fingerprints, near_copies  # Feature files need no text library.

        exact = fingerprints(documents.texts)
        return cls(documents, classes, targets, exact, near_copies(documents.texts, exact), **known)

    @classmethod
    def of_signs(cls, corpus: Corpus) -> Examples:
        """A feature file's documents, whose label 0 is none."""
        return cls.of(corpus, SIGNS, np.array([0, -1, 1])[corpus.labels + 1])

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, picks: NDArray[np.integer]) -> Examples:
        sentences, _ = gather(self.documents.offsets, picks)

        def picked(values: Any, where: NDArray[np.integer]) -> Any:
            return None if values is None else values[where]

        return Examples(
            documents=self.documents[picks],
            classes=self.classes,
            targets=self.targets[picks],
            fingerprints=picked(self.fingerprints, picks),
            copies=self.copies[picks],
            groups=picked(self.groups, picks),
            weights=picked(self.weights, picks),
            exact_scores=picked(self.exact_scores, picks),
            given=self.given and Extractions(self.given.chosen[sentences], self.given.counts[picks]),
            lexicon_polarity=picked(self.lexicon_polarity, sentences),
            rationales=picked(self.rationales, sentences),
            segment_starts=picked(self.segment_starts, sentences),
            boilerplate=picked(self.boilerplate, sentences),
        )

    @property
    def is_labelled(self) -> Mask:
        return has_label(self.targets)

    def where(self, keeps: Mask) -> Examples:
        return self if keeps.all() else self[np.flatnonzero(keeps)]

    def labelled(self) -> Examples:
        return self.where(self.is_labelled)

    def relative_weights(self) -> Vector:
        """The weights at a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()

    def class_weights(self) -> Vector:
        """How much the documents of each class weigh together."""
        return self.classes.counts(self.targets, self.relative_weights())

    def shares(self) -> Vector:
        """Of the labelled documents, by weight."""
        return self.class_weights() / self.relative_weights()[self.is_labelled].sum()

    def strata(self) -> Targets:
        return self.classes.strata(self.targets)

    def is_first_copy(self) -> Mask:
        """Whether no earlier document has the same words."""
        if self.fingerprints is None:
            return np.ones(len(self), np.bool_)
        return np.isin(np.arange(len(self)), np.unique(self.fingerprints, return_index=True)[1])

    def with_repeats_as_one(self) -> Examples:
        """Weighted so that all the copies of a text count as one document."""
        _, originals, repeats = np.unique(self.copies, return_inverse=True, return_counts=True)
        return replace(self, weights=self.relative_weights() / repeats[originals])

    def units(self) -> Ids:
        """Number the sets of documents that copies or groups tie together, in order of appearance."""
        return units_of(self.copies, self.groups)


def units_of(copies: Ids, groups: Ids | None = None) -> Ids:
    """A few stock answers can chain nearly all groups into one. Then those answers leave their groups."""
    units = np.unique(copies, return_inverse=True)[1]
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
        chained = _chained(units, groups)
        if np.bincount(chained).max() > max(_LARGEST_CHAIN * len(units), np.bincount(groups).max()):
            groups_of_copies = np.bincount(np.unique(np.column_stack([units, groups]), axis=0)[:, 0])
            is_shared = groups_of_copies[units] > 1
            chained = np.where(is_shared, len(units) + units, groups)
        units = chained
    _, firsts, inverse = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def _chained(copies: Ids, groups: Ids) -> Ids:
    from scipy import sparse

    count = len(copies)
    links = sparse.coo_array((np.ones(count), (copies, count + groups)), shape=(2 * count, 2 * count))
    return sparse.csgraph.connected_components(links, directed=False)[1][copies]


def contradicted(fingerprints: Ids, targets: Targets) -> Mask:
    """The documents that have an exact copy with another label."""
    known = has_label(targets)
    pairs = np.unique(np.column_stack([fingerprints[known], targets[known]]), axis=0)
    repeated = pairs[1:, 0][pairs[1:, 0] == pairs[:-1, 0]]
    return known & np.isin(fingerprints, repeated)
