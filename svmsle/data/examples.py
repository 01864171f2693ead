"""Documents to learn from, with whatever else is known of them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.data.labels import Classes, Targets
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Extractions
from svmsle.features.featuriser import Documents
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import gather

SIGNS = Classes((-1, 1))


@dataclass(frozen=True, eq=False)
class Examples:
    """`documents` come from a featuriser's `read`, and `targets` number their classes, with -1 for no label.

    Documents with one number in `groups` stay on one side of every split. `given` is a first guess. The rest have
    an entry for each sentence: its polarity by a lexicon, whether a reader marked it, whether it starts a
    segment of its document, and whether the default first guess should pass it over as boilerplate.
    """

    documents: Documents
    targets: Targets
    weights: Vector | None = None
    groups: Ids | None = None
    given: Extractions | None = None
    lexicon: Vector | None = None
    rationales: Mask | None = None
    starts: Mask | None = None
    boilerplate: Mask | None = None

    @classmethod
    def of(cls, corpus: Corpus) -> Examples:
        """A feature file's documents, whose classes are `SIGNS`."""
        return cls(corpus, np.array([0, -1, 1])[corpus.labels + 1])

    def __len__(self) -> int:
        return len(self.targets)

    def __getitem__(self, picks: NDArray[np.integer]) -> Examples:
        rows, _ = gather(self.documents.offsets, picks)

        def picked(values: Any, where: NDArray[np.integer]) -> Any:
            return None if values is None else values[where]

        return Examples(
            self.documents[picks],
            self.targets[picks],
            weights=picked(self.weights, picks),
            groups=picked(self.groups, picks),
            given=None if self.given is None else Extractions(self.given.chosen[rows], self.given.counts[picks]),
            lexicon=picked(self.lexicon, rows),
            rationales=picked(self.rationales, rows),
            starts=picked(self.starts, rows),
            boilerplate=picked(self.boilerplate, rows),
        )

    def where(self, keeps: Mask) -> Examples:
        return self if keeps.all() else self[np.flatnonzero(keeps)]

    def labelled(self) -> Examples:
        return self.where(self.targets >= 0)

    def relative_weights(self) -> Vector:
        """The weights at a mean of 1."""
        return np.ones(len(self)) if self.weights is None else self.weights / self.weights.mean()
