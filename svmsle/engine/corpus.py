"""Documents as feature matrices."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svmsle.errors import InputError

Offsets = NDArray[np.int64]
Labels = NDArray[np.int8]

LARGEST_ID = 2**32 - 1


def offsets_of(counts: ArrayLike) -> Offsets:
    """Where each of several consecutive ranges starts, and where the last one ends."""
    return np.cumulative_sum(np.asarray(counts), dtype=np.int64, include_initial=True)


def gather(offsets: Offsets, picks: NDArray[np.integer]) -> tuple[NDArray[np.int64], Offsets]:
    """The members of the picked ranges, and the offsets of those ranges among them."""
    starts = offsets[picks]
    counts = offsets[1:][picks] - starts
    packed = offsets_of(counts)
    return np.repeat(starts - packed[:-1], counts) + np.arange(packed[-1]), packed


def sum_ranges(values: NDArray[Any], offsets: Offsets) -> NDArray[np.int64]:
    """Add up flags or integers over each range."""
    return np.diff(offsets_of(values)[offsets])


def places(offsets: Offsets) -> NDArray[np.int64]:
    """Each member's index within its own range."""
    return np.arange(offsets[-1]) - np.repeat(offsets[:-1], np.diff(offsets))


class Block(NamedTuple):
    """A CSR matrix whose columns stand for the sorted feature `ids`.

    The commands on feature files use it in place of SciPy's, whose import would slow their start.
    """

    data: NDArray[np.float32]
    indices: NDArray[np.uint32]
    indptr: Offsets
    ids: NDArray[np.int64]

    @classmethod
    def from_matrix(cls, matrix: Any, name: str = "features") -> Block:
        """Check and copy a SciPy or NumPy matrix. Column j becomes feature id j + 1."""
        from scipy import sparse

        try:
            with np.errstate(over="ignore"):
                checked = sparse.csr_array(matrix, copy=True).astype(np.float32, copy=False)
            checked.check_format()
            _, columns = checked.shape
        except (TypeError, ValueError) as error:
            raise InputError(f"{name} must be a two-dimensional matrix of numbers ({error})") from error
        if columns > LARGEST_ID:
            raise InputError(f"{name} has {columns:,} columns, and the limit is {LARGEST_ID:,}")
        checked.sum_duplicates()
        if not np.isfinite(checked.data).all():
            raise InputError(f"{name} holds NaN, infinity or a value too large for float32")
        if columns > checked.nnz:  # Hashed features: follow the columns in use, not the width.
            used, indices = np.unique(checked.indices, return_inverse=True)
        else:
            used, indices = np.arange(columns), checked.indices
        return cls(checked.data, indices.astype(np.uint32), checked.indptr.astype(np.int64), used.astype(np.int64) + 1)

    @classmethod
    def of(cls, matrix: Any, ids: NDArray[np.int64]) -> Block:
        """Wrap a float32 SciPy CSR array that is known to be sound."""
        indices = matrix.indices.view(np.uint32) if matrix.indices.itemsize == 4 else matrix.indices.astype(np.uint32)
        return cls(matrix.data, indices, matrix.indptr.astype(np.int64), ids)

    def to_matrix(self) -> Any:
        """The same numbers as a SciPy array, with a column for each of `ids`."""
        from scipy import sparse

        index = np.int32 if max(len(self.data), len(self.ids)) < 2**31 else np.int64
        parts = self.data, self.indices.astype(index), self.indptr.astype(index)
        return sparse.csr_array(parts, shape=(len(self.indptr) - 1, len(self.ids)))

    def rows(self, picks: NDArray[np.integer]) -> Block:
        return Block.of(self.to_matrix()[picks], self.ids)


