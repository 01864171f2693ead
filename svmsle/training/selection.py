"""The one record of a round, and the one selector among rounds, styles and values of C."""

from collections.abc import Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from svmsle.data.classes import Targets, are_right
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Offsets, Vector
from svmsle.runtime.ranges import maximum_of_ranges

Item = TypeVar("Item")

# Where both classes have sentences of their own, the weaker has well over this share of the stronger's skill.
_LOPSIDED = 0.5
# However unsure a trial is, the favoured plan may not lose it by more than this share of the error.
_MOST_GRACE = 0.05


class RoundSummary(NamedTuple):
    """One round of training. `stage` is `trial` for choosing the style, `held-out` for other choices, or `final`.

    The stages `frozen` and `tuned` compare the two encoders on the same documents.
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
    return float(np.average(are_right(predictions.labels, targets), weights=weights))


def choose(
    candidates: Sequence[Predictions], targets: Targets, weights: Vector | None = None, favours_later: bool = False
) -> int:
    """The index of the most accurate candidate, with mean credit to settle a tie.

    With `favours_later`, it is the last one whose mean credit is within a standard error, or one document, of the
    best. Explanations improve from round to round, so an early one has to be measurably more accurate to win.
    """
    if len(candidates) == 1:
        return 0
    shares = np.ones(len(targets)) if weights is None else weights
    shares = shares / shares.sum()
    credits = np.array([_credits(predictions.leads(targets)) for predictions in candidates])
    if favours_later:
        return _last_near_best(credits, shares, least_error=1 / len(targets))
    means = (credits * shares).sum(axis=1)
    merits = [(accuracy(found, targets, weights), mean) for found, mean in zip(candidates, means, strict=True)]
    return merits.index(max(merits))


def choose_on_scale(candidates: Sequence[Predictions], targets: Targets, weights: Vector, favours_later: bool) -> int:
    """The same for two classes or ratings, by the ranked probability score.

    It varies less than accuracy does, and knows a near miss from a wide one. Of the candidates within a standard
    error of the best, it is the first or, with `favours_later`, the last.
    """
    credits = np.array([-squared_errors(found, targets, on_scale=True) for found in candidates])
    shares = weights / weights.sum()
    if favours_later:
        return _last_near_best(credits, shares, most_error=-_MOST_GRACE * (credits * shares).sum(axis=1).max())
    return len(credits) - 1 - _last_near_best(credits[::-1], shares, least_error=0.5 / len(targets))


def squared_errors(predictions: Predictions, targets: Targets, on_scale: bool) -> Vector:
    """Each document's Brier score or, `on_scale`, its ranked probability score."""
    truth = targets > 0 if targets.ndim == 2 else targets[:, None] == np.arange(predictions.probabilities.shape[1])
    misses = predictions.probabilities - truth
    return np.square(misses.cumsum(axis=1) if on_scale else misses).sum(axis=1)


def _last_near_best(credits: Vector, shares: Vector, least_error: float = 0.0, most_error: float = np.inf) -> int:
    means = (credits * shares).sum(axis=1)
    shortfalls = means.max() - means
    errors = np.sqrt(np.square((credits[means.argmax()] - credits - shortfalls[:, None]) * shares).sum(axis=1))
    return int(np.flatnonzero(shortfalls <= np.clip(errors, least_error, most_error))[-1])


def _credits(leads: Vector) -> Vector:
    """1 if right and 0 if wrong, but in between near the boundary, so that a flip there counts for little."""
    width = 0.5 * np.mean(np.abs(leads))
    return 0.5 + 0.5 * np.tanh(leads / (width or 1))


def absent_side(support: Vector, offsets: Offsets, targets: Targets) -> int | None:
    """Of two classes, one that no sentence seems to show, by the held-out support for each.

    A class that is shown has a best sentence that tells its documents from the others. The mere lack of the other
    class has none.
    """
    from scipy.stats import rankdata

    counts = np.bincount(targets, minlength=2)
    if not counts.all():
        return None
    ranks = rankdata(maximum_of_ranges(support, offsets), axis=0)
    # The area under the curve, less a half.
    skills = np.array(
        [(ranks[targets == side, side].mean() - (len(targets) + 1) / 2) / counts[1 - side] for side in (0, 1)]
    )
    error = np.sqrt(len(targets) / (12 * counts.prod()))
    is_lopsided = skills.min() < _LOPSIDED * skills.max() and np.ptp(skills) > 3 * error
    return int(skills.argmin()) if is_lopsided else None
