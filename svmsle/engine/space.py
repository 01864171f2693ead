"""The linear map between a model's weights and the rows of one corpus."""

from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from svmsle.engine.blocks import score_parts, sum_parts
from svmsle.engine.corpus import Corpus
from svmsle.engine.pieces import Allocate, Scratch
from svmsle.engine.settings import BLOCKS, Mode
from svmsle.runtime.arrays import Ids, Vector

# F(y, h) has ½ d·x, so that the margin has d·x.
DOCUMENT_FACTOR = 0.5


def _is_unbroken(ids: Ids) -> bool:
    """Whether there are ids, and they count up without a gap, as those of text do."""
    return len(ids) > 0 and ids[-1] - ids[0] == len(ids) - 1


def union(first: Ids, second: Ids) -> Ids:
    """Merge sorted ids. A stable sort does that in linear time, unlike `np.union1d`."""
    if not len(second) or np.array_equal(first, second):
        return first
    for wide, narrow in (first, second), (second, first):
        if _is_unbroken(wide) and (not len(narrow) or (wide[0] <= narrow[0] and narrow[-1] <= wide[-1])):
            return wide
    merged = np.sort(np.concatenate([first, second]), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def _positions(ids: Ids, among: Ids) -> Ids | slice:
    """Where some sorted ids are among others that include them all."""
    first = int(among.searchsorted(ids[0])) if len(ids) else 0
    if not len(ids) or among[first + len(ids) - 1] == ids[-1]:
        return slice(first, first + len(ids))
    return among.searchsorted(ids)


class Weights(NamedTuple):
    """One block of a model: a value for each of the sorted feature ids."""

    ids: Ids
    values: Vector

    def at(self, ids: Ids) -> Vector:
        """The values of some sorted ids. Those that the model has not seen count for nothing."""
        if ids is self.ids or np.array_equal(ids, self.ids):
            return self.values
        if not len(self.ids):
            return np.zeros(len(ids))
        if not _is_unbroken(self.ids):
            found = self.ids.searchsorted(ids)
        elif _is_unbroken(ids) and self.ids[0] <= ids[0] and ids[-1] <= self.ids[-1]:
            return self.values[ids[0] - self.ids[0] :][: len(ids)]
        else:
            found = ids - self.ids[0]
        return np.where(self.ids.take(found, mode="clip") == ids, self.values.take(found, mode="clip"), 0.0)

    def plus(self, other: "Weights") -> "Weights":
        ids = union(self.ids, other.ids)
        return Weights(ids, self.at(ids) + other.at(ids))

    def updated(self, newer: "Weights") -> "Weights":
        if not len(self.ids) or not len(newer.ids):
            return newer if len(newer.ids) else self
        ids = union(self.ids, newer.ids)
        values = self.at(ids).copy()
        values[_positions(newer.ids, ids)] = newer.values
        return Weights(ids, values)


NO_WEIGHTS = Weights(np.zeros(0, np.int64), np.zeros(0))


class Rows:
    """The parts of a corpus that a mode uses, and their places in a row vector (see `kernels`)."""

    def __init__(self, corpus: Corpus, mode: Mode) -> None:
        self.offsets = corpus.offsets if "polarity" in mode.scored_by else np.zeros_like(corpus.offsets)
        self.sentences = sentences = int(self.offsets[-1])
        self.count = 2 * sentences + len(corpus)
        self._places = {
            "polarity": slice(sentences),
            "subjectivity": slice(sentences, 2 * sentences),
            "document": slice(2 * sentences, self.count),
        }
        # The name of each part's block.
        self.names = [name for name in mode.scored_by for _ in getattr(corpus, name).parts]
        self.parts = [part for name in mode.scored_by for part in getattr(corpus, name).parts]

    def scores(self, weights: Sequence[Vector], new: Allocate = np.empty) -> Vector:
        """The row vector that some weights for each part give."""
        scores = np.zeros(self.count)
        for name, part_scores in zip(self.names, score_parts(self.parts, weights, new), strict=True):
            scores[self._places[name]] += part_scores
        scores[self._places["document"]] *= DOCUMENT_FACTOR
        return scores

    def sums(self, coefficients: Vector, new: Allocate) -> list[Vector]:
        """The transpose of `scores`."""
        by_block = {name: coefficients[place] for name, place in self._places.items()}
        by_block["document"] = DOCUMENT_FACTOR * by_block["document"]
        return sum_parts(self.parts, [by_block[name] for name in self.names], new)


class Space:
    """The weights that a mode uses on a corpus, as one vector: polarity, subjectivity, document.

    `scores` takes such a vector to a row vector, and `add_rows` applies its transpose.
    """

    def __init__(self, corpus: Corpus, mode: Mode) -> None:
        self.rows = Rows(corpus, mode)
        self._scratch = Scratch()
        self._ids = {name: getattr(corpus, name).ids for name in BLOCKS}
        self._places: dict[str, slice] = {}
        self.dimension = 0
        for name in mode.scored_by:
            scored = [features for features, weights in mode.scored_by.items() if name in weights]
            self._ids[name] = reduce(union, [getattr(corpus, features).ids for features in scored])
            self._places[name] = slice(self.dimension, self.dimension + len(self._ids[name]))
            self.dimension += len(self._ids[name])
        # For each part, the blocks of weights that score it, and where its columns are in each.
        self._columns = [
            [(self._places[weights], _positions(part.ids, self._ids[weights])) for weights in mode.scored_by[name]]
            for name, part in zip(self.rows.names, self.rows.parts, strict=True)
        ]

    def vector(self, weights: Iterable[Weights]) -> Vector:
        named = dict(zip(BLOCKS, weights, strict=True))
        vector = np.zeros(self.dimension)
        for name, place in self._places.items():
            if len(named[name].ids):
                vector[place] = named[name].at(self._ids[name])
        return vector

    def weights(self, vector: Vector) -> tuple[Weights, ...]:
        """An unused block keeps its ids, with weight 0, because the original's header records them."""
        return tuple(
            Weights(ids, vector[self._places[name]] if name in self._places else np.zeros(len(ids)))
            for name, ids in self._ids.items()
        )

    def of_parts(self, vector: Vector, new: Allocate = np.empty) -> list[Vector]:
        """The weights that score each part."""

        def add(first: Vector, second: Vector) -> Vector:
            return np.add(first, second, out=new(len(first)))

        return [reduce(add, [vector[block][columns] for block, columns in scorers]) for scorers in self._columns]

    def scores(self, vector: Vector) -> Vector:
        scores = self.rows.scores(self.of_parts(vector, self._scratch.take), self._scratch.take)
        self._scratch.release()
        return scores

    def add_rows(self, vector: Vector, coefficients: Vector) -> None:
        """Add to the vector each row times its coefficient."""
        for scorers, total in zip(self._columns, self.rows.sums(coefficients, self._scratch.take), strict=True):
            for block, columns in scorers:
                vector[block][columns] += total
        self._scratch.release()
