"""How any number of classes is made of the engine's two-class models."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from svmsle.data.labels import Targets
from svmsle.engine.corpus import Labels
from svmsle.engine.model import Scores, labels_of
from svmsle.runtime.arrays import Ids, Offsets, Vector
from svmsle.runtime.ranges import gather, offsets_of


@dataclass(frozen=True)
class Scheme:
    """Ratings have a model for each step up the scale, and so have two classes. Other classes have one each.

    A sentence can speak for a *side*: down or up on a scale, and otherwise one of the classes.
    """

    classes: int
    ordinal: bool = False

    @property
    def is_scale(self) -> bool:
        return self.ordinal or self.classes == 2

    @property
    def is_rating(self) -> bool:
        return self.ordinal and self.classes > 2

    @property
    def models(self) -> int:
        return self.classes - 1 if self.is_scale else self.classes

    def labels(self, targets: Targets, model: int) -> Labels:
        is_positive = targets > model if self.is_scale else targets == model
        return np.where(is_positive, np.int8(1), np.int8(-1))

    @cached_property
    def votes(self) -> Vector:
        """What each model's margin adds to each class's score. On a scale, each step up adds their mean."""
        if not self.is_scale:
            return np.eye(self.classes)
        return np.tile(np.arange(self.classes) / self.models, (self.models, 1))

    @cached_property
    def sides(self) -> Vector:
        """What each model's polarity adds to the support for each side."""
        return np.tile([-1 / self.models, 1 / self.models], (self.models, 1)) if self.is_scale else np.eye(self.classes)

    def sides_of(self, targets: Targets, margins: Vector) -> Ids:
        """The side that explains each document's class. A middle rating takes the side that the document leans to."""
        if not self.is_scale:
            return targets
        lead = 2 * targets - (self.classes - 1)
        return (labels_of(np.where(lead == 0, margins.sum(axis=1), lead)) == 1).astype(np.int64)


def weighted_sums(columns: Vector, factors: Vector) -> Vector:
    """columns @ factors, with the same bits for a row in any batch, which BLAS does not promise."""
    total = columns[:, :1] * factors[0]
    for place in range(1, len(factors)):
        total += columns[:, place : place + 1] * factors[place]
    return total


class ModelScores(NamedTuple):
    """What the models, a column each, make of some documents and their sentences. Mode 0 sees no sentences."""

    margins: Vector
    polar: Vector
    subjective: Vector
    offsets: Offsets

    @classmethod
    def of(cls, scores: list[Scores]) -> ModelScores:
        return cls(
            np.array([own.predict().margins for own in scores]).T,
            np.array([own.polar for own in scores]).T,
            np.array([own.subjective for own in scores]).T,
            scores[0].structure.offsets,
        )

    @classmethod
    def joined(cls, readings: list[ModelScores]) -> ModelScores:
        *rows, offsets = zip(*readings, strict=True)
        margins, polar, subjective = map(np.concatenate, rows)
        return cls(margins, polar, subjective, offsets_of(np.concatenate([np.diff(own) for own in offsets])))

    def pick(self, documents: Ids) -> ModelScores:
        rows, offsets = gather(self.offsets, documents)
        return ModelScores(self.margins[documents], self.polar[rows], self.subjective[rows], offsets)
