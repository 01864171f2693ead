"""Feature matrices whose columns stand for sorted feature ids.

The commands on feature files use them in place of SciPy's, whose import would slow their start.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import pairwise
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import products
from svmsle.engine.pieces import Allocate, Csr, Pieces, added, buffers, run, score_csr, sum_csr
from svmsle.errors import InputError
from svmsle.runtime.arrays import Ids, Vector

_ALL_ONES = np.zeros(0, np.float32)  # What the kernels take as the data of a pattern.


class Selection:
    """Some rows. An array that several parts share is copied once, so their subsets share it too."""

    def __init__(self, picks: NDArray[np.integer]) -> None:
        self.picks = np.ascontiguousarray(picks, np.int64)
        self._copies: dict[tuple[int, ...], Any] = {}

    def of_array(self, array: NDArray) -> NDArray:
        return self._once(lambda: array[self.picks], array)

    def of_indptr(self, indptr: Ids) -> Ids:
        return self._once(lambda: np.cumulative_sum(np.diff(indptr)[self.picks], include_initial=True), indptr)

    def of_entries(self, entries: NDArray, indptr: Ids) -> NDArray:
        def copy() -> NDArray:
            copied = np.empty(self.of_indptr(indptr)[-1], np.uint32)
            products.copy_rows(entries.view(np.uint32), indptr, self.picks, copied)
            return copied.view(entries.dtype)

        return self._once(copy, entries, indptr)

    def _once(self, copy: Callable[[], NDArray], *sources: NDArray) -> NDArray:
        key = tuple(map(id, sources))
        if key not in self._copies:
            self._copies[key] = copy()
        return self._copies[key]


class Part(ABC):
    """One kind of matrix. A kind multiplies several of its parts at once, since they may share work."""

    @property
    @abstractmethod
    def pieces(self) -> Pieces:
        """The part's size, and how its rows are shared among threads."""

    @abstractmethod
    def select(self, selection: Selection) -> Self: ...

    @abstractmethod
    def to_matrix(self) -> Any:
        """The features as a SciPy CSR array, with a column for each id."""

    @staticmethod
    @abstractmethod
    def score(parts: Sequence[Any], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
        """Each part times its weights."""

    @staticmethod
    @abstractmethod
    def sum_rows(parts: Sequence[Any], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
        """Each part's transpose times its coefficients."""

    def rows(self, picks: Any) -> Self:
        return self.select(Selection(np.arange(self.pieces.rows)[picks]))


@dataclass(frozen=True, eq=False)
class Sparse(Part):
    """A CSR matrix."""

    data: NDArray[np.float32]
    indices: NDArray[np.uint32]
    indptr: Ids
    ids: Ids

    @classmethod
    def of(cls, matrix: Any, ids: Ids) -> Sparse:
        """Wrap a SciPy CSR array that is known to be sound."""
        indices = matrix.indices.view(np.uint32) if matrix.indices.itemsize == 4 else matrix.indices.astype(np.uint32)
        return cls(matrix.data.astype(np.float32, copy=False), indices, matrix.indptr.astype(np.int64), ids)

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(len(self.indptr) - 1, len(self.ids), len(self.data), self.indptr)

    def select(self, selection: Selection) -> Self:
        data, indices = selection.of_entries(self.data, self.indptr), selection.of_entries(self.indices, self.indptr)
        return replace(self, data=data, indices=indices, indptr=selection.of_indptr(self.indptr))

    def to_matrix(self) -> Any:
        return _csr(self.data, self.indices, self.indptr, len(self.ids))

    @staticmethod
    def score(parts: Sequence[Sparse], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
        return score_csr([part._matrix for part in parts], weights, new)

    @staticmethod
    def sum_rows(parts: Sequence[Sparse], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
        return sum_csr([part._matrix for part in parts], coefficients, new)

    @property
    def _matrix(self) -> Csr:
        return Csr((self.data, self.indices, self.indptr), self.pieces)


@dataclass(frozen=True, eq=False)
class Dense(Part):
    """The matrix factor × values, so that parts on different scales can share one C-contiguous array."""

    values: NDArray[np.float32]
    ids: Ids
    factor: float = 1.0

    def __post_init__(self) -> None:
        if self.values.shape[1:] != self.ids.shape:
            raise InputError(f"a matrix of shape {self.values.shape} does not fit {len(self.ids):,} feature ids")

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(len(self.values), len(self.ids), self.values.size)

    def select(self, selection: Selection) -> Self:
        return replace(self, values=selection.of_array(self.values))

    def to_matrix(self) -> Any:
        from scipy import sparse

        return sparse.csr_array(self.values * np.float32(self.factor))

    @staticmethod
    def score(parts: Sequence[Dense], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
        scores = [new(len(part.values)) for part in parts]
        tasks = [
            partial(products.score_dense, part.values, float(part.factor), own_weights, own_scores, *span)
            for part, own_weights, own_scores in zip(parts, weights, scores, strict=True)
            for span in part.pieces.for_scoring
        ]
        run(tasks, [part.pieces for part in parts])
        return scores

    @staticmethod
    def sum_rows(parts: Sequence[Dense], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
        totals = [buffers(part.pieces, new) for part in parts]
        tasks = [
            partial(products.sum_dense, part.values, float(part.factor), own_coefficients, total, *span)
            for part, own_coefficients, own_totals in zip(parts, coefficients, totals, strict=True)
            for span, total in zip(part.pieces.for_summing, own_totals, strict=True)
        ]
        run(tasks, [part.pieces for part in parts])
        return [added(pieces) for pieces in totals]


@dataclass(frozen=True, eq=False)
class Factored(Part):
    """The matrix diag(row_scales) · P · terms, where the CSR pattern P says which terms each row has.

    A term's features are stored once, however many rows have it.
    """

    indices: NDArray[np.uint32]
    indptr: Ids
    row_scales: Vector
    terms: Sparse

    def __post_init__(self) -> None:
        if len(self.row_scales) != len(self.indptr) - 1:
            raise InputError(f"there are {len(self.row_scales):,} scales for {len(self.indptr) - 1:,} rows")

    @property
    def ids(self) -> Ids:
        return self.terms.ids

    @cached_property
    def pieces(self) -> Pieces:
        return Pieces.of(len(self.row_scales), self.terms.pieces.rows, len(self.indices), self.indptr)

    def select(self, selection: Selection) -> Self:
        indices, indptr = selection.of_entries(self.indices, self.indptr), selection.of_indptr(self.indptr)
        return replace(self, indices=indices, indptr=indptr, row_scales=selection.of_array(self.row_scales))

    def scaled_pattern(self) -> Any:
        """diag(row_scales) · P, as a SciPy CSR array."""
        return _csr(np.repeat(self.row_scales, np.diff(self.indptr)), self.indices, self.indptr, self.pieces.columns)

    def to_matrix(self) -> Any:
        matrix = self.scaled_pattern() @ self.terms.to_matrix()
        matrix.sort_indices()
        return matrix.astype(np.float32)

    @staticmethod
    def score(parts: Sequence[Factored], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
        full = [place for place, part in enumerate(parts) if len(part.indices) >= part.pieces.columns // 4]
        term_scores = Sparse.score([parts[place].terms for place in full], [weights[place] for place in full], new)
        sums = dict(zip(full, score_csr([parts[place]._pattern for place in full], term_scores, new), strict=True))
        scores = []
        for place, part in enumerate(parts):
            unscaled = sums[place] if place in sums else part._sum_by_entry(weights[place])
            scores.append(np.multiply(unscaled, part.row_scales, out=unscaled))
        return scores

    @staticmethod
    def sum_rows(parts: Sequence[Factored], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
        scaled = [
            np.multiply(part.row_scales, factors, out=new(len(factors)))
            for part, factors in zip(parts, coefficients, strict=True)
        ]
        for_terms = sum_csr([part._pattern for part in parts], scaled, new)
        return Sparse.sum_rows([part.terms for part in parts], for_terms, new)

    @property
    def _pattern(self) -> Csr:
        return Csr((_ALL_ONES, self.indices, self.indptr), self.pieces)

    def _sum_by_entry(self, weights: Vector) -> Vector:
        """P · terms · weights, without work for the many terms that a few documents lack."""
        terms = self.terms
        entries = np.arange(len(self.indices), dtype=np.uint32)
        scores = np.empty(len(entries))
        sums = np.empty(len(self.row_scales))
        products.score_picked(terms.data, terms.indices, terms.indptr, self.indices, weights, scores)
        products.score_csr(_ALL_ONES, entries, self.indptr, False, scores, scores, sums, sums, 0, len(sums))
        return sums


class Block:
    """Parts side by side. They have the same rows, and their ids ascend from part to part."""

    def __init__(self, *parts: Sparse | Dense | Factored) -> None:
        self.parts = parts
        self.row_count = parts[0].pieces.rows
        if any(part.pieces.rows != self.row_count for part in parts):
            raise InputError("the parts of a block must have the same number of rows")
        listed = [part.ids for part in parts if len(part.ids)]
        if any(left[-1] >= right[0] for left, right in pairwise(listed)):
            raise InputError("the feature ids of a block must ascend from part to part")

    @cached_property
    def ids(self) -> Ids:
        if len(self.parts) == 1:
            return self.parts[0].ids
        return np.concatenate([part.ids for part in self.parts])

    def select(self, selection: Selection) -> Block:
        return Block(*(part.select(selection) for part in self.parts))

    def rows(self, picks: Any) -> Block:
        return self.select(Selection(np.arange(self.row_count)[picks]))

    def to_matrix(self) -> Any:
        """The features as a float32 SciPy CSR array, with a column for each of `ids`."""
        from scipy import sparse

        matrices = [part.to_matrix() for part in self.parts]
        return matrices[0] if len(matrices) == 1 else sparse.hstack(matrices, format="csr")


def score_parts(parts: Sequence[Part], weights: Sequence[Vector], new: Allocate) -> list[Vector]:
    """Each part times its weights."""
    return _kind_by_kind(lambda kind: partial(kind.score, new=new), parts, weights)


def sum_parts(parts: Sequence[Part], coefficients: Sequence[Vector], new: Allocate) -> list[Vector]:
    """Each part's transpose times its coefficients."""
    return _kind_by_kind(lambda kind: partial(kind.sum_rows, new=new), parts, coefficients)


def _kind_by_kind(
    method: Callable[[type[Part]], Callable[..., list[Vector]]], parts: Sequence[Part], vectors: Sequence[Vector]
) -> list[Vector]:
    results: dict[int, Vector] = {}
    for kind in dict.fromkeys(map(type, parts)):
        places = [place for place, part in enumerate(parts) if type(part) is kind]
        found = method(kind)([parts[place] for place in places], [vectors[place] for place in places])
        results.update(zip(places, found, strict=True))
    return [results[place] for place in range(len(parts))]


def _csr(data: NDArray, indices: NDArray[np.uint32], indptr: Ids, columns: int) -> Any:
    from scipy import sparse

    index = np.int32 if max(len(data), columns) < 2**31 else np.int64
    return sparse.csr_array((data, indices.astype(index), indptr.astype(index)), shape=(len(indptr) - 1, columns))
