"""What is averaged: whether a row has each class, and its rating."""

from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.counting.correction import Outcomes
from svmsle.analysis.counting.predicting import Predicted
from svmsle.analysis.counting.records import CountedRows
from svmsle.data.classes import FOREIGN, Targets
from svmsle.runtime.arrays import Ids, Vector

OTHER = "(other)"


class Quantity(NamedTuple):
    """An outcome of 0 stands for `lowest`, and one of 1 for `span` more. A mean has None for its one label."""

    labels: list[Any]
    outcomes: Outcomes
    lowest: float = 0.0
    span: float = 1.0


def presence(targets: Targets, predicted: Predicted) -> Quantity:
    """A column for each class.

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
    return Quantity(names, Outcomes(observed, probabilities, exclusive=not classes.are_codes))


def ratings(rows: CountedRows, predicted: Predicted) -> Quantity:
    """The scale of a score is not known, so it is the range of those that were seen."""
    kind = predicted.kind
    numbers = kind.classes.as_numbers()
    exact = numbers[np.maximum(rows.targets, 0)] if rows.exact_scores is None else rows.exact_scores
    observed = np.where(rows.targets >= 0, exact, numbers[0])[:, None]
    lowest = float(min(observed.min(), numbers.min()))
    span = float(max(observed.max(), numbers.max())) - lowest
    expected = np.full(observed.shape, lowest)
    if predicted.predictions is not None:
        of_rows = kind.expected(predicted.predictions.probabilities)
        assert of_rows is not None
        expected = _for_every_row(of_rows[:, None], predicted.rows, len(observed))
    return Quantity([None], Outcomes((observed - lowest) / span, (expected - lowest) / span), lowest, span)


def unused_name(name: str, taken: list[Any]) -> str:
    while name in taken:
        name = f"({name})"
    return name


def _for_every_row(values: Vector, rows: Ids, count: int) -> Vector:
    """A row that every model learnt from has no prediction, and takes the mean of the others."""
    filled = np.tile(values.mean(axis=0), (count, 1))
    filled[rows] = values
    return filled
