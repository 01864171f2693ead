"""Cut the products of matrices into pieces for threads, by the matrices' sizes alone."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import parallel

Vector = NDArray[np.float64]
# Takes an input, an output and a range of rows.
Kernel = Callable[[Vector, Vector, int, int], None]

_MOST_PIECES = 64
_LEAST_ENTRIES = 2 * parallel.GRAIN
# A piece of a sum has a buffer of its own, which only pays if it has this many entries for each column.
_ENTRIES_PER_COLUMN = 24


class Pieces:
    """The size of a matrix, and ranges of its rows. Without `indptr`, all rows are equally long."""

    def __init__(self, rows: int, columns: int, entries: int, indptr: NDArray[np.int64] | None = None) -> None:
        self.rows, self.columns, self.entries = rows, columns, entries
        self._indptr = indptr

    @cached_property
    def for_scoring(self) -> list[tuple[int, int]]:
        return self._spans(_LEAST_ENTRIES)

    @cached_property
    def for_summing(self) -> list[tuple[int, int]]:
        return self._spans(max(_LEAST_ENTRIES, _ENTRIES_PER_COLUMN * self.columns))

    def _spans(self, least_entries: int) -> list[tuple[int, int]]:
        count = min(_MOST_PIECES, self.entries // least_entries)
        if count < 2:
            return [(0, self.rows)]
        return parallel.spans(np.arange(self.rows + 1) if self._indptr is None else self._indptr, count)


def score_pieces(kernels: Sequence[Kernel], matrices: Sequence[Pieces], weights: Sequence[Vector]) -> list[Vector]:
    """Each matrix times its weights."""
    scores = [np.empty(matrix.rows) for matrix in matrices]
    tasks = [
        partial(kernel, own_weights, own_scores, *span)
        for kernel, matrix, own_weights, own_scores in zip(kernels, matrices, weights, scores, strict=True)
        for span in matrix.for_scoring
    ]
    _run(tasks, matrices)
    return scores


def sum_pieces(kernels: Sequence[Kernel], matrices: Sequence[Pieces], coefficients: Sequence[Vector]) -> list[Vector]:
    """Each matrix's transpose times its coefficients."""
    buffers = [[np.empty(matrix.columns) for _ in matrix.for_summing] for matrix in matrices]
    tasks = [
        partial(kernel, own_coefficients, buffer, *span)
        for kernel, matrix, own_coefficients, own_buffers in zip(kernels, matrices, coefficients, buffers, strict=True)
        for span, buffer in zip(matrix.for_summing, own_buffers, strict=True)
    ]
    _run(tasks, matrices)
    for own_buffers in buffers:
        for buffer in own_buffers[1:]:
            own_buffers[0] += buffer
    return [own_buffers[0] for own_buffers in buffers]


def _run(tasks: list[partial[None]], matrices: Sequence[Pieces]) -> None:
    # Matrices often share their arrays, which stay in cache if the same rows are used together.
    tasks.sort(key=lambda task: task.args[-2])
    parallel.run(tasks, sum(matrix.entries for matrix in matrices))
