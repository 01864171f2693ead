"""Kernels on matrices with a column for each label. Those are flattened, with rows of `width` entries.

Each column's sums keep one order, whatever the other columns and rows are.
"""

from typing import Any

import numpy as np

from svmsle.runtime.jit import Floats, Floats32, Floats32Out, Indices, Integers, Matrix32, helper, tight_kernel

unsigned = np.uint64


@helper
def _add_row(factor: Any, source: Floats32, row: Any, total: Floats32Out, into: Any, width: int) -> None:
    read = unsigned(row * width)
    written = unsigned(into * width)
    for column in range(unsigned(width)):
        total[written + column] += factor * source[read + column]


@tight_kernel
def add_csr(
    data: Floats32,
    indices: Indices,
    indptr: Integers,
    row_scales: Floats,
    is_transposed: bool,
    columns: Floats32,
    total: Floats32Out,
    width: int,
) -> None:
    """Add a CSR matrix, or its transpose, times the columns. Empty `data` or `row_scales` are all ones."""
    for row in range(len(indptr) - 1):
        scale = np.float32(row_scales[row] if len(row_scales) else 1.0)
        for entry in range(unsigned(indptr[row]), unsigned(indptr[row + 1])):
            value = scale * data[entry] if len(data) else scale
            if is_transposed:
                _add_row(value, columns, row, total, np.int64(indices[entry]), width)
            else:
                _add_row(value, columns, np.int64(indices[entry]), total, row, width)


@tight_kernel
def add_dense(
    values: Matrix32, factor: float, is_transposed: bool, columns: Floats32, total: Floats32Out, width: int
) -> None:
    for row in range(len(values)):
        for feature in range(values.shape[1]):
            value = np.float32(factor) * values[row, feature]
            if is_transposed:
                _add_row(value, columns, row, total, feature, width)
            else:
                _add_row(value, columns, feature, total, row, width)


@tight_kernel
def add_multiples(factors: Floats32, source: Floats32, total: Floats32Out) -> None:
    """Add each column of the source times its factor."""
    width = unsigned(len(factors))
    for row in range(unsigned(len(source) // len(factors))):
        for column in range(width):
            total[row * width + column] += factors[column] * source[row * width + column]


@tight_kernel
def add_dots(first: Floats32, second: Floats32, dots: Floats32Out) -> None:
    """Add the dot product of each pair of columns."""
    width = unsigned(len(dots))
    for row in range(unsigned(len(first) // len(dots))):
        for column in range(width):
            dots[column] += first[row * width + column] * second[row * width + column]
