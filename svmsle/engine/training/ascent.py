"""A start for the cutting planes on much text, by dual coordinate ascent (Hsieh et al., 2008).

A pass of the solver moves all documents at once, so it takes dozens to get right the few directions that they all
share. Visiting them one by one settles those at once. Any point of the dual is also a cutting plane, so the solver
takes over with a good bound as well as good weights, and it certifies the result as it would any other.
"""

from collections.abc import Hashable
from math import ceil
from typing import TypeVar

import numpy as np

from svmsle.engine.blocks import Dense, Factored, Sparse, score_parts
from svmsle.engine.settings import BLOCKS, Mode
from svmsle.engine.space import DOCUMENT_FACTOR, Space
from svmsle.engine.training import ascent_kernels as kernels
from svmsle.engine.training.dense import dot
from svmsle.engine.training.loss import Cut, Loss
from svmsle.runtime.arrays import Matrix, Vector

Item = TypeVar("Item")

_FEWEST_EPOCHS = 2
_MOST_EPOCHS = 5
# An epoch that gains less than this share of the gap that the solver allows is the last.
_LEAST_GAIN = 0.5
# Words share character n-grams, which a step ignores. So an epoch has stages, and each starts from the true scores.
_STAGE_DOCUMENTS = 2000
_MOST_STAGES = 6


def can_ascend(loss: Loss) -> bool:
    """It takes rows of terms. Dense rows have so much in common that it would need as many passes as the solver."""
    parts = loss.space.rows.parts
    are_terms = all(isinstance(part, Factored) or (isinstance(part, Dense) and len(part.ids) == 1) for part in parts)
    return are_terms and len(parts) <= kernels.MOST_PARTS and loss.are_allowed and not loss.settings.window


def ascend(loss: Loss, prior: Vector, C: float, epsilon: float) -> tuple[Cut, Cut]:
    """The last point, which has the best bound, and the mean over the last epoch, which has the best weights.

    A point's weights are the prior plus C times its cut's direction.
    """
    structure = loss.structure
    terms = _TermTable(loss.space, loss.settings.mode)
    problem = structure.offsets, structure.sizes, structure.norms, loss.labels, C * loss.shares, *terms.layout
    work = np.empty(kernels.WORK_PER_ROW * (2 * int(structure.lengths.max()) + 1))
    documents = len(loss.labels)
    stages = min(ceil(documents / _STAGE_DOCUMENTS), _MOST_STAGES)

    # Each document starts at its true label and extraction, where it adds nothing to the weights.
    right = (loss.given > 0).astype(np.float64)
    wrong = np.zeros(len(right))
    mistaken = np.zeros(documents)
    coefficients = np.zeros(loss.space.rows.count)
    weights = prior.copy()
    random = np.random.default_rng(0)
    bound = 0.0
    for epoch in range(1, _MOST_EPOCHS + 1):
        earlier_mistaken = mistaken.copy()
        earlier_coefficients = coefficients.copy()
        earlier_bound = bound
        order = random.permutation(documents)
        for stage in np.array_split(order, stages):
            changes = np.zeros(len(coefficients))
            kernels.ascend(stage, *problem, terms.table(weights), right, wrong, mistaken, changes, work)
            loss.space.add_rows(weights, changes)
            coefficients += changes
        bound = C * dot(loss.shares, mistaken) - 0.5 * (dot(weights, weights) - dot(prior, prior))
        if epoch >= _FEWEST_EPOCHS and not bound - earlier_bound >= _LEAST_GAIN * epsilon * (C - bound):
            break

    # A document's step is in the mean for the part of the epoch that came after it.
    earliness = np.empty(documents)
    earliness[order] = np.linspace(1, 0, documents)
    of_rows = np.concatenate([np.tile(structure.per_sentence(earliness), 2), earliness])
    mean_coefficients = earlier_coefficients + of_rows * (coefficients - earlier_coefficients)
    mean_mistaken = earlier_mistaken + earliness * (mistaken - earlier_mistaken)
    last = Cut(dot(loss.shares, mistaken), coefficients / C)
    return last, Cut(dot(loss.shares, mean_mistaken), mean_coefficients / C)


class _TermTable:
    """A corpus's parts as the kernel takes them. Sentences and documents with the same terms share their entries."""

    def __init__(self, space: Space, mode: Mode) -> None:
        self._space = space
        self._parts = [part if isinstance(part, Factored) else _as_one_term(part) for part in space.rows.parts]
        self._blocks = [BLOCKS.index(name) for name in space.rows.names]

        self._places: list[slice] = []
        place_of: dict[Hashable, slice] = {}
        squares = np.zeros(0)
        for given, part, block in zip(space.rows.parts, self._parts, self._blocks, strict=True):
            identity = id(part.terms) if part is given else int(part.ids[0])
            key = identity, part is given, block == kernels.SUBJECTIVITY
            if key not in place_of:
                place_of[key] = slice(len(squares), len(squares) + part.terms.pieces.rows)
                squares = np.concatenate([squares, _squared_lengths(part.terms)])
            self._places.append(place_of[key])
        self._table = np.zeros((len(squares), kernels.WIDTH), np.float32)
        self._table[:, kernels.SQUARE] = squares

        scales = [
            DOCUMENT_FACTOR * part.row_scales if block == kernels.DOCUMENT else part.row_scales
            for part, block in zip(self._parts, self._blocks, strict=True)
        ]
        self.layout = (
            _padded([part.indices for part in self._parts]),
            _padded([part.indptr for part in self._parts]),
            _padded(scales),
            np.array(self._blocks),
            np.array([place.start for place in self._places]),
            _sharing(mode),
        )

    def table(self, weights: Vector) -> Matrix:
        scores = score_parts([part.terms for part in self._parts], self._space.of_parts(weights), np.empty)
        for place, block, of_terms in zip(self._places, self._blocks, scores, strict=True):
            self._table[place, int(block == kernels.DOCUMENT)] = of_terms
        return self._table.ravel()


def _as_one_term(column: Dense) -> Factored:
    rows = len(column.values)
    term = Sparse(np.ones(1, np.float32), np.zeros(1, np.uint32), np.arange(2), column.ids)
    scales = np.multiply(column.values[:, 0], column.factor, dtype=np.float64)
    return Factored(np.zeros(rows, np.uint32), np.arange(rows + 1), scales, term)


def _squared_lengths(rows: Sparse) -> Vector:
    return np.diff(np.cumulative_sum(np.square(rows.data), dtype=np.float64, include_initial=True)[rows.indptr])


def _padded(items: list[Item]) -> tuple[Item, ...]:
    return (*items, *items[:1] * (kernels.MOST_PARTS - len(items)))


def _sharing(mode: Mode) -> Vector:
    """For each block of features, how many blocks of weights score it, and how many of those score its counterpart."""
    scorers = {name: set(mode.scored_by.get(name, ())) for name in BLOCKS}
    shared = len(scorers["polarity"] & scorers["document"])
    return np.array([[len(scorers[name]), shared * (name != "subjectivity")] for name in BLOCKS], np.float64).ravel()
