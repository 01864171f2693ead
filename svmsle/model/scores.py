"""What a classifier's engine models make of some documents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from svmsle.engine.model import Scores
from svmsle.runtime.arrays import Offsets, Vector
from svmsle.runtime.ranges import offsets_of


class ModelScores(NamedTuple):
    """A column for each model, and a row for each document or sentence. Mode 0 sees no sentences."""

    margins: Vector
    polar: Vector
    subjective: Vector
    offsets: Offsets

    @classmethod
    def of(cls, of_each_model: Sequence[Scores]) -> ModelScores:
        return cls(
            margins=np.array([scores.predict().margins for scores in of_each_model]).T,
            polar=np.array([scores.polar for scores in of_each_model]).T,
            subjective=np.array([scores.subjective for scores in of_each_model]).T,
            offsets=of_each_model[0].structure.offsets,
        )

    @classmethod
    def joined(cls, folds: Sequence[ModelScores]) -> ModelScores:
        return cls(
            margins=np.concatenate([fold.margins for fold in folds]),
            polar=np.concatenate([fold.polar for fold in folds]),
            subjective=np.concatenate([fold.subjective for fold in folds]),
            offsets=offsets_of(np.concatenate([np.diff(fold.offsets) for fold in folds])),
        )
