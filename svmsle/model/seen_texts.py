"""The record of which texts a model learnt labels from, since a score on those is too high."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from svmsle.data.documents import Documents, fingerprints_of
from svmsle.data.examples import Examples
from svmsle.runtime.arrays import Ids, Mask


@dataclass(frozen=True, eq=False)
class SeenTexts:
    """Half of each one's fingerprint, sorted. That tells a text that is offered, and gives none back."""

    keys: NDArray[np.uint32] = field(default_factory=lambda: np.zeros(0, np.uint32))

    def plus(self, examples: Examples) -> SeenTexts:
        if examples.fingerprints is None:
            return self
        return SeenTexts(np.union1d(self.keys, examples.fingerprints[examples.is_labelled].astype(np.uint32)))

    def among(self, documents: Documents, fingerprints: Ids | None = None) -> Mask:
        """`fingerprints` are those of the documents, if the caller has them."""
        if len(self.keys) and fingerprints is None:
            fingerprints = fingerprints_of(documents)
        if not len(self.keys) or fingerprints is None:
            return np.zeros(len(documents), np.bool_)
        wanted = fingerprints.astype(np.uint32)
        return self.keys.take(self.keys.searchsorted(wanted), mode="clip") == wanted
