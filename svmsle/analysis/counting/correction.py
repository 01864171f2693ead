"""Prediction-powered inference: a random sample's labels correct the predictions for all rows.

Each row gets a corrected value. Their mean is the estimate of PPI++ (Angelopoulos, Duchi and Zrnic, 2023), and
their spread gives its variance, so groups, units and differences need no formulas of their own.
"""

from typing import NamedTuple

import numpy as np

from svmsle.analysis.counting.totals import means_by, ratio, sums_by
from svmsle.runtime.arrays import Ids, Mask, Vector

# A small stratum cannot tell how good the model is, so the whole sample's slope counts as this many more of its rows.
_POOLED_ROWS = 30
# Predictions that spread less than this differ only by rounding.
_LEAST_SPREAD = 1e-12


class Outcomes(NamedTuple):
    """What is averaged, from 0 to 1, with a row for each document. `observed` counts only where there is a label.

    The columns of `exclusive` classes share one slope, so that their shares add up to 1.
    Unless it `has_slope`, a sample is used alone.
    """

    observed: Vector
    predicted: Vector
    exclusive: bool = False
    has_slope: bool = True

    def pick(self, rows: Ids) -> "Outcomes":
        return self._replace(observed=self.observed[rows], predicted=self.predicted[rows])


class Sample(NamedTuple):
    """The rows that a model has seen stand apart. The sample is drawn from the others, and speaks only for them.

    Seen rows with the same number in `texts` are copies.
    """

    is_sampled: Mask
    is_labelled: Mask
    is_seen: Mask
    texts: Ids


class Corrected(NamedTuple):
    """`weights` say how many rows each label speaks for."""

    values: Vector
    weights: Vector


def corrected(outcomes: Outcomes, sample: Sample, strata: Ids) -> Corrected:
    """Each stratum is corrected by its own part of the sample. One that has none keeps its predictions."""
    is_sampled = sample.is_sampled
    is_unseen = ~sample.is_seen
    count = int(strata.max()) + 1
    sizes = np.bincount(strata[is_unseen], minlength=count)
    sampled = np.bincount(strata[is_sampled], minlength=count)

    observed_means = means_by(strata, outcomes.observed, is_sampled)
    predicted = outcomes.predicted - means_by(strata, outcomes.predicted, is_sampled)
    observed = (outcomes.observed - observed_means)[is_sampled]
    slopes = _slopes(observed, predicted[is_sampled], strata[is_sampled], count, outcomes.exclusive)
    # PPI++'s weight is the slope times the share of rows with no label, and lies between 0 and 1.
    slopes = slopes.clip(0, (sizes / np.maximum(sizes - sampled, 1))[:, None] * outcomes.has_slope)
    expected = np.where(sampled[strata, None] > 0, observed_means + slopes[strata] * predicted, outcomes.predicted)
    weights = is_sampled * ratio(sizes, sampled)[strata]

    if sample.is_seen.any():
        expected[sample.is_seen], weights[sample.is_seen] = _of_seen(outcomes, sample)
    return Corrected(expected + weights[:, None] * (outcomes.observed - expected), weights)


def _slopes(observed: Vector, predicted: Vector, strata: Ids, count: int, is_shared: bool) -> Vector:
    """Of the labels on the predictions, both centred. It is the slope that leaves the least variance."""

    def pooled(products: Vector) -> Vector:
        sums = sums_by(strata, products.sum(axis=1, keepdims=True) if is_shared else products, count)
        return sums + sums.sum(axis=0) * _POOLED_ROWS / max(len(strata), 1)

    spreads = pooled(predicted**2)
    return ratio(pooled(observed * predicted), spreads * (spreads > _LEAST_SPREAD))


def _of_seen(outcomes: Outcomes, sample: Sample) -> tuple[Vector, Vector]:
    """A seen text counts by the labels of its copies or, with none, by what the model remembers of it."""
    texts = np.unique(sample.texts[sample.is_seen], return_inverse=True)[1]
    is_labelled = sample.is_labelled[sample.is_seen]
    copies = np.bincount(texts)[texts]
    labelled_copies = np.bincount(texts, is_labelled)[texts]
    of_copies = means_by(texts, outcomes.observed[sample.is_seen], is_labelled)
    expected = np.where(labelled_copies[:, None] > 0, of_copies, outcomes.predicted[sample.is_seen])
    return expected, is_labelled * ratio(copies, labelled_copies)
