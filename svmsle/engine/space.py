"""The linear map between a model's weights and the rows of one corpus."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import kernels, parallel
from svmsle.engine.corpus import Block, Corpus, offsets_of
from svmsle.engine.settings import Mode

Vector = NDArray[np.float64]
Ids = NDArray[np.int64]

# A block's number, the CSR arrays of some of its rows, and their place in a row vector.
_Piece = tuple[int, tuple[NDArray, NDArray, NDArray], slice]

_MOST_PIECES = 64
# A piece of a plane is summed into a buffer of its own, which only pays if it has this many
# entries for each column.
_ENTRIES_PER_COLUMN = 24


def union(first: Ids, second: Ids) -> Ids:
    """Merge sorted ids. A stable sort does that in linear time, unlike `np.union1d`."""
    merged = np.sort(np.concatenate([first, second]), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def _positions(ids: Ids, among: Ids) -> Ids | slice:
    return slice(None) if len(ids) == len(among) else np.searchsorted(among, ids)


class Weights(NamedTuple):
    """One block of a model: a value for each of the sorted feature ids."""

    ids: Ids
    values: Vector

    def at(self, ids: Ids) -> Vector:
        """The values of some sorted ids. Those that the model has not seen count for nothing."""
        if np.array_equal(ids, self.ids):
            return self.values
        if not len(self.ids):
            return np.zeros(len(ids))
        found = np.minimum(np.searchsorted(self.ids, ids), len(self.ids) - 1)
        return np.where(self.ids[found] == ids, self.values[found], 0.0)

    def updated(self, newer: "Weights") -> "Weights":
        if not len(self.ids) or not len(newer.ids):
            return newer if len(newer.ids) else self
        ids = union(self.ids, newer.ids)
        values = self.at(ids).copy()
        values[_positions(newer.ids, ids)] = newer.values
        return Weights(ids, values)


NO_WEIGHTS = Weights(np.zeros(0, np.int64), np.zeros(0))


class Space:
    """The weights that a mode uses on a corpus, as one vector: polarity, subjectivity, document.

    `scores` takes such a vector to a row vector (see `kernels`), and `add_rows` applies its transpose.
    """

    def __init__(self, corpus: Corpus, mode: Mode) -> None:
        self.mode = mode
        self.used = mode.blocks
        self.offsets = np.zeros_like(corpus.offsets) if mode == Mode.FLAT else corpus.offsets
        self.sentences = int(self.offsets[-1])
        self.rows = 2 * self.sentences + len(corpus)
        self.blocks = (corpus.polarity, corpus.subjectivity, corpus.document)
        self.ids = [block.ids for block in self.blocks]
        if mode == Mode.SMOOTHED:
            self.ids[2] = union(corpus.polarity.ids, corpus.document.ids)
        self._polarity_in_document = _positions(corpus.polarity.ids, self.ids[2])
        self._document_columns = _positions(corpus.document.ids, self.ids[2])
        self._bounds = offsets_of([len(ids) * used for ids, used in zip(self.ids, self.used, strict=True)])
        self.dimension = int(self._bounds[-1])
        self._entries = sum(len(block.data) * used for block, used in zip(self.blocks, self.used, strict=True))

    def vector(self, weights: tuple[Weights, ...]) -> Vector:
        return np.concatenate([weights[part].at(self.ids[part]) for part in range(3) if self.used[part]])

    def weights(self, vector: Vector) -> tuple[Weights, ...]:
        """An unused block keeps its ids, with weight 0, because the original's header records them."""
        parts = zip(self.ids, self._split(vector), self.used, strict=True)
        return tuple(Weights(ids, values if used else np.zeros(len(ids))) for ids, values, used in parts)

    def scores(self, vector: Vector) -> Vector:
        polarity, subjectivity, document = self._split(vector)
        if self.mode == Mode.SMOOTHED:
            polarity = polarity + document[self._polarity_in_document]
        if self.used[2]:
            document = 0.5 * document[self._document_columns]
        weights = polarity, subjectivity, document
        scores = np.empty(self.rows)
        scores[2 * self.sentences :] = 0.0
        tasks = [
            partial(kernels.score_rows, *arrays, weights[part], scores[rows])
            for part, arrays, rows in self._scoring_pieces
        ]
        parallel.run(tasks, self._entries)
        return scores

    def add_rows(self, vector: Vector, new: Vector, old: Vector) -> None:
        """Add to the vector each row times the change in its coefficient."""
        pieces = list(zip(self._summing_pieces, self._buffers, strict=True))
        tasks = [partial(kernels.add_rows, *arrays, new[rows], old[rows], total) for (_, arrays, rows), total in pieces]
        parallel.run(tasks, self._entries)
        polarity, subjectivity, document = self._split(vector)
        for (part, _, _), total in pieces:
            if part == 0:
                polarity += total
                if self.mode == Mode.SMOOTHED:
                    document[self._polarity_in_document] += total
            elif part == 1:
                subjectivity += total
            else:
                document[self._document_columns] += np.multiply(total, 0.5, out=total)

    def _split(self, vector: Vector) -> list[Vector]:
        return [vector[self._bounds[part] : self._bounds[part + 1]] for part in range(3)]

    def _pieces(self, least_entries: Callable[[Block], int]) -> list[_Piece]:
        pieces = []
        for part, block in enumerate(self.blocks):
            count = min(_MOST_PIECES, len(block.data) // least_entries(block))
            for start, stop in parallel.spans(block.indptr, count) if self.used[part] else ():
                arrays = block.data, block.indices, block.indptr[start : stop + 1]
                pieces.append((part, arrays, slice(part * self.sentences + start, part * self.sentences + stop)))
        # Polarity and subjectivity often share their arrays, which stay in cache if used together.
        return sorted(pieces, key=lambda piece: (piece[0] != 2, piece[1][2][0]))

    @cached_property
    def _scoring_pieces(self) -> list[_Piece]:
        return self._pieces(lambda block: 2 * parallel.GRAIN)

    @cached_property
    def _summing_pieces(self) -> list[_Piece]:
        return self._pieces(lambda block: max(2 * parallel.GRAIN, _ENTRIES_PER_COLUMN * len(block.ids)))

    @cached_property
    def _buffers(self) -> list[Vector]:
        return [np.empty(len(self.blocks[part].ids)) for part, _, _ in self._summing_pieces]
