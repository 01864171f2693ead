"""The one record of a round, and the one selector among rounds, styles and values of C."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from svmsle.data.classes import Targets
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Vector

Item = TypeVar("Item")


class RoundSummary(NamedTuple):
    """One round of training. `stage` is `held-out` while choices are made, and else `final`.

    With several models or folds, `objective`, `gap`, `passes` and `changed` are their sums.
    """

    stage: str
    round: int
    objective: float
    gap: float
    passes: int
    changed: int
    train_accuracy: float
    valid_accuracy: float | None
    converged: bool
    style: str


def at_round(rounds: Sequence[Item], number: int) -> Item:
    """A run that stopped early would have gone on giving its last result."""
    return rounds[min(number, len(rounds)) - 1]


def accuracy(predictions: Predictions, targets: Targets, weights: Vector | None = None) -> float:
    return float(np.average(predictions.labels == targets, weights=weights))


def choose(
    candidates: Sequence[Predictions], targets: Targets, weights: Vector | None = None, favours_later: bool = False
) -> int:
    """The index of the most accurate candidate, with mean credit to settle a tie.

    With `favours_later`, it is the last one whose mean credit is within a standard error, or one document, of the
    best. Explanations improve from round to round, so an early one has to be measurably more accurate to win.
    """
    shares = np.ones(len(targets)) if weights is None else weights
    shares = shares / shares.sum()
    credits = np.array([_credits(predictions.leads(targets)) for predictions in candidates])
    means = (credits * shares).sum(axis=1)
    if not favours_later:
        merits = [(accuracy(found, targets, weights), mean) for found, mean in zip(candidates, means, strict=True)]
        return merits.index(max(merits))
    shortfalls = means.max() - means
    errors = np.sqrt(np.square((credits[means.argmax()] - credits - shortfalls[:, None]) * shares).sum(axis=1))
    return int(np.flatnonzero(shortfalls <= np.maximum(errors, 1 / len(targets)))[-1])


def _credits(leads: Vector) -> Vector:
    """1 if right and 0 if wrong, but in between near the boundary, so that a flip there counts for little."""
    width = 0.5 * np.mean(np.abs(leads))
    return 0.5 + 0.5 * np.tanh(leads / (width or 1))
