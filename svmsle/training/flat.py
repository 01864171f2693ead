"""Train a flat model of all classes at once, for documents in which little is latent.

The loss is sparsemax (Martins and Astudillo, 2016): a hinge with a rounded corner, in which the classes compete.
A document moves only the few classes that it could be mistaken for, so many classes cost little more than scoring.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.engine.blocks import Block, Dense, Factored
from svmsle.engine.training.solver import Certificate
from svmsle.model.scorers import PooledModels, round_to_steps
from svmsle.runtime.arrays import Matrix, Vector
from svmsle.runtime.ranges import sample_of
from svmsle.training import flat_kernels as kernels

# Ascent stops when a pass gains less than this multiple of epsilon times the objective.
_ENOUGH_GAIN = 0.2
_MOST_PASSES = 100
# A class's name counts as this much of a document that is surely of that class.
_NAME_WEIGHT = 0.8
# Names count in full if they point to the documents' own classes by this many standard errors.
_SURE_OF_NAMES = 2.0
_ENOUGH_FOR_NAMES = 2000


class FlatTargets(NamedTuple):
    """Each document's class, and what its loss weighs."""

    targets: Targets
    costs: Vector


def train_flat(
    start: PooledModels,
    documents: Block,
    labels: FlatTargets,
    epsilon: float,
    seed: int,
    on_pass: Callable[[Certificate], None] | None,
) -> tuple[PooledModels, Certificate]:
    """Learn what to add to the `start`, which has a column for each class and a row for each of the block's ids."""
    weights = start.weights
    count = len(labels.targets)
    classes = weights.shape[1]
    terms = _JoinedParts.of(documents)
    dense = np.hstack([np.zeros((count, 0)), *(part.factor * part.values for part in _dense(documents))], dtype="f")
    squares = np.einsum("ij,ij->i", dense, dense, dtype=np.float64)
    kernels.add_squared_lengths(*terms, np.zeros(len(weights), np.float32), squares)
    shares = np.zeros((count, classes), np.float32)
    shares[np.arange(count), labels.targets] = 1
    problem: list[Any] = [*terms, dense, squares, labels.costs, start.biases, weights.reshape(-1), shares.reshape(-1)]
    problem += [*np.empty((2, classes), np.float32), np.empty(classes, np.int64)]

    random = np.random.default_rng(seed)
    objective = 0.0
    for passes in range(1, _MOST_PASSES + 1):
        gain = kernels.ascend(random.permutation(count), *problem)
        objective += gain
        certificate = Certificate(objective, gain, _ENOUGH_GAIN * epsilon * objective, passes)
        if on_pass:
            on_pass(certificate)
        if certificate.converged:
            break
    trained = start
    if classes == 2:
        trained = replace(start, weights=np.diff(weights), biases=np.diff(start.biases))
    round_to_steps(trained.weights)
    return trained, certificate


def add_names(start: PooledModels, names: Block, documents: Block, labels: FlatTargets) -> None:
    """Start each class from the features of its name, as far as the documents bear the names out.

    No label has gone into a name, so the training documents are a fair test of it.
    """
    from scipy import sparse

    found = names.to_matrix().tocoo()
    is_known = np.isin(names.ids[found.col], start.ids)
    features = start.ids.searchsorted(names.ids[found.col[is_known]])
    classes = found.row[is_known]
    values = found.data[is_known]
    sample = sample_of(documents.row_count, _ENOUGH_FOR_NAMES)
    weights = sparse.csr_array((values, (features, classes)), start.weights.shape)
    scores = (documents.rows(sample).to_matrix() @ weights).toarray()
    # A name that is like every document says nothing of any.
    centres = np.average(scores, axis=0, weights=labels.costs[sample])
    scores -= centres
    leads = scores[np.arange(len(scores)), labels.targets[sample]] - scores.mean(axis=1)
    error = np.sqrt(np.mean(leads**2) / len(leads))
    factor = _NAME_WEIGHT * np.clip(leads.mean() / (_SURE_OF_NAMES * error), 0, 1) if error else 0.0
    start.weights[features, classes] += factor * values
    start.biases[:] -= factor * centres


class _JoinedParts(NamedTuple):
    """The factored parts of a block as one: which terms each row has and at what scale, and each term's features."""

    entries: Any
    indptr: Any
    scales: Matrix
    values: Matrix
    features: Any
    term_indptr: Any

    @classmethod
    def of(cls, block: Block) -> _JoinedParts:
        from scipy import sparse

        parts = [part for part in block.parts if isinstance(part, Factored)]
        rows = sparse.hstack([part.scaled_pattern() for part in parts], "csr", np.float32)
        terms = sparse.block_diag([part.terms.to_matrix() for part in parts], "csr", np.float32)
        return cls(
            entries=rows.indices.astype(np.uint32),
            indptr=rows.indptr.astype(np.int64),
            scales=rows.data,
            values=terms.data,
            features=terms.indices.astype(np.uint32),
            term_indptr=terms.indptr.astype(np.int64),
        )


def _dense(block: Block) -> list[Dense]:
    """They follow the factored parts."""
    return [part for part in block.parts if isinstance(part, Dense)]
