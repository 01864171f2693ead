"""Blocks times a matrix of weights with a column for each label, and the transpose, in single precision."""

from collections.abc import Sequence

import numpy as np

from svmsle.engine import column_kernels as kernels
from svmsle.engine.blocks import Block, Dense, Factored, Sparse
from svmsle.runtime.arrays import Ids, Matrix

_NONE = np.zeros(0, np.float32)  # What the kernels take for data, or scales, that are all ones.


class ColumnProducts:
    """The weights have a row for each of `ids`, and score every block. Other features count for nothing.

    Blocks that are made of the same terms score those once.
    """

    def __init__(self, blocks: Sequence[Block], ids: Ids) -> None:
        self._blocks = blocks
        self._ids = ids
        # By the identity of the matrix that meets the weights: that matrix, and the parts that are made of it.
        groups: dict[int, tuple[Sparse | Dense, list[tuple[int, Factored | None]]]] = {}
        for number, block in enumerate(blocks):
            for part in block.parts:
                pattern = _with_used_terms(part) if isinstance(part, Factored) else None
                matrix = pattern.terms if pattern else part
                groups.setdefault(id(matrix), (matrix, []))[1].append((number, pattern))  # type: ignore[arg-type]
        self._groups = [(matrix, _places(matrix.ids, ids), users) for matrix, users in groups.values()]

    def scores(self, weights: Matrix) -> list[Matrix]:
        """Each block times the weights."""
        totals = [_zeros(block.row_count, weights) for block in self._blocks]
        for matrix, places, users in self._groups:
            rows = weights[places] if isinstance(places, slice) else weights[places] * (places >= 0)[:, None]
            products = _zeros(matrix.pieces.rows, weights)
            _multiply(matrix, False, rows, products)
            for number, pattern in users:
                if pattern:
                    _multiply(pattern, False, products, totals[number])
                else:
                    totals[number] += products
        return totals

    def sums(self, coefficients: Sequence[Matrix]) -> Matrix:
        """The transpose of `scores`, for blocks whose features are all among the ids."""
        total = _zeros(len(self._ids), coefficients[0])
        for matrix, places, users in self._groups:
            for_rows = _zeros(matrix.pieces.rows, total)
            for number, pattern in users:
                if pattern:
                    _multiply(pattern, True, coefficients[number], for_rows)
                else:
                    for_rows += coefficients[number]
            rows = total[places]
            _multiply(matrix, True, for_rows, rows)
            if not isinstance(places, slice):
                total[places] = rows
        return total


def _zeros(rows: int, like: Matrix) -> Matrix:
    return np.zeros((rows, like.shape[1]), np.float32)


def _places(wanted: Ids, ids: Ids) -> slice | Ids:
    """Where some sorted ids are among others, with -1 for any that is not."""
    first = int(ids.searchsorted(wanted[0])) if len(wanted) else 0
    if np.array_equal(ids[first : first + len(wanted)], wanted):
        return slice(first, first + len(wanted))
    places = ids.searchsorted(wanted)
    return np.where(ids.take(places, mode="clip") == wanted, places, -1)


def _with_used_terms(part: Factored) -> Factored:
    """A few documents lack most of a model's terms."""
    if len(part.indices) >= part.terms.pieces.rows // 4:
        return part
    used, indices = np.unique(part.indices, return_inverse=True)
    return Factored(indices.astype(np.uint32), part.indptr, part.row_scales, part.terms.rows(used))


def _multiply(part: Sparse | Dense | Factored, is_transposed: bool, columns: Matrix, total: Matrix) -> None:
    """Add the part, or only the pattern of a factored one, times the columns."""
    arguments = is_transposed, columns.ravel(), total.reshape(-1), total.shape[1]
    if isinstance(part, Dense):
        kernels.add_dense(part.values, float(part.factor), *arguments)
    elif isinstance(part, Sparse):
        kernels.add_csr(part.data, part.indices, part.indptr, np.zeros(0), *arguments)
    else:
        kernels.add_csr(_NONE, part.indices, part.indptr, part.row_scales, *arguments)
