"""How good some predictions are. `train`, `evaluate` and experiments all measure here.

Every measure comes from a confusion matrix, so that a thousand resampled ones are measured at once.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.data.examples import Examples
from svmsle.model.kinds import Kind
from svmsle.runtime.arrays import Ids, Vector
from svmsle.training.folds import OutOfFold

_RESAMPLES = 1000
_CALIBRATION_BINS = 10


class Estimate(NamedTuple):
    """A measure, and the 95% interval of a bootstrap."""

    value: float
    low: float
    high: float


class ClassScores(NamedTuple):
    precision: Estimate
    recall: Estimate
    f1: Estimate
    documents: int


class Evaluation(NamedTuple):
    """`confusion` has a row for each true class. Macro-F1 is over the classes that occur or are predicted.

    `unanswered` counts, for each true class, the documents that got no label. They are not in `confusion`. They
    count as mistakes, except in the last three measures, which leave them out.
    `calibration_error` needs probabilities, and the last two are for ratings. `kappa` has quadratic weights.
    """

    documents: int
    accuracy: Estimate
    macro_f1: Estimate
    classes: dict[Any, ClassScores]
    confusion: Ids
    unanswered: Ids
    commonest: Any
    commonest_share: float
    beats_commonest: bool
    calibration_error: float | None
    mean_absolute_error: Estimate | None
    kappa: Estimate | None


def evaluate(
    truth: Targets,
    predicted: Targets,
    kind: Kind,
    confidences: Vector | None = None,
    units: Ids | None = None,
    crosses: bool = False,
) -> Evaluation:
    """A negative prediction is no label. `confidences` are the probabilities of the predicted classes.

    Documents of one unit are resampled together. If the prediction `crosses` folds, the intervals allow for that.
    """
    names = kind.classes.names
    count = len(names)
    is_answered = predicted >= 0
    cells = truth * (count + 1) + np.where(is_answered, predicted, count)
    observed = np.bincount(cells, minlength=count * (count + 1)).reshape(count, count + 1)
    with_unanswered = np.concatenate([observed[None], _resampled(observed, cells, units) + _unseen(observed)])
    tables = with_unanswered[:, :, :count]
    estimate = partial(_interval, stretch=_stretch_for_crossing(observed) if crosses else 1.0)

    right = tables.diagonal(axis1=1, axis2=2)
    sizes = with_unanswered.sum(axis=2)
    guesses = tables.sum(axis=1)
    precision = _ratio(right, guesses)
    recall = _ratio(right, sizes)
    f1 = _ratio(2 * right, sizes + guesses)
    # Means are over the classes that the documents have, which are the same for every system.
    present = np.count_nonzero(sizes, axis=1)
    commonest = int(sizes[0].argmax())
    error, kappa = (
        map(estimate, _rating_measures(tables, names)) if kind.is_rating and is_answered.any() else (None, None)
    )
    miscalibration = None
    if confidences is not None and is_answered.any():
        miscalibration = calibration_error((truth == predicted)[is_answered], confidences[is_answered])
    return Evaluation(
        documents=len(truth),
        accuracy=estimate(right.sum(axis=1) / sizes.sum(axis=1)),
        macro_f1=estimate(f1.sum(axis=1) / present),
        classes={
            name: ClassScores(estimate(precision[:, at]), estimate(recall[:, at]), estimate(f1[:, at]), size)
            for at, (name, size) in enumerate(zip(names, sizes[0].tolist(), strict=True))
        },
        confusion=observed[:, :count],
        unanswered=observed[:, count],
        commonest=names[commonest],
        commonest_share=float(sizes[0, commonest] / len(truth)),
        # A model that tells the classes apart has a mean recall clearly above chance, whatever their shares.
        beats_commonest=estimate((recall.sum(axis=1) - 1) / present).low > 0,
        calibration_error=miscalibration,
        mean_absolute_error=error,
        kappa=kappa,
    )


def evaluate_out_of_fold(examples: Examples, found: OutOfFold, kind: Kind, crosses: bool) -> Evaluation:
    """Measure the labels that are given out, which is none where there is no evidence."""
    rows, predictions = found
    return evaluate(
        examples.targets[rows], predictions.answers, kind, predictions.confidences, examples.units()[rows], crosses
    )


def _rating_measures(tables: Ids, names: Sequence[Any]) -> tuple[Vector, Vector]:
    """Mean absolute error, in steps unless the ratings are numbers, and weighted kappa."""
    steps = np.arange(len(names))
    totals = tables.sum(axis=(1, 2))
    values = steps if any(isinstance(name, str) for name in names) else np.array(names, float)
    error = _ratio((tables * np.abs(values[:, None] - values)).sum(axis=(1, 2)), totals)
    squares = (steps[:, None] - steps) ** 2
    by_chance = _ratio(np.einsum("bi,bj,ij->b", tables.sum(axis=2), tables.sum(axis=1), squares), totals)
    return error, _ratio(by_chance - (tables * squares).sum(axis=(1, 2)), by_chance)


def calibration_error(is_right: np.ndarray, confidences: Vector) -> float:
    """The mean gap between confidence and accuracy, over ten bins of equal width."""
    bins = np.minimum(confidences * _CALIBRATION_BINS, _CALIBRATION_BINS - 1).astype(np.intp)
    return float(np.abs(np.bincount(bins, confidences - is_right)).sum() / len(bins))


class Agreement(NamedTuple):
    """Counts of sentences, in documents that have rationales. Those of several parts add up."""

    shared: int = 0
    extracted: int = 0
    marked: int = 0
    sentences: int = 0

    @classmethod
    def of(cls, extracted: np.ndarray, marked: np.ndarray, offsets: Ids) -> "Agreement":
        counted = np.repeat(np.diff(np.cumulative_sum(marked, include_initial=True)[offsets]) > 0, np.diff(offsets))
        return cls(*(int(np.sum(flags & counted)) for flags in (extracted & marked, extracted, marked, counted)))

    @classmethod
    def total(cls, parts: Sequence["Agreement"]) -> "Agreement":
        return cls(*map(sum, zip(*parts, strict=True)))

    @property
    def precision(self) -> float:
        return self.shared / max(self.extracted, 1)

    @property
    def recall(self) -> float:
        return self.shared / max(self.marked, 1)

    @property
    def f1(self) -> float:
        return 2 * self.shared / max(self.extracted + self.marked, 1)

    @property
    def f1_of_random(self) -> float:
        """What as many sentences, drawn at random, are expected to score."""
        return 2 * self.extracted * self.marked / max(self.sentences * (self.extracted + self.marked), 1)

    @property
    def f1_of_all(self) -> float:
        return 2 * self.marked / max(self.sentences + self.marked, 1)


def _resampled(confusion: Ids, cells: Ids, units: Ids | None) -> Ids:
    random = np.random.default_rng(0)
    total = len(cells)
    if units is None or len(np.unique(units)) == total:
        return random.multinomial(total, confusion.ravel() / total, _RESAMPLES).reshape(-1, *confusion.shape)
    # Units of one document, usually most of them, are drawn by their cell alone.
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    is_alone = sizes[units] == 1
    larger, members = np.unique(units[~is_alone], return_inverse=True)
    counts: Vector = np.append(np.bincount(cells[is_alone], minlength=confusion.size), np.ones(len(larger)))
    tables = []
    for _ in range(_RESAMPLES):
        drawn = random.multinomial(len(sizes), counts / len(sizes))
        together = np.bincount(cells[~is_alone], drawn[confusion.size :][members], confusion.size)
        tables.append(drawn[: confusion.size] + together.astype(np.int64))
    return np.reshape(tables, (-1, *confusion.shape))


def _unseen(observed: Ids) -> Ids:
    """One more right and one more wrong document, on average, for each resample.

    Without them, a few documents that are all right would give an interval of no width.
    """
    occurs = observed.sum(axis=1) > 0
    right = np.eye(*observed.shape) * occurs[:, None]
    wrong = np.outer(occurs, np.append(occurs | observed[:, :-1].any(axis=0), False)) - right
    if not wrong.any():
        wrong[occurs, -1] = 1
    return np.random.default_rng(1).poisson(right / right.sum() + wrong / wrong.sum(), (_RESAMPLES, *observed.shape))


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> Vector:
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


def _stretch_for_crossing(confusion: Ids) -> float:
    """Across folds, each of two documents trains the model that tests the other, so their errors go together.

    On noise that doubles the variance (Bates, Hastie and Tibshirani, 2024). It fades as errors fall below chance.
    """
    total = confusion.sum()
    by_chance = 1 - np.sum(confusion.sum(axis=1) * confusion[:, :-1].sum(axis=0)) / total**2
    errors = 1 - confusion.trace() / total
    return float(np.sqrt(1 + min(errors / by_chance, 1))) if by_chance else 1.0


def _interval(values: Vector, stretch: float) -> Estimate:
    """The first value is the data's own, and the rest are those of the resamples."""
    value = float(values[0])
    ordered = np.sort(values[1:])
    tail = _RESAMPLES // 40
    low = value - stretch * max(value - float(ordered[tail]), 0)
    high = value + stretch * max(float(ordered[-1 - tail]) - value, 0)
    # Stretching must not take a share past 0 or 1.
    return Estimate(value, low if ordered[0] < 0 else max(low, 0.0), high if ordered[-1] > 1 else min(high, 1.0))
