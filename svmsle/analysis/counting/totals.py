"""Sums and means over the rows that share a number."""

import numpy as np
from scipy import sparse

from svmsle.runtime.arrays import Ids, Mask, Vector


def sums_by(numbers: Ids, values: Vector, count: int) -> Vector:
    """A row for each number below `count`, with the sums of the columns of `values`."""
    rows = len(numbers)
    membership = sparse.csc_array((np.ones(rows), numbers, np.arange(rows + 1)), shape=(count, rows))
    return membership @ values


def means_by(numbers: Ids, values: Vector, among: Mask) -> Vector:
    """For every row, the mean of those rows `among` that have its number. It is 0 if there are none."""
    count = int(numbers.max()) + 1
    sizes = np.bincount(numbers[among], minlength=count)
    sums = sums_by(numbers[among], values[among], count)
    return (sums / np.maximum(sizes, 1)[:, None])[numbers]


def ratio(numerator: Vector | Ids, denominator: Vector | Ids) -> Vector:
    """0 where there is nothing to divide by."""
    return numerator / np.where(denominator > 0, denominator, np.inf)