@dataclass(frozen=True, eq=False, repr=False)
class Corpus:
    """Documents, each a range of sentences, with three blocks of features.

    Build one with `Corpus.from_matrices`. `labels` are 1, -1, or 0 for unlabelled.
    """

    polarity: Block
    subjectivity: Block
    document: Block
    offsets: Offsets
    labels: Labels

    def __post_init__(self) -> None:
        if not all(isinstance(block, Block) for block in (self.polarity, self.subjectivity, self.document)):
            raise TypeError("build a Corpus from matrices with Corpus.from_matrices")
        # The kernels check no bounds.
        for name, rows in ("polarity", self.offsets[-1]), ("subjectivity", self.offsets[-1]), ("document", len(self)):
            if (found := len(getattr(self, name).indptr) - 1) != rows:
                unit = "documents" if name == "document" else "sentences"
                raise InputError(f"{name} has {found:,} rows, but there are {rows:,} {unit}")
        if self.labels.shape != (len(self),):
            raise InputError(f"there are {self.labels.size:,} labels for {len(self):,} documents")

    @classmethod
    def from_matrices(
        cls, polarity: Any, sentence_counts: ArrayLike, *, subjectivity: Any = None, document: Any = None
    ) -> Corpus:
        """Build a corpus from SciPy or NumPy matrices.

        `polarity` has a row for each sentence, document after document, and `sentence_counts` says
        how many rows each document has. `subjectivity` has the same rows, and defaults to `polarity`.
        `document` has a row for each document, and defaults to the sum of its sentences' polarity
        rows, scaled to unit length. In mode 3, its columns must mean what those of `polarity` do.
        """
        counts = np.asarray(sentence_counts)
        if counts.ndim != 1 or counts.dtype.kind not in "iuf" or not np.all((counts >= 0) & (counts % 1 == 0)):
            raise InputError("sentence_counts must be a list with a whole number for each document")
        offsets = offsets_of(counts)
        sentences = Block.from_matrix(polarity, "polarity")
        if (rows := len(sentences.indptr) - 1) != offsets[-1]:
            raise InputError(f"polarity has {rows:,} rows, but sentence_counts adds up to {offsets[-1]:,}")
        return cls(
            sentences,
            sentences if subjectivity is None else Block.from_matrix(subjectivity, "subjectivity"),
            Block.of(unit_rows(merge_rows(sentences.to_matrix(), offsets)), sentences.ids)
            if document is None
            else Block.from_matrix(document, "document"),
            offsets,
            np.zeros(len(counts), np.int8),
        )

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def shape(self) -> tuple[int]:
        """Makes scikit-learn index a corpus as it does an array."""
        return (len(self),)

    def __getitem__(self, key: Any) -> Corpus:
        """The documents that an array, mask, slice or integer picks."""
        picks = np.atleast_1d(np.arange(len(self))[key])
        rows, offsets = gather(self.offsets, picks)
        polarity = self.polarity.rows(rows)
        subjectivity = polarity if self.subjectivity is self.polarity else self.subjectivity.rows(rows)
        return Corpus(polarity, subjectivity, self.document.rows(picks), offsets, self.labels[picks])

    def labelled(self, labels: ArrayLike) -> Corpus:
        return replace(self, labels=np.ascontiguousarray(labels, np.int8))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents and {self.offsets[-1]:,} sentences>"


def merge_rows(matrix: Any, offsets: Offsets) -> Any:
    """Add up each range of rows of a SciPy CSR array, and any repeats within a row."""
    parts = matrix.data, matrix.indices, matrix.indptr[offsets]
    # Changing the layout sorts the entries in linear time.
    by_column = type(matrix)(parts, shape=(len(offsets) - 1, matrix.shape[1])).tocsc()
    by_column.sum_duplicates()
    return by_column.tocsr()


def unit_rows(matrix: Any) -> Any:
    """Scale the rows of a SciPy CSR array to unit length, in place."""
    squares = type(matrix)((np.square(matrix.data, dtype=np.float64), matrix.indices, matrix.indptr), matrix.shape)
    lengths = np.sqrt(squares @ np.ones(matrix.shape[1]))
    matrix.data /= np.repeat(np.where(lengths > 0, lengths, 1).astype(np.float32), np.diff(matrix.indptr))
    return matrix
