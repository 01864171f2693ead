"""Consecutive ranges, such as the sentences of each document, given by their offsets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svmsle.runtime.arrays import Offsets, Vector


def offsets_of(counts: ArrayLike) -> Offsets:
    """Where each of several consecutive ranges starts, and where the last one ends."""
    counts = np.asarray(counts)
    offsets = np.zeros(len(counts) + 1, np.int64)
    np.add.accumulate(counts, dtype=np.int64, out=offsets[1:])
    return offsets


def gather(offsets: Offsets, picks: NDArray[np.integer]) -> tuple[NDArray[np.int64], Offsets]:
    """The members of the picked ranges, and the offsets of those ranges among them."""
    starts = offsets[picks]
    counts = offsets[1:][picks] - starts
    packed = offsets_of(counts)
    return np.repeat(starts - packed[:-1], counts) + np.arange(packed[-1]), packed


def sum_ranges(values: NDArray[Any], offsets: Offsets) -> NDArray[np.int64]:
    """Add up flags or integers over each range."""
    return np.diff(offsets_of(values)[offsets])


def places(offsets: Offsets) -> NDArray[np.int64]:
    """Each member's index within its own range."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


def maximum_of_ranges(rows: Vector, offsets: Offsets) -> Vector:
    """For each column. An empty range gets minus infinity."""
    maxima = np.full((len(offsets) - 1, *rows.shape[1:]), -np.inf)
    filled = np.flatnonzero(offsets[1:] > offsets[:-1])
    maxima[filled] = np.maximum.reduceat(rows, offsets[filled])
    return maxima


def sample_of(count: int, most: int) -> NDArray[np.int64]:
    """A fixed random sample of so many places, in order, or all of them. A stride could keep step with the data."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).choice(count, most, replace=False))
