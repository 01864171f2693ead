"""Dual coordinate ascent on the sparsemax loss, a document at a time and all classes at once.

A document's row is its scale times the sum of its terms' rows, and then its dense features.
Matrices with a column for each class are flattened.
"""

from typing import Any

import numpy as np

from svmsle.runtime.jit import (
    Floats,
    Floats32,
    Floats32Out,
    FloatsOut,
    Indices,
    Integers,
    IntegersOut,
    Matrix32,
    helper,
    tight_kernel,
)

unsigned = np.uint64


@helper
def _add_scores(value: Any, weights: Floats32Out, feature: Any, scores: Floats32Out) -> None:
    start = unsigned(feature) * unsigned(len(scores))
    for column in range(unsigned(len(scores))):
        scores[column] += value * weights[start + column]


@helper
def _add_steps(
    value: Any, weights: Floats32Out, feature: Any, steps: Floats32Out, moved: IntegersOut, count: int
) -> None:
    """Few of many classes move, and then only those are visited."""
    start = unsigned(feature) * unsigned(len(steps))
    if 8 * count > len(steps):
        for column in range(unsigned(len(steps))):
            weights[start + column] += value * steps[column]
    else:
        for at in range(unsigned(count)):
            weights[start + unsigned(moved[at])] += value * steps[unsigned(moved[at])]


@helper
def _simplex_cut(values: Floats32Out) -> float:
    """The level that the values exceed by 1 in all (Michelot, 1986)."""
    cut = -np.inf
    for value in values:
        cut = max(cut, value - 1.0)
    while True:
        total = -1.0
        count = 0
        for value in values:
            if value > cut:
                total += value
                count += 1
        if not total / count > cut:
            return cut
        cut = total / count


@tight_kernel
def add_squared_lengths(
    entries: Indices,
    indptr: Integers,
    scales: Floats32,
    term_values: Floats32,
    term_features: Indices,
    term_indptr: Integers,
    zeros: Floats32Out,
    squares: FloatsOut,
) -> None:
    """Terms share features, so a row is summed before it is squared. `zeros` has an entry for each feature."""
    for row in range(len(squares)):
        for entry in range(indptr[row], indptr[row + 1]):
            for at in range(term_indptr[entries[entry]], term_indptr[entries[entry] + 1]):
                zeros[term_features[at]] += scales[entry] * term_values[at]
        for entry in range(indptr[row], indptr[row + 1]):
            for at in range(term_indptr[entries[entry]], term_indptr[entries[entry] + 1]):
                squares[row] += zeros[term_features[at]] ** 2
                zeros[term_features[at]] = 0


@tight_kernel
def ascend(
    order: Integers,
    entries: Indices,
    indptr: Integers,
    scales: Floats32,
    term_values: Floats32,
    term_features: Indices,
    term_indptr: Integers,
    dense: Matrix32,
    squares: Floats,
    costs: Floats,
    biases: Floats32,
    weights: Floats32Out,
    shares: Floats32Out,
    scores: Floats32Out,
    steps: Floats32Out,
    moved: IntegersOut,
) -> float:
    """Visit the rows in `order`, and return what the dual gained. `scores`, `steps` and `moved` are scratch.

    `shares` are the dual variables: how each document is shared among the classes. It adds to the weights its cost
    times its row times (its target less its shares).
    """
    classes = len(biases)
    first_dense = len(weights) // classes - dense.shape[1]
    gain = 0.0
    for row in order:
        for column in range(classes):
            scores[column] = biases[column]
        for entry in range(indptr[row], indptr[row + 1]):
            for at in range(term_indptr[entries[entry]], term_indptr[entries[entry] + 1]):
                _add_scores(scales[entry] * term_values[at], weights, term_features[at], scores)
        for feature in range(dense.shape[1]):
            _add_scores(dense[row, feature], weights, first_dense + feature, scores)

        stiffness = costs[row] * squares[row]
        for column in range(classes):
            steps[column] = (scores[column] + stiffness * shares[row * classes + column]) / (1 + stiffness)
        cut = _simplex_cut(steps)
        count = 0
        for column in range(classes):
            before = shares[row * classes + column]
            change = np.float32(max(steps[column] - cut, 0.0)) - before
            steps[column] = -costs[row] * change
            if change:
                shares[row * classes + column] += change
                gain += costs[row] * change * (scores[column] - before - (1 + stiffness) * change / 2)
                moved[count] = column
                count += 1
        if not count:
            continue

        for entry in range(indptr[row], indptr[row + 1]):
            for at in range(term_indptr[entries[entry]], term_indptr[entries[entry] + 1]):
                _add_steps(scales[entry] * term_values[at], weights, term_features[at], steps, moved, count)
        for feature in range(dense.shape[1]):
            _add_steps(dense[row, feature], weights, first_dense + feature, steps, moved, count)
    return gain
