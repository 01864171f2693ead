"""From corrected values to each group's mean and its 95% interval, and to differences between groups.

A normal interval fails for small groups and rare classes. So a variance is turned into the number of independent
labels that would be as precise, and the interval is that of a share among so many (Korn and Graubard, 1998).
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, ndtri, stdtrit

from svmsle.analysis.confidence import CONFIDENCE
from svmsle.analysis.counting.correction import Corrected
from svmsle.analysis.counting.totals import ratio, sums_by
from svmsle.runtime.arrays import Ids, Vector

_TAIL = (1 - CONFIDENCE) / 2
# A small sample may show none of the model's mistakes. This much squared error stands for those that it missed.
_UNSEEN_ERRORS = 0.5


class Bounds(NamedTuple):
    value: Vector
    low: Vector
    high: Vector


@dataclass(frozen=True, eq=False)
class GroupMeans:
    """`bounds` and `variances` have a row for each group.

    For each group, `units` lists those that it has rows of, and `influences` what each adds to its mean.
    """

    bounds: Bounds
    variances: Vector
    units: list[Ids]
    influences: list[Vector]

    @classmethod
    def of(cls, corrected: Corrected, groups: Ids, units: Ids, exclusive: bool = False) -> GroupMeans:
        """Rows of one unit may depend on one another, even across groups. `exclusive` shares add up to 1."""
        sizes = np.bincount(groups)
        count = len(sizes)
        means = sums_by(groups, corrected.values, count) / sizes[:, None]

        # A cell is a unit's rows within one group.
        stride = int(units.max()) + 1
        cell_keys, cells = np.unique(groups * stride + units, return_inverse=True)
        cell_groups, cell_units = np.divmod(cell_keys, stride)
        influences = sums_by(cells, (corrected.values - means[groups]) / sizes[groups, None], len(cell_keys))
        variances = sums_by(cell_groups, influences**2, count)

        labels = _effective_count(corrected.weights, groups)
        independent_labels = _effective_count(np.bincount(cells, corrected.weights), cell_groups)
        # A correction can overshoot a rare class's 0.
        means = ratio(means.clip(0), means.clip(0).sum(axis=1, keepdims=True)) if exclusive else means.clip(0, 1)
        worth = _worth_in_labels(means, variances, labels, independent_labels)
        starts = np.searchsorted(cell_groups, np.arange(1, count))
        return cls(
            bounds=Bounds(means, *_jeffreys(means, worth)),
            variances=variances + _UNSEEN_ERRORS / (labels * independent_labels),
            units=np.split(cell_units, starts),
            influences=np.split(influences, starts),
        )

    def difference(self, group: int, against: int) -> Bounds:
        """Built from the two intervals (Newcombe, 1998), with the correlation that shared units bring."""
        _, in_group, in_against = np.intersect1d(
            self.units[group], self.units[against], assume_unique=True, return_indices=True
        )
        covariance = (self.influences[group][in_group] * self.influences[against][in_against]).sum(axis=0)
        correlation = covariance / np.sqrt(self.variances[group] * self.variances[against])

        def combined(first: Vector, second: Vector) -> Vector:
            return np.sqrt(first**2 + second**2 - 2 * correlation * first * second)

        value, low, high = self.bounds
        below = value - low
        above = high - value
        difference = value[group] - value[against]
        return Bounds(
            value=difference,
            low=np.maximum(difference - combined(below[group], above[against]), -1),
            high=np.minimum(difference + combined(above[group], below[against]), 1),
        )


def labels_needed(margin: float) -> int:
    """How many random labels give any share to within this margin, with no help from a model."""
    return int(np.ceil((ndtri(1 - _TAIL) / (2 * margin)) ** 2))


def _effective_count(weights: Vector | Ids, groups: Ids) -> Vector:
    """Kish's: how many equal weights would be as good, for each group. It is a column, and at least 1."""
    return np.maximum(ratio(np.bincount(groups, weights) ** 2, np.bincount(groups, weights**2)), 1)[:, None]


def _worth_in_labels(means: Vector, variances: Vector, labels: Vector, independent_labels: Vector) -> Vector:
    """With few cases to go by, it nears `independent_labels`: no gain from the model, and one label for a unit."""
    plain_errors = labels * means * (1 - means)
    errors = labels**2 * variances
    worth = labels * (plain_errors + _UNSEEN_ERRORS) / (errors + _UNSEEN_ERRORS * labels / independent_labels)

    # Whatever it is worth beyond that rests on an estimated variance, which few units leave uncertain.
    freedom = np.maximum(independent_labels - 1, 1e-2)
    discount = (ndtri(1 - _TAIL) / stdtrit(freedom, 1 - _TAIL)) ** 2 * freedom / independent_labels
    return np.maximum(worth * discount, np.minimum(worth, independent_labels))


def _jeffreys(shares: Vector, trials: Vector) -> tuple[Vector, Vector]:
    """Near 0 and 1 it is widened as Brown, Cai and DasGupta (2001) advise."""

    def upper(share: Vector) -> Vector:
        hits = share * trials
        misses = trials - hits
        if_no_hits = 1 - _TAIL ** (1 / trials)
        return np.where(misses <= 1, 1, np.maximum(betaincinv(hits + 0.5, misses + 0.5, 1 - _TAIL), if_no_hits))

    return 1 - upper(1 - shares), upper(shares)
