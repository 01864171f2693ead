"""The one rule from the models' margins to labels and probabilities."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import UNLABELLED, Targets, are_right
from svmsle.errors import InputError
from svmsle.model.calibration import USUAL_SHARPNESS, Calibration
from svmsle.model.kinds import HeldOutMargins, Kind
from svmsle.model.precision_curve import PrecisionCurve
from svmsle.runtime.arrays import Ids, Mask, Vector


class Predictions(NamedTuple):
    """Each document's class, and a score and a probability for every class.

    The class has the highest score. It need not be the likeliest, since thresholds favour rare classes.
    For codes, `labels` has a row of 0 and 1 for each document, with 1 where the score is above 0.
    `precisions` has the highest precision that can be asked for with each document still labelled.
    """

    labels: Targets
    scores: Vector
    probabilities: Vector
    has_evidence: Mask
    precisions: Vector

    @classmethod
    def joined(cls, parts: Iterable[Predictions]) -> Predictions:
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def pick(self, rows: Ids | Mask) -> Predictions:
        return Predictions._make([column[rows] for column in self])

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

    def answers_at(self, min_precision: float | None) -> Targets:
        """The same, with none for the documents that are declined too."""
        if min_precision is None:
            return self.answers
        return np.where(self.precisions >= min_precision, self.answers.T, UNLABELLED).T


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
    precision_curve: PrecisionCurve | None = None

    @classmethod
    def plain(cls, kind: Kind, shares: Vector | None = None) -> Rule:
        offsets = kind.plain_offsets()
        return cls(kind, offsets, Calibration(USUAL_SHARPNESS, USUAL_SHARPNESS * offsets), shares)

    @cached_property
    def precedence(self) -> Ids:
        return self.kind.precedence()

    def labels(self, margins: Vector, has_evidence: Mask) -> Targets:
        """Those of `apply`. With many classes, its probabilities take longer than all the rest of a prediction."""
        return self.kind.labels(self._scores(self.kind.class_scores(margins), has_evidence), self.precedence)

    def apply(self, margins: Vector, has_evidence: Mask | None = None) -> Predictions:
        if has_evidence is None:
            has_evidence = np.ones(len(margins), np.bool_)
        class_scores = self.kind.class_scores(margins)
        scores = self._scores(class_scores, has_evidence)
        probabilities = self.kind.probabilities(self.calibration.logits(class_scores))
        if self.shares is not None:
            probabilities[~has_evidence] = self.shares
        labels = self.kind.labels(scores, self.precedence)
        precisions = np.zeros(len(labels))
        if self.precision_curve:
            precisions = has_evidence * self.precision_curve.at(self.kind.sureness(class_scores, labels, probabilities))
        return Predictions(labels, scores, probabilities, has_evidence, precisions)

    def _scores(self, class_scores: Vector, has_evidence: Mask) -> Vector:
        scores = class_scores + self.offsets
        if self.shares is not None and not has_evidence.all():
            scores[~has_evidence] = np.log(self.shares) / self.calibration.sharpness
        return scores

    def favouring(self, importance: Vector) -> Rule:
        return replace(self, offsets=self.offsets + np.log(importance) / self.calibration.sharpness)

    def calibrated(self, held_out: HeldOutMargins, moves_thresholds: bool) -> Rule:
        calibration = self.kind.calibration(held_out)
        offsets = self.kind.learnt_offsets(held_out, calibration) if moves_thresholds else self.offsets
        rule = replace(self, offsets=offsets, calibration=calibration, is_calibrated=True)
        found = rule.apply(held_out.margins)
        sureness = self.kind.sureness(self.kind.class_scores(held_out.margins), found.labels, found.probabilities)
        is_right = are_right(found.labels, held_out.targets)
        return replace(rule, precision_curve=PrecisionCurve.fit(sureness, is_right, held_out.weights))

    def check_declining(self, min_precision: float) -> None:
        """Raise unless held-out documents have shown where this precision is reached."""
        if not 0 < min_precision < 1:
            raise InputError(f"the precision must be above 0 and below 1, such as 0.95, not {min_precision!r}")
        if self.kind.classes.are_scores:
            raise InputError("this model predicts a number, which is neither right nor wrong, so it cannot decline")
        if self.precision_curve is None:
            raise InputError(
                "this model has no record of its held-out precision; train it again, with calibration and 10 or more "
                "documents of each class"
            )
        if min_precision > (best := self.precision_curve.precisions[-1]):
            raise InputError(
                f"no document could be labelled at a precision of {min_precision:g}, since the held-out ones showed "
                f"{best:g} at most; ask for less, or train on more documents"
            )
