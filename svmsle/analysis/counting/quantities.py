"""What is averaged: whether a row has each class, and its rating."""

from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.counting.correction import Outcomes
from svmsle.analysis.counting.predicting import Predicted
from svmsle.data.classes import FOREIGN, Classes, Targets, leading_number
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids, Vector

OTHER = "(other)"


class Scale(NamedTuple):
    """The number that each rating stands for. Ratings with no numbers of their own are counted from 1."""

    values: Vector
    is_counted: bool

    @classmethod
    def of(cls, classes: Classes) -> "Scale":
        numbers = [leading_number(str(name)) for name in classes.names]
        if None in numbers or len(set(numbers)) < len(numbers):
            return cls(np.arange(1.0, len(classes) + 1), is_counted=True)
        return cls(np.array(numbers, np.float64), is_counted=False)

    @property
    def lowest(self) -> float:
        return float(self.values.min())

    @property
    def span(self) -> float:
        return float(np.ptp(self.values))


def expected_ratings(predictions: Predictions, scale: Scale) -> Vector:
    return predictions.probabilities @ scale.values


def presence(targets: Targets, predicted: Predicted) -> tuple[list[Any], Outcomes]:
    """The labels' names, and a column for each.

    A label of no class gets a column too. Leaving its rows out would not leave out the unlabelled rows like them.
    """
    classes = predicted.kind.classes
    names = list(classes.names)
    observed = classes.presence(targets).astype(np.float64)
    probabilities = np.zeros(observed.shape)
    if predicted.predictions is not None:
        probabilities = _for_every_row(predicted.predictions.probabilities, predicted.rows, len(targets))
    if np.any(targets == FOREIGN):
        names.append(unused_name(OTHER, names))
        observed = np.column_stack([observed, targets == FOREIGN])
        probabilities = np.column_stack([probabilities, np.zeros(len(targets))])
    return names, Outcomes(observed, probabilities, exclusive=not classes.are_codes)


def ratings(targets: Targets, predicted: Predicted, scale: Scale) -> Outcomes:
    """From 0 at the scale's lowest to 1 at its highest."""
    observed = scale.values[np.maximum(targets, 0), None]
    expected = np.full(observed.shape, scale.lowest)
    if predicted.predictions is not None:
        expected = _for_every_row(expected_ratings(predicted.predictions, scale)[:, None], predicted.rows, len(targets))
    return Outcomes((observed - scale.lowest) / scale.span, (expected - scale.lowest) / scale.span)


def unused_name(name: str, taken: list[Any]) -> str:
    while name in taken:
        name = f"({name})"
    return name


def _for_every_row(values: Vector, rows: Ids, count: int) -> Vector:
    """A row that every model learnt from has no prediction, and takes the mean of the others."""
    filled = np.tile(values.mean(axis=0), (count, 1))
    filled[rows] = values
    return filled
