"""Kernels that multiply some rows of a matrix by a vector, and that do the same with its transpose.

Each works on the rows from `start` to `stop`. One that sums rows overwrites its total.
"""

import numpy as np

from svmsle.engine.jit import (
    Columns,
    ColumnsOut,
    Floats,
    FloatsOut,
    Integers,
    ValueMatrix,
    Values,
    helper,
    kernel,
    summing_kernel,
)

# An unsigned index spares Numba its test for negative ones, which is a third of a tight loop.
unsigned = np.uint64


@helper
def _sparse_dot(data: Values, indices: Columns, first: int, last: int, weights: Floats) -> float:
    entry, stop, one = unsigned(first), unsigned(last), unsigned(1)
    even = odd = 0.0
    while entry + one < stop:
        even += data[entry] * weights[indices[entry]]
        odd += data[entry + one] * weights[indices[entry + one]]
        entry += one + one
    if entry < stop:
        even += data[entry] * weights[indices[entry]]
    return even + odd


@helper
def _rows_in_use(coefficients: Floats, start: int, stop: int) -> Columns:
    """Listing these first, without a branch, lets the processor fetch ahead through them."""
    listed, count = np.empty(stop - start, np.uint32), 0
    for row in range(unsigned(start), unsigned(stop)):
        listed[unsigned(count)] = row
        count += coefficients[row] != 0.0
    return listed[:count]


@helper
def _clear(total: FloatsOut) -> None:
    for column in range(len(total)):
        total[column] = 0.0


@kernel
def score_sparse(
    data: Values, indices: Columns, indptr: Integers, weights: Floats, scores: FloatsOut, start: int, stop: int
) -> None:
    for row in range(unsigned(start), unsigned(stop)):
        scores[row] = _sparse_dot(data, indices, indptr[row], indptr[row + unsigned(1)], weights)


@kernel
def score_picked(
    data: Values, indices: Columns, indptr: Integers, picks: Columns, weights: Floats, scores: FloatsOut
) -> None:
    for place in range(len(picks)):
        row = picks[place]
        scores[place] = _sparse_dot(data, indices, indptr[row], indptr[row + unsigned(1)], weights)


@kernel
def sum_sparse(
    data: Values, indices: Columns, indptr: Integers, coefficients: Floats, total: FloatsOut, start: int, stop: int
) -> None:
    _clear(total)
    for row in _rows_in_use(coefficients, start, stop):
        coefficient = coefficients[row]
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + unsigned(1)])):
            total[indices[entry]] += coefficient * data[entry]


@kernel
def score_pattern(
    indices: Columns, indptr: Integers, scales: Floats, weights: Floats, scores: FloatsOut, start: int, stop: int
) -> None:
    one = unsigned(1)
    for row in range(unsigned(start), unsigned(stop)):
        entry, last = unsigned(indptr[row]), unsigned(indptr[row + one])
        even = odd = 0.0
        while entry + one < last:
            even += weights[indices[entry]]
            odd += weights[indices[entry + one]]
            entry += one + one
        if entry < last:
            even += weights[indices[entry]]
        scores[row] = scales[row] * (even + odd)


@kernel
def sum_pattern(
    indices: Columns, indptr: Integers, scales: Floats, coefficients: Floats, total: FloatsOut, start: int, stop: int
) -> None:
    _clear(total)
    for row in _rows_in_use(coefficients, start, stop):
        coefficient = coefficients[row] * scales[row]
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + unsigned(1)])):
            total[indices[entry]] += coefficient


@summing_kernel
def score_dense(values: ValueMatrix, factor: float, weights: Floats, scores: FloatsOut, start: int, stop: int) -> None:
    for row in range(unsigned(start), unsigned(stop)):
        total = 0.0
        for column in range(len(weights)):
            total += values[row, column] * weights[column]
        scores[row] = factor * total


@kernel
def sum_dense(
    values: ValueMatrix, factor: float, coefficients: Floats, total: FloatsOut, start: int, stop: int
) -> None:
    _clear(total)
    for row in _rows_in_use(coefficients, start, stop):
        coefficient = factor * coefficients[row]
        for column in range(len(total)):
            total[column] += coefficient * values[row, column]


@kernel
def copy_rows(entries: Columns, indptr: Integers, picks: Integers, copied: ColumnsOut) -> None:
    """Copy the picked rows' entries, which are column indexes or the bits of values."""
    place = unsigned(0)
    for row in picks:
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            copied[place] = entries[entry]
            place += unsigned(1)
