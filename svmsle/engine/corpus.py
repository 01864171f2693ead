"""Documents as feature matrices."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from svmsle.engine.blocks import Block, Dense, Selection, Sparse
from svmsle.errors import InputError
from svmsle.runtime.arrays import Offsets
from svmsle.runtime.ranges import gather, offsets_of

Labels = NDArray[np.int8]

LARGEST_ID = 2**32 - 1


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
            if (found := getattr(self, name).row_count) != rows:
                unit = "documents" if name == "document" else "sentences"
                raise InputError(f"{name} has {found:,} rows, but there are {rows:,} {unit}")
        if self.labels.shape != (len(self),):
            raise InputError(f"there are {self.labels.size:,} labels for {len(self):,} documents")

    @classmethod
    def from_matrices(
        cls, polarity: Any, sentence_counts: ArrayLike, *, subjectivity: Any = None, document: Any = None
    ) -> Corpus:
        """Build a corpus from SciPy or NumPy matrices.

        Parameters
        ----------
        polarity : matrix
            A row for each sentence, document after document. Column j is feature id j + 1.
        sentence_counts : array-like
            How many rows each document has.
        subjectivity : matrix, optional
            The same rows. By default, `polarity`.
        document : matrix, optional
            A row for each document. By default, the sum of its sentences' polarity rows, scaled to unit length.
            In mode 3, its columns must mean what those of `polarity` do.

        Returns
        -------
        Corpus
        """
        counts = np.asarray(sentence_counts)
        if counts.ndim != 1 or counts.dtype.kind not in "iuf" or not np.all((counts >= 0) & (counts % 1 == 0)):
            raise InputError("sentence_counts must be a list with a whole number for each document")
        offsets = offsets_of(counts)
        part = _checked(polarity, "polarity")
        sentences = Block(part)
        if sentences.row_count != offsets[-1]:
            raise InputError(
                f"polarity has {sentences.row_count:,} rows, but sentence_counts adds up to {offsets[-1]:,}"
            )
        return cls(
            sentences,
            sentences if subjectivity is None else Block(_checked(subjectivity, "subjectivity")),
            Block(_unit_sums(part, offsets) if document is None else _checked(document, "document")),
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
        sentences = Selection(rows)
        polarity = self.polarity.select(sentences)
        subjectivity = polarity if self.subjectivity is self.polarity else self.subjectivity.select(sentences)
        return Corpus(polarity, subjectivity, self.document.rows(picks), offsets, self.labels[picks])

    def labelled(self, labels: ArrayLike) -> Corpus:
        return replace(self, labels=np.ascontiguousarray(labels, np.int8))

    def __repr__(self) -> str:
        return f"<Corpus of {len(self):,} documents and {self.offsets[-1]:,} sentences>"


def _checked(matrix: Any, name: str) -> Sparse | Dense:
    """Check and copy a SciPy or NumPy matrix. Column j becomes feature id j + 1."""
    from scipy import sparse

    is_sparse = sparse.issparse(matrix)
    try:
        with np.errstate(over="ignore"):
            if is_sparse:
                checked = sparse.csr_array(matrix, copy=True).astype(np.float32, copy=False)
                checked.check_format()
                checked.sum_duplicates()
            else:
                checked = np.asarray(matrix).astype(np.float32, order="C", casting="same_kind")
        _, columns = checked.shape
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a two-dimensional matrix of numbers ({error})") from error
    if columns > LARGEST_ID:
        raise InputError(f"{name} has {columns:,} columns, and the limit is {LARGEST_ID:,}")
    if not np.isfinite(checked.data if is_sparse else checked).all():
        raise InputError(f"{name} holds NaN, infinity or a value too large for float32")
    if not is_sparse:
        return Dense(checked, np.arange(1, columns + 1))
    if columns > checked.nnz:  # Hashed features: follow the columns in use, not the width.
        used, indices = np.unique(checked.indices, return_inverse=True)
    else:
        used = np.arange(columns)
        indices = checked.indices
    return Sparse(checked.data, indices.astype(np.uint32), checked.indptr.astype(np.int64), used.astype(np.int64) + 1)


def _unit_sums(sentences: Sparse | Dense, offsets: Offsets) -> Sparse | Dense:
    """The sum of each document's rows, at unit length."""
    merged = unit_rows(merge_rows(sentences.to_matrix(), offsets))
    if isinstance(sentences, Dense):
        return Dense(merged.toarray(order="C"), sentences.ids)
    return Sparse.of(merged, sentences.ids)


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
