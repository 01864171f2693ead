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
    For codes, `labels` has a row of 0 and 1 for each document, with 1 where the score is above 0.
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
        """How far each document's target scores above the best other class, or its worst code on the right side."""
        if targets.ndim == 2:
            return np.where(targets > 0, self.scores, -self.scores).min(axis=1)
        rows = np.arange(len(targets))
        others = self.scores.copy()
        others[rows, targets] = -np.inf
        return self.scores[rows, targets] - others.max(axis=1)

    @property
    def margins(self) -> Vector:
        """With two classes, the lead of the second. With more, the lead of the predicted one.

        For codes, how near the closest one is to its threshold.
        """
        has_two_classes = self.scores.shape[1] == 2 and self.labels.ndim == 1
        return self.scores[:, 1] - self.scores[:, 0] if has_two_classes else self.leads(self.labels)

    @property
    def confidences(self) -> Vector:
        """The probability of each label or, for codes, of all of them being right if they are independent."""
        if self.labels.ndim == 2:
            return np.where(self.labels, self.probabilities, 1 - self.probabilities).prod(axis=1)
        return self.probabilities[np.arange(len(self.labels)), self.labels]

    @property
    def stated(self) -> Vector:
        """The probabilities that calibration is judged by: each label's, or each code's."""
        return self.probabilities if self.labels.ndim == 2 else self.confidences

    @property
    def answers(self) -> Targets:
        """The labels that are given out, which is none where there is no evidence."""
        return self.labels if self.labels.ndim == 2 else np.where(self.has_evidence, self.labels, UNLABELLED)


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
        return self.kind.precedence()

    def apply(self, margins: Vector, has_evidence: Mask | None = None) -> Predictions:
        class_scores = self.kind.class_scores(margins)
        scores = class_scores + self.offsets
        probabilities = self.kind.probabilities(self.calibration.logits(class_scores))
        if has_evidence is None:
            has_evidence = np.ones(len(scores), np.bool_)
        elif self.shares is not None and not has_evidence.all():
            scores[~has_evidence] = np.log(self.shares) / self.calibration.sharpness
            probabilities[~has_evidence] = self.shares
        return Predictions(self.kind.labels(scores, self.precedence), scores, probabilities, has_evidence)

    def favouring(self, importance: Vector) -> Rule:
        return replace(self, offsets=self.offsets + np.log(importance) / self.calibration.sharpness)

    def calibrated(self, held_out: HeldOutMargins, moves_thresholds: bool) -> Rule:
        calibration = self.kind.calibration(held_out)
        offsets = self.kind.learnt_offsets(held_out, calibration) if moves_thresholds else self.offsets
        return replace(self, offsets=offsets, calibration=calibration, is_calibrated=True)
