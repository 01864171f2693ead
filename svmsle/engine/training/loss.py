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


class Cut(NamedTuple):
    """At any scores, loss ≥ mistakes - coefficients·scores."""

    mistakes: float
    coefficients: Vector


class Violation(NamedTuple):
    """The loss at some scores, the cut that touches it there, and its rate of change along the line they lie on."""

    loss: float
    cut: Cut
    slope: float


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
        self.shares = weights / weights.sum()
        # Each sentence's norm in its true extraction, or 0, and whether the model could have chosen those.
        self.given = np.zeros(self.space.rows.sentences)
        self.are_allowed = True
        self._findings = np.empty((3, len(corpus)))
        self._thresholds = np.zeros(2 * len(corpus))

    def fix(self, extractions: Extractions) -> Vector | None:
        """Take these as the true extractions.

        Returns the coefficients of the change in the mean true features, by which planes made so far
        must move, or None if those planes no longer hold.
        """
        structure = self.structure
        before = self.given
        held = self.are_allowed
        chosen = extractions.chosen
        if chosen.shape != before.shape or extractions.counts.shape != structure.sizes.shape:
            raise InputError("the extractions do not fit the documents")
        norms = self.settings.norms(extractions.counts)
        self.given = chosen * structure.per_sentence(norms)
        # A document with no violator stands in a plane with its true extraction. That is a constraint
        # of the next round only if the model could have chosen it.
        taken = sum_ranges(chosen, structure.offsets)
        self.are_allowed = bool(np.all((taken == 0) | ((taken <= structure.sizes) & (norms == structure.norms))))
        if structure.window and self.are_allowed:
            follows = np.concatenate([[False], chosen])
            follows[structure.offsets] = False
            self.are_allowed = bool(np.all(sum_ranges(chosen & ~follows[:-1], structure.offsets) <= 1))
        if not held:
            return None
        change = (self.given - before) * structure.per_sentence(self.shares)
        return np.concatenate([change * structure.per_sentence(self.labels), change, np.zeros(len(self.labels))])

    def between(self, origin: Vector, target: Vector, step: float) -> Violation:
        """The loss at the scores origin + step * (target - origin)."""
        structure = self.structure
        coefficients = np.empty(self.space.rows.count)
        structure.over_documents(
            kernels.separate,
            *(structure.offsets, structure.sizes, structure.norms, structure.window),
            *(self.labels, self.shares, self.given, origin, target, step),
            *(self._thresholds, coefficients, *self._findings),
        )
        loss, mistakes, slope = self._findings.sum(axis=1).tolist()
        return Violation(loss, Cut(mistakes, coefficients), slope)

    def at(self, scores: Vector) -> Violation:
        return self.between(scores, scores, 0.0)

    def read(self, scores: Vector) -> Scores:
        return Scores(self.structure, scores)
