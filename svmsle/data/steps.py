"""Scores: numbers with too many values to be ratings, which are learnt as a few steps."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from svmsle.data.classes import FOREIGN, UNLABELLED, Classes, Targets
from svmsle.data.labels import MISSING_MARKS, label_key, number_in
from svmsle.runtime.arrays import Vector

# A scale from 0 to 10 is still one of ratings.
MOST_RATINGS = 12
# Each step costs a model, and more would add little: the steps' means already have 95% of a normal score's variance.
_STEPS = 7


@dataclass(frozen=True)
class Steps(Classes):
    """Each step is named by the mean of its training scores. A score at a cut belongs to the step above."""

    cuts: tuple[float, ...] = ()

    are_scores: ClassVar[bool] = True

    @classmethod
    def of(cls, scores: Vector) -> Steps:
        """Steps with about as many of the scores each, as far as ties allow. NaN is no score."""
        scores = np.sort(scores[~np.isnan(scores)])
        distinct = np.unique(scores)
        at_quantiles = distinct.searchsorted(scores[len(scores) * np.arange(1, _STEPS) // _STEPS])
        # A value that fills several steps gets one of its own.
        repeated = at_quantiles[1:][np.diff(at_quantiles) == 0]
        firsts = np.setdiff1d(np.union1d(at_quantiles, repeated + 1), [0, len(distinct)])
        cuts = (distinct[firsts - 1] + distinct[firsts]) / 2
        means = np.array([step.mean() for step in np.split(scores, scores.searchsorted(cuts))])
        return cls(tuple(means.round(digits_for(means)).tolist()), cuts=tuple(cuts.tolist()))

    def targets(self, labels: Sequence[Any]) -> Targets:
        scores = scores_in(labels)
        targets = np.searchsorted(self.cuts, scores, side="right")
        for row in np.flatnonzero(np.isnan(scores)).tolist():
            key = label_key(labels[row])
            targets[row] = UNLABELLED if key is None or key in MISSING_MARKS else FOREIGN
        return targets

    def exact_scores(self, labels: Sequence[Any]) -> Vector:
        return scores_in(labels)

    def described(self) -> list[str]:
        return ["numbers"]

    def in_brief(self) -> str:
        return "scores on a scale"


def classes_in(labels: Sequence[Any], ordinal: bool, keeps_types: bool = False) -> Classes:
    """The classes that the labels show or, for an ordered scale of many numbers, its steps."""
    classes = Classes.found_in(labels, ordinal, keeps_types)
    if ordinal and len(classes) > MOST_RATINGS and not any(isinstance(name, str) for name in classes.names):
        return Steps.of(scores_in(labels))
    return classes


def digits_for(means: Vector) -> int:
    """Decimals enough to place a number between the closest two steps, to a hundredth of their distance."""
    return 2 - math.floor(math.log10(np.diff(means).min()))


def scores_in(labels: Sequence[Any]) -> Vector:
    """NaN for a label that is no number."""
    numbers = [number_in(label_key(label)) for label in labels]
    return np.array([np.nan if number is None else number for number in numbers], np.float64)
