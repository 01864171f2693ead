"""Choose among rounds, or values of C, by their margins on validation documents."""

from collections.abc import Sequence

import numpy as np

from svmsle.engine.corpus import Labels
from svmsle.engine.space import Vector


def accuracy(margins: Vector, labels: Labels, weights: Vector | None = None) -> float:
    return float(np.average((margins > 0) == (labels > 0), weights=weights))


def _credits(margins: Vector, labels: Labels) -> Vector:
    """1 if right and 0 if wrong, but in between near the boundary, so that a flip there counts for little."""
    width = 0.5 * np.mean(np.abs(margins))
    return 0.5 + 0.5 * np.tanh(labels * margins / (width or 1))


def merit(margins: Vector, labels: Labels, weights: Vector | None = None) -> tuple[float, float]:
    """Higher is better: accuracy, with mean credit to settle a tie."""
    return accuracy(margins, labels, weights), float(np.average(_credits(margins, labels), weights=weights))


def latest_as_good(rounds: Sequence[Vector], labels: Labels, weights: Vector | None = None) -> int:
    """The index of the last round whose mean credit is within a standard error, or a document, of the best.

    Explanations improve from round to round, so an early one has to be measurably more accurate to win.
    """
    shares = np.ones(len(labels)) if weights is None else weights
    shares = shares / shares.sum()
    credits = np.array([_credits(margins, labels) for margins in rounds])
    shortfalls = credits[np.argmax((credits * shares).sum(axis=1))] - credits
    means = (shortfalls * shares).sum(axis=1)
    errors = np.sqrt(np.square((shortfalls - means[:, None]) * shares).sum(axis=1))
    return int(np.flatnonzero(means <= np.maximum(errors, 1 / len(labels)))[-1])
