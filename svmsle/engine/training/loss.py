"""The training loss for fixed extractions, and the constraints that it violates most."""

from typing import NamedTuple

import numpy as np

from svmsle.engine import kernels
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Extractions, Scores, Structure
from svmsle.engine.settings import Settings
from svmsle.engine.space import Space
from svmsle.errors import InputError
from svmsle.runtime.arrays import Vector
from svmsle.runtime.ranges import sum_ranges


class Violation(NamedTuple):
    """At these scores, loss = mistakes - coefficients·scores. At any others, that is a lower bound.

    `slope` is the loss's rate of change along the line that the scores were taken from.
    """

    loss: float
    mistakes: float
    slope: float
    coefficients: Vector


class Loss:
    """The weighted mean of the documents' slacks, as a function of the scores."""

    def __init__(self, corpus: Corpus, settings: Settings, document_weights: Vector | None = None) -> None:
        weights = np.ones(len(corpus)) if document_weights is None else np.asarray(document_weights, np.float64)
        if weights.shape != (len(corpus),) or not np.all(np.isfinite(weights) & (weights >= 0)):
            raise InputError("weights must be finite, at least 0, and one for each document")
        if set(np.unique(corpus.labels[weights > 0])) != {-1, 1}:
            raise InputError("learning needs documents of both classes, all labelled")
        self.settings = settings
        self.labels = corpus.labels
        self.space = Space(corpus, settings.mode)
        self.structure = Structure(self.space.rows.offsets, settings)
        self._shares = weights / weights.sum()
        self._given = np.zeros(self.space.rows.sentences)
        self._allowed = True
        self._findings = np.empty((3, len(corpus)))
        self._thresholds = np.zeros(2 * len(corpus))

    def fix(self, extractions: Extractions) -> Vector | None:
        """Take these as the true extractions.

        Returns the coefficients of the change in the mean true features, by which planes made so far
        must move, or None if those planes no longer hold.
        """
        structure = self.structure
        before = self._given
        held = self._allowed
        chosen = extractions.chosen
        if chosen.shape != before.shape or extractions.counts.shape != structure.sizes.shape:
            raise InputError("the extractions do not fit the documents")
        norms = self.settings.norms(extractions.counts)
        self._given = chosen * structure.per_sentence(norms)
        # A document with no violator stands in a plane with its true extraction. That is a constraint
        # of the next round only if the model could have chosen it.
        taken = sum_ranges(chosen, structure.offsets)
        self._allowed = bool(np.all((taken == 0) | ((taken <= structure.sizes) & (norms == structure.norms))))
        if structure.window and self._allowed:
            follows = np.concatenate([[False], chosen])
            follows[structure.offsets] = False
            self._allowed = bool(np.all(sum_ranges(chosen & ~follows[:-1], structure.offsets) <= 1))
        if not held:
            return None
        change = (self._given - before) * structure.per_sentence(self._shares)
        return np.concatenate([change * structure.per_sentence(self.labels), change, np.zeros(len(self.labels))])

    def between(self, origin: Vector, target: Vector, step: float) -> Violation:
        """The loss at the scores origin + step * (target - origin)."""
        structure = self.structure
        coefficients = np.empty(self.space.rows.count)
        structure.over_documents(
            kernels.separate,
            *(structure.offsets, structure.sizes, structure.norms, structure.window),
            *(self.labels, self._shares, self._given, origin, target, step),
            *(self._thresholds, coefficients, *self._findings),
        )
        loss, mistakes, slope = self._findings.sum(axis=1).tolist()
        return Violation(loss, mistakes, slope, coefficients)

    def at(self, scores: Vector) -> Violation:
        return self.between(scores, scores, 0.0)

    def read(self, scores: Vector) -> Scores:
        return Scores(self.structure, scores)
