"""The one rule from the models' margins to labels and probabilities."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import UNLABELLED, Targets
from svmsle.model.calibration import USUAL_SHARPNESS, Calibration
from svmsle.model.kinds import HeldOutMargins, Kind
from svmsle.runtime.arrays import Ids, Mask, Vector


class Predictions(NamedTuple):
    """Each document's class, and a score and a probability for every class.

    The class has the highest score. It need not be the likeliest, since thresholds favour rare classes.
    """

    labels: Targets
    scores: Vector
    probabilities: Vector
    has_evidence: Mask

    @classmethod
    def joined(cls, parts: Iterable[Predictions]) -> Predictions:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def pick(self, rows: Ids | Mask) -> Predictions:
        return Predictions(self.labels[rows], self.scores[rows], self.probabilities[rows], self.has_evidence[rows])

    def leads(self, targets: Targets) -> Vector:
        """How far each document's target scores above the best other class."""
        rows = np.arange(len(targets))
        others = self.scores.copy()
        others[rows, targets] = -np.inf
        return self.scores[rows, targets] - others.max(axis=1)

    @property
    def margins(self) -> Vector:
        """With two classes, the lead of the second. With more, the lead of the predicted one."""
        return self.scores[:, 1] - self.scores[:, 0] if self.scores.shape[1] == 2 else self.leads(self.labels)

    @property
    def confidences(self) -> Vector:
        """The probability of each label."""
        return self.probabilities[np.arange(len(self.labels)), self.labels]

    @property
    def answers(self) -> Targets:
        """The labels that are given out, which is none where there is no evidence."""
        return np.where(self.has_evidence, self.labels, UNLABELLED)


@dataclass(frozen=True, eq=False)
class Rule:
    """`offsets` are added to the kind's class scores, and decide the label. They do not touch the probabilities.

    A document with no evidence gets the training `shares`, if those are known.
    """

    kind: Kind
    offsets: Vector
    calibration: Calibration
    shares: Vector | None = None
    is_calibrated: bool = False

    @classmethod
    def plain(cls, kind: Kind, shares: Vector | None = None) -> Rule:
        offsets = kind.plain_offsets()
        return cls(kind, offsets, Calibration(USUAL_SHARPNESS, USUAL_SHARPNESS * offsets), shares)

    @cached_property
    def precedence(self) -> Ids:
        """The classes in Python's order, in which they win a tie, as scikit-learn expects."""
        names = self.kind.classes.names
        return np.array(sorted(range(len(names)), key=names.__getitem__))

    def apply(self, margins: Vector, has_evidence: Mask | None = None) -> Predictions:
        class_scores = self.kind.class_scores(margins)
        scores = class_scores + self.offsets
        probabilities = self.calibration.probabilities(class_scores)
        if has_evidence is None:
            has_evidence = np.ones(len(scores), np.bool_)
        elif self.shares is not None and not has_evidence.all():
            scores[~has_evidence] = np.log(self.shares) / self.calibration.sharpness
            probabilities[~has_evidence] = self.shares
        labels = self.precedence[scores[:, self.precedence].argmax(axis=1)]
        return Predictions(labels, scores, probabilities, has_evidence)

    def favouring(self, importance: Vector) -> Rule:
        return replace(self, offsets=self.offsets + np.log(importance / importance[0]) / self.calibration.sharpness)

    def calibrated(self, held_out: HeldOutMargins, moves_thresholds: bool) -> Rule:
        class_scores = self.kind.class_scores(held_out.margins)
        calibration = Calibration.fit(class_scores, held_out.targets, held_out.weights, held_out.training_shares)
        offsets = self.kind.learnt_offsets(held_out, calibration) if moves_thresholds else self.offsets
        return replace(self, offsets=offsets, calibration=calibration, is_calibrated=True)
