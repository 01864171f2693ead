"""Dense products in a fixed order. Those of BLAS change with its number of threads."""

from functools import partial

import numpy as np

from svmsle import parallel
from svmsle.jit import Floats, FloatsOut, Integers, Matrix, kernel, summing_kernel

# Columns in a piece of work: few enough that the vector's share of them stays in the L2 cache.
_PIECE = 16_384


@summing_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for column in range(len(first)):
        total += first[column] * second[column]
    return total


@summing_kernel
def _products(matrix: Matrix, rows: Integers, vector: Floats, start: int, products: FloatsOut) -> None:
    for place in range(len(rows)):
        row, total = matrix[rows[place]], 0.0
        for column in range(len(vector)):
            total += row[np.uint64(start + column)] * vector[column]
        products[place] = total


@kernel
def _mix(matrix: Matrix, rows: Integers, factors: Floats, start: int, mixture: FloatsOut) -> None:
    for column in range(len(mixture)):
        mixture[column] = 0.0
    for place in range(len(rows)):
        row, factor = matrix[rows[place]], factors[place]
        for column in range(len(mixture)):
            mixture[column] += factor * row[np.uint64(start + column)]


def products(matrix: Matrix, rows: Integers, vector: Floats) -> Floats:
    """matrix[rows] @ vector."""
    starts = range(0, len(vector), _PIECE)
    pieces = np.empty((len(starts), len(rows)))
    tasks = [
        partial(_products, matrix, rows, vector[start : start + _PIECE], start, piece)
        for start, piece in zip(starts, pieces, strict=True)
    ]
    parallel.run(tasks, len(rows) * len(vector) // 4)
    return np.add.reduce(pieces)


def mix(matrix: Matrix, rows: Integers, factors: Floats) -> Floats:
    """factors @ matrix[rows]."""
    mixture = np.empty(matrix.shape[1])
    tasks = [
        partial(_mix, matrix, rows, factors, start, mixture[start : start + _PIECE])
        for start in range(0, len(mixture), _PIECE)
    ]
    parallel.run(tasks, len(rows) * len(mixture) // 4)
    return mixture
