"""Dense products in a fixed order. Those of BLAS change with its number of threads."""

from functools import partial

import numpy as np

from svmsle.runtime import parallel
from svmsle.runtime.jit import Floats, FloatsOut, Integers, Matrix64, tight_kernel, tight_summing_kernel

# Columns in a piece of work: few enough that the vector's share of them stays in the L2 cache.
_PIECE = 24_000


@tight_summing_kernel
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for column in range(len(first)):
        total += first[column] * second[column]
    return total


@tight_summing_kernel
def _products(matrix: Matrix64, rows: Integers, vector: Floats, start: int, products: FloatsOut) -> None:
    for place in range(len(rows)):
        row = matrix[rows[place]]
        total = 0.0
        for column in range(len(vector)):
            total += row[np.uint64(start + column)] * vector[column]
        products[place] = total


@tight_kernel
def _mix(matrix: Matrix64, rows: Integers, factors: Floats, start: int, mixture: FloatsOut) -> None:
    for column in range(len(mixture)):
        mixture[column] = 0.0
    for place in range(len(rows)):
        row = matrix[rows[place]]
        factor = factors[place]
        for column in range(len(mixture)):
            mixture[column] += factor * row[np.uint64(start + column)]


@tight_kernel
def move(point: FloatsOut, target: Floats, step: float) -> None:
    """Move a point part of the way to a target."""
    for column in range(len(point)):
        point[column] += step * (target[column] - point[column])


def _pieces(columns: int) -> list[slice]:
    """An even number of about equal pieces, so that two threads finish together."""
    count = 1 if columns < _PIECE // 4 else 2 * (columns // (2 * _PIECE) + 1)
    return [slice(columns * piece // count, columns * (piece + 1) // count) for piece in range(count)]


def products(matrix: Matrix64, rows: Integers, start: int, vector: Floats) -> Floats:
    """matrix[rows, start : start + len(vector)] @ vector."""
    pieces = _pieces(len(vector))
    sums = np.empty((len(pieces), len(rows)))
    tasks = [
        partial(_products, matrix, rows, vector[piece], start + piece.start, total)
        for piece, total in zip(pieces, sums, strict=True)
    ]
    parallel.run(tasks, len(rows) * len(vector) // 4)
    return np.add.reduce(sums)


def mix(matrix: Matrix64, rows: Integers, factors: Floats) -> Floats:
    """factors @ matrix[rows]."""
    mixture = np.empty(matrix.shape[1])
    tasks = [partial(_mix, matrix, rows, factors, piece.start, mixture[piece]) for piece in _pieces(len(mixture))]
    parallel.run(tasks, len(rows) * len(mixture) // 4)
    return mixture
