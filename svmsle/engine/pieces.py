"""Cut the products of matrices into pieces for threads, by the matrices' sizes alone."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import products
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Vector

Spans = list[tuple[int, int]]
# Gives a vector of some length, with anything in it.
Allocate = Callable[[int], Vector]

_MOST_PIECES = 64
_LEAST_ENTRIES = 2 * parallel.GRAIN
# A piece of a sum has a buffer of its own, which only pays if it has this many entries for each column.
_ENTRIES_PER_COLUMN = 12


class Pieces(NamedTuple):
    """The size of a matrix, and the ranges of rows in which it is scored and summed."""

    rows: int
    columns: int
    entries: int
    for_scoring: Spans
    for_summing: Spans

    @classmethod
    def of(cls, rows: int, columns: int, entries: int, indptr: NDArray[np.int64] | None = None) -> "Pieces":
        """Without `indptr`, all rows are equally long."""

        def spans(least_entries: int) -> Spans:
            count = min(_MOST_PIECES, entries // least_entries)
            if count < 2:
                return [(0, rows)]
            return parallel.spans(np.arange(rows + 1) if indptr is None else indptr, count)

        for_summing = spans(max(_LEAST_ENTRIES, _ENTRIES_PER_COLUMN * columns))
        return cls(rows, columns, entries, spans(_LEAST_ENTRIES), for_summing)


class Scratch:
    """Vectors that one product after another can use. New memory would take as long as the products do."""

    def __init__(self) -> None:
        self._free: dict[int, list[Vector]] = {}
        self._taken: list[Vector] = []

    def take(self, length: int) -> Vector:
        free = self._free.get(length)
        self._taken.append(free.pop() if free else np.empty(length))
        return self._taken[-1]

    def release(self) -> None:
        """Take back all the vectors."""
        while self._taken:
            vector = self._taken.pop()
            self._free.setdefault(len(vector), []).append(vector)


class Csr(NamedTuple):
    """`arrays` are the data, indices and indptr that the kernels take."""

    arrays: tuple[NDArray[np.float32], NDArray[np.uint32], NDArray[np.int64]]
    pieces: Pieces


def score_csr(matrices: Sequence[Csr], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
    """Each matrix times its weights."""
    scores = [new(matrix.pieces.rows) for matrix in matrices]
    tasks = []
    for first, second in _pairs(matrices):
        arrays, pieces = matrices[first]
        vectors = weights[first], weights[second], scores[first], scores[second]
        tasks += [partial(products.score_csr, *arrays, first != second, *vectors, *span) for span in pieces.for_scoring]
    run(tasks, [matrix.pieces for matrix in matrices])
    return scores


def sum_csr(matrices: Sequence[Csr], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
    """Each matrix's transpose times its coefficients."""
    totals = [buffers(matrix.pieces, new) for matrix in matrices]
    tasks = []
    for first, second in _pairs(matrices):
        arrays, pieces = matrices[first]
        for piece, (start, stop) in enumerate(pieces.for_summing):
            vectors = coefficients[first], coefficients[second], totals[first][piece], totals[second][piece]
            spare = new((stop - start + 1) // 2).view(np.uint32)
            tasks.append(partial(products.sum_csr, *arrays, first != second, *vectors, spare, start, stop))
    run(tasks, [matrix.pieces for matrix in matrices])
    return [added(pieces) for pieces in totals]


def buffers(pieces: Pieces, new: Allocate) -> list[Vector]:
    """A total for each piece of a sum."""
    return [new(pieces.columns) for _ in pieces.for_summing]


def added(totals: list[Vector]) -> Vector:
    for total in totals[1:]:
        totals[0] += total
    return totals[0]


def run(tasks: list[partial[None]], matrices: Sequence[Pieces]) -> None:
    """Run kernels whose last two arguments are a range of rows."""
    # Matrices often share their arrays, which stay in cache if the same rows are used together.
    tasks.sort(key=lambda task: task.args[-2])
    parallel.run(tasks, sum(matrix.entries for matrix in matrices))


def _pairs(matrices: Sequence[Csr]) -> Iterator[tuple[int, int]]:
    """The places of matrices that are the same, two at a time. One that is left over pairs with itself."""
    waiting: dict[tuple[int, ...], int] = {}
    for place, matrix in enumerate(matrices):
        identity = (*map(id, matrix.arrays), matrix.pieces.columns)
        if identity in waiting:
            yield waiting.pop(identity), place
        else:
            waiting[identity] = place
    for place in waiting.values():
        yield place, place
