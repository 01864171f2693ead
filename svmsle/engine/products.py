"""Kernels that multiply some rows of a matrix by a vector, and that do the same with its transpose.

Each works on the rows from `start` to `stop`. A CSR matrix without `data` is a pattern of ones.

Most of the time on a short row goes to finding its end. So with `twice`, a CSR kernel serves a second
vector on the same walk, which changes no bit of either result.
"""

from typing import Any

import numpy as np

from svmsle.runtime.jit import (
    Floats,
    Floats32,
    FloatsOut,
    Indices,
    IndicesOut,
    Integers,
    Matrix32,
    helper,
    tight_kernel,
    tight_summing_kernel,
)

# An unsigned index spares Numba its test for negative ones, which is a third of a tight loop.
unsigned = np.uint64


@helper
def _dots(
    data: Floats32,
    indices: Indices,
    indptr: Integers,
    row: Any,
    weights: Floats,
    second: Floats,
    ones: bool,
    twice: bool,
) -> tuple[float, float]:
    """Even and odd entries have sums of their own, so that one addition need not wait for the last."""
    one = unsigned(1)
    entry, stop = unsigned(indptr[row]), unsigned(indptr[row + one])
    even = odd = second_even = second_odd = 0.0
    while entry < stop:
        value, column = 1.0 if ones else data[entry], indices[entry]
        even += value * weights[column]
        if twice:
            second_even += value * second[column]
        if entry + one == stop:
            break
        value, column = 1.0 if ones else data[entry + one], indices[entry + one]
        odd += value * weights[column]
        if twice:
            second_odd += value * second[column]
        entry += one + one
    return even + odd, second_even + second_odd


@helper
def _clear(total: FloatsOut) -> None:
    for column in range(len(total)):
        total[column] = 0.0


@tight_kernel
def score_csr(
    data: Floats32,
    indices: Indices,
    indptr: Integers,
    twice: bool,
    weights: Floats,
    second_weights: Floats,
    scores: FloatsOut,
    second_scores: FloatsOut,
    start: int,
    stop: int,
) -> None:
    ones = len(data) == 0
    for row in range(unsigned(start), unsigned(stop)):
        scores[row], second_score = _dots(data, indices, indptr, row, weights, second_weights, ones, twice)
        if twice:
            second_scores[row] = second_score


@tight_kernel
def score_picked(
    data: Floats32, indices: Indices, indptr: Integers, picks: Indices, weights: Floats, scores: FloatsOut
) -> None:
    for place in range(len(picks)):
        scores[place] = _dots(data, indices, indptr, unsigned(picks[place]), weights, weights, False, False)[0]


@tight_kernel
def sum_csr(
    data: Floats32,
    indices: Indices,
    indptr: Integers,
    twice: bool,
    coefficients: Floats,
    second_coefficients: Floats,
    total: FloatsOut,
    second_total: FloatsOut,
    listed: IndicesOut,
    start: int,
    stop: int,
) -> None:
    """Sum each row times its coefficient. `listed` is spare room for the rows' numbers."""
    _clear(total)
    if twice:
        _clear(second_total)
    # Listing the rows in use first, without a branch, lets the processor fetch ahead through them.
    count = 0
    for row in range(unsigned(start), unsigned(stop)):
        listed[unsigned(count)] = row
        count += (coefficients[row] != 0.0) | (second_coefficients[row] != 0.0)
    ones = len(data) == 0
    for place in range(count):
        used = listed[place]
        coefficient, second_coefficient = coefficients[used], second_coefficients[used]
        for entry in range(unsigned(indptr[used]), unsigned(indptr[used + unsigned(1)])):
            value, column = 1.0 if ones else data[entry], indices[entry]
            total[column] += coefficient * value
            if twice:
                second_total[column] += second_coefficient * value


@tight_summing_kernel
def score_dense(values: Matrix32, factor: float, weights: Floats, scores: FloatsOut, start: int, stop: int) -> None:
    for row in range(unsigned(start), unsigned(stop)):
        total = 0.0
        for column in range(len(weights)):
            total += values[row, column] * weights[column]
        scores[row] = factor * total


@tight_kernel
def sum_dense(values: Matrix32, factor: float, coefficients: Floats, total: FloatsOut, start: int, stop: int) -> None:
    _clear(total)
    for row in range(unsigned(start), unsigned(stop)):
        coefficient = factor * coefficients[row]
        if coefficient != 0.0:
            for column in range(len(total)):
                total[column] += coefficient * values[row, column]


@tight_kernel
def copy_rows(entries: Indices, indptr: Integers, picks: Integers, copied: IndicesOut) -> None:
    """Copy the picked rows' entries, which are column indexes or the bits of values."""
    place = unsigned(0)
    for row in picks:
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            copied[place] = entries[entry]
            place += unsigned(1)
