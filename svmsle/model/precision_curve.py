"""How often held-out documents were right, among those that the model was at least so sure of."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.runtime.arrays import Mask, Vector

_DIGITS = 3


class PrecisionCurve(NamedTuple):
    """Both ascend. Labelling all documents from one level of sureness up gave the precision beside it."""

    levels: Vector
    precisions: Vector

    @classmethod
    def fit(cls, sureness: Vector, is_right: Mask, weights: Vector) -> PrecisionCurve:
        """One wrong document is added, so that a few right ones do not promise too much."""
        levels, places = np.unique(sureness, return_inverse=True)
        weights = weights / weights.mean()
        right, total = (np.cumsum(np.bincount(places, each)[::-1])[::-1] for each in (weights * is_right, weights))
        precisions = np.floor(right / (total + 1) * 10**_DIGITS) / 10**_DIGITS
        precisions, firsts = np.unique(np.maximum.accumulate(precisions), return_index=True)
        return cls(levels[firsts], precisions)

    def at(self, sureness: Vector) -> Vector:
        """The highest precision that can be asked for with each document still labelled.

        One that is less sure than any held-out document is like none of them, and gets 0.
        """
        return np.append(0.0, self.precisions)[self.levels.searchsorted(sureness, side="right")]
