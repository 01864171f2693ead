"""How good some predictions are. `train`, `evaluate` and experiments all measure here.

Documents with the same true and predicted labels make an *outcome*. Every measure comes from the outcomes' counts,
so that a thousand resamples are measured at once.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import UNLABELLED, Classes, Targets, are_right, has_label
from svmsle.data.examples import Examples
from svmsle.model.kinds import Kind
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.training.folds import OutOfFold

_RESAMPLES = 1000
_RESAMPLES_AT_ONCE = 50
_CALIBRATION_BINS = 10
_ASKED_PRECISIONS = 0.8, 0.9, 0.95, 0.99


class Estimate(NamedTuple):
    """A measure and its 95% interval."""

    value: float
    low: float
    high: float


class ClassScores(NamedTuple):
    precision: Estimate
    recall: Estimate
    f1: Estimate
    documents: int
    predicted: int


class NumberErrors(NamedTuple):
    """For ratings and scores: the mean absolute errors of the expected values, and of the best constant."""

    expected: Estimate
    constant: float
    correlation: float | None
    beats_constant: bool


class Coverage(NamedTuple):
    """The share of the documents that are labelled when a precision is asked for, and how many of those are right."""

    min_precision: float
    share: float
    precision: float | None


class Evaluation(NamedTuple):
    """`confusion` has a row for each true class. Macro-F1 is over the classes that occur or are predicted.

    `unanswered` counts, for each true class, the documents that got no label. They are not in `confusion`. They
    count as mistakes, except in the last three measures, which leave them out.
    `calibration_error` needs probabilities. The error and `kappa`, which has quadratic weights, are for ratings.
    Codes have no `confusion`, but have micro and macro `means`, and a document is right if all its codes are.
    """

    documents: int
    accuracy: Estimate
    macro_f1: Estimate
    classes: dict[Any, ClassScores]
    confusion: Ids | None
    unanswered: Ids
    commonest: Any
    commonest_share: float
    beats_commonest: bool
    calibration_error: float | None
    mean_absolute_error: Estimate | None
    kappa: Estimate | None
    means: dict[str, Estimate]
    numbers: NumberErrors | None = None
    coverage: tuple[Coverage, ...] = ()
    # Then the classes are mere steps, and only `numbers` matters.
    is_of_scores: bool = False


def evaluate(
    truth: Targets,
    predicted: Targets,
    kind: Kind,
    stated: Vector | None = None,
    units: Ids | None = None,
    crosses: bool = False,
) -> Evaluation:
    """A negative prediction is no label. `stated` are the predictions' probabilities.

    Documents of one unit are resampled together. If the prediction `crosses` folds, the intervals allow for that.
    """
    classes = kind.classes
    totals = _Totals.of(truth, predicted, classes, units)
    estimate = partial(_interval, stretch=totals.stretch_for_crossing() if crosses else 1.0)
    precision = _ratio(totals.right, totals.guesses)
    recall = _ratio(totals.right, totals.sizes)
    f1 = _ratio(2 * totals.right, totals.sizes + totals.guesses)
    # Means are over the classes that the documents have, which are the same for every system.
    present = np.maximum(np.count_nonzero(totals.sizes, axis=1), 1)
    commonest = int(totals.sizes[0].argmax())

    is_answered = has_label(predicted)
    error = kappa = miscalibration = confusion = None
    means = {}
    if kind.is_rating and is_answered.any():
        error, kappa = map(estimate, totals.rating_measures())
    if classes.are_codes:
        means = {
            "micro_precision": estimate(_ratio(totals.right.sum(axis=1), totals.guesses.sum(axis=1))),
            "micro_recall": estimate(_ratio(totals.right.sum(axis=1), totals.sizes.sum(axis=1))),
            "micro_f1": estimate(_ratio(2 * totals.right.sum(axis=1), (totals.sizes + totals.guesses).sum(axis=1))),
            "macro_precision": estimate(precision.sum(axis=1) / present),
            "macro_recall": estimate(recall.sum(axis=1) / present),
        }
    else:
        cells = truth[is_answered] * len(classes) + predicted[is_answered]
        confusion = np.bincount(cells, minlength=len(classes) ** 2).reshape(len(classes), -1)
    if stated is not None and is_answered.any():
        came_true = truth > 0 if classes.are_codes else truth == predicted
        miscalibration = calibration_error(came_true[is_answered].ravel(), stated[is_answered].ravel())
    return Evaluation(
        documents=len(truth),
        accuracy=estimate(totals.all_right / totals.documents),
        macro_f1=estimate(f1.sum(axis=1) / present),
        classes={
            name: ClassScores(
                precision=estimate(precision[:, at]),
                recall=estimate(recall[:, at]),
                f1=estimate(f1[:, at]),
                documents=int(totals.sizes[0, at]),
                predicted=int(totals.guesses[0, at]),
            )
            for at, name in enumerate(classes.names)
        },
        confusion=confusion,
        unanswered=classes.counts(truth[~is_answered]).astype(np.int64),
        commonest=classes.names[commonest],
        commonest_share=float(totals.sizes[0, commonest] / len(truth)),
        beats_commonest=estimate(totals.informedness().sum(axis=1)).low > 0,
        calibration_error=miscalibration,
        mean_absolute_error=error,
        kappa=kappa,
        means=means,
        is_of_scores=classes.are_scores,
    )


class _Totals(NamedTuple):
    """A row for the documents themselves, and then one for each resample. Four have a column for each class."""

    right: Vector
    sizes: Vector
    guesses: Vector
    answered: Vector
    documents: Vector
    all_right: Vector
    absolute_errors: Vector
    squared_steps: Vector

    @classmethod
    def of(cls, truth: Targets, predicted: Targets, classes: Classes, units: Ids | None) -> "_Totals":
        from scipy import sparse

        pairs, outcome_of = np.unique(np.stack([truth, predicted], axis=1), axis=0, return_inverse=True)
        unseen = _unseen_outcomes(truth, classes)
        truth, predicted = np.concatenate([pairs, unseen]).swapaxes(0, 1)
        has_class, is_given = (sparse.csr_array(classes.presence(labels)) for labels in (truth, predicted))
        is_answered = has_label(predicted)
        errors = steps = np.zeros(len(truth))
        if truth.ndim == 1:
            values = classes.as_numbers()
            errors = np.abs(values[truth] - values[predicted]) * is_answered
            steps = (truth - predicted) ** 2.0 * is_answered
        for_documents = np.column_stack([np.ones(len(truth)), are_right(predicted, truth), errors, steps])
        by_class = [has_class.multiply(is_given), has_class, is_given, has_class.multiply(is_answered[:, None])]
        facts = sparse.hstack([*by_class, sparse.csr_array(for_documents)], "csr", np.float64)

        observed, added = facts[: len(pairs)], facts[len(pairs) :]
        totals = np.vstack(
            [np.bincount(outcome_of.ravel()) @ observed, _resampled(observed, outcome_of.ravel(), units)]
        )
        totals[1:] += np.random.default_rng(1).poisson(2 / len(unseen), (_RESAMPLES, len(unseen))) @ added
        return cls(*np.split(totals[:, :-4], 4, axis=1), *totals[:, -4:].T)

    def informedness(self) -> Vector:
        """Each class's recall less the share of other documents that are given it, which is 0 for any guessing."""
        false_alarms = _ratio(self.guesses - self.right, self.documents[:, None] - self.sizes)
        return (_ratio(self.right, self.sizes) - false_alarms) * (self.sizes > 0)

    def stretch_for_crossing(self) -> float:
        """Across folds, each of two documents trains the model that tests the other, so their errors go together.

        On noise that doubles the variance (Bates, Hastie and Tibshirani, 2024). It fades as errors fall below chance.
        """
        slips = np.sum(self.sizes[0] + self.guesses[0] - 2 * self.right[0])
        by_chance = np.sum(self.sizes[0] + self.guesses[0] - 2 * self.sizes[0] * self.guesses[0] / self.documents[0])
        return float(np.sqrt(1 + min(slips / by_chance, 1))) if by_chance else 1.0

    def rating_measures(self) -> tuple[Vector, Vector]:
        """Mean absolute error, in steps unless the ratings are numbers, and weighted kappa."""
        answered = self.answered.sum(axis=1)
        steps = np.arange(self.sizes.shape[1])
        by_chance = _ratio(((self.answered @ (steps[:, None] - steps) ** 2) * self.guesses).sum(axis=1), answered)
        return _ratio(self.absolute_errors, answered), _ratio(by_chance - self.squared_steps, by_chance)


def _unseen_outcomes(truth: Targets, classes: Classes) -> Targets:
    """Right and wrong outcomes, of which each resample gets one each on average.

    Without them, a few documents that are all right would give an interval of no width.
    """
    occurring = np.flatnonzero(classes.counts(truth))
    if classes.are_codes:
        alone = np.eye(len(classes), dtype=np.int64)[occurring if len(occurring) else [0]]
        pairs = [(alone, alone), (alone, alone), (alone, 0 * alone), (0 * alone, alone)]
    else:
        others = np.roll(occurring, 1) if len(occurring) > 1 else np.array([UNLABELLED])
        pairs = [(occurring, occurring), (occurring, others)]
    return np.concatenate([np.stack(pair, axis=1) for pair in pairs])


def _resampled(facts: Any, outcome_of: Ids, units: Ids | None) -> Vector:
    """The sums of the outcomes' facts in each resample. Units of one document are drawn by their outcome alone."""
    from scipy import sparse

    if units is None:
        units = np.arange(len(outcome_of))
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    is_alone = sizes[units] == 1
    larger, members = np.unique(units[~is_alone], return_inverse=True)
    contents = sparse.csr_array(
        (np.ones(len(members)), (members, outcome_of[~is_alone])), (len(larger), facts.shape[0])
    )
    facts = sparse.vstack([facts, contents @ facts], "csr")
    counts: Vector = np.append(np.bincount(outcome_of[is_alone], minlength=contents.shape[1]), np.ones(len(larger)))
    random = np.random.default_rng(0)
    draws = (
        random.multinomial(len(sizes), counts / len(sizes), _RESAMPLES_AT_ONCE)
        for _ in range(_RESAMPLES // _RESAMPLES_AT_ONCE)
    )
    return np.vstack([drawn @ facts for drawn in draws])


class Truth(NamedTuple):
    """What predictions are measured against. Documents of one unit are not independent."""

    targets: Targets
    units: Ids
    exact_scores: Vector | None = None

    @classmethod
    def of(cls, examples: Examples) -> "Truth":
        return cls(examples.targets, examples.units(), examples.exact_scores)

    def pick(self, rows: Ids | Mask) -> "Truth":
        return Truth(
            self.targets[rows], self.units[rows], None if self.exact_scores is None else self.exact_scores[rows]
        )


def evaluate_predictions(truth: Truth, predictions: Predictions, kind: Kind, crosses: bool) -> Evaluation:
    """Measure the labels that are given out, which is none where there is no evidence."""
    evaluation = evaluate(truth.targets, predictions.answers, kind, predictions.stated, truth.units, crosses)
    if (expected := kind.expected(predictions.probabilities)) is not None:
        evaluation = evaluation._replace(numbers=number_errors(truth, expected, kind.classes))
    if not predictions.precisions.any() or kind.classes.are_scores:
        return evaluation
    is_right = are_right(predictions.answers, truth.targets)
    given = {asked: predictions.precisions >= asked for asked in _ASKED_PRECISIONS}
    coverage = [
        Coverage(asked, float(rows.mean()), float(is_right[rows].mean()) if rows.any() else None)
        for asked, rows in given.items()
    ]
    return evaluation._replace(coverage=tuple(coverage))


def evaluate_out_of_fold(examples: Examples, found: OutOfFold, kind: Kind, crosses: bool) -> Evaluation:
    return evaluate_predictions(Truth.of(examples).pick(found.rows), found.predictions, kind, crosses)


def number_errors(truth: Truth, predicted: Vector, classes: Classes) -> NumberErrors:
    numbers = classes.as_numbers()[truth.targets] if truth.exact_scores is None else truth.exact_scores
    errors = np.abs(numbers - predicted)
    constant_errors = np.abs(numbers - np.median(numbers))
    error = _mean(errors, truth.units)
    return NumberErrors(
        expected=error._replace(low=max(error.low, 0.0)),
        constant=float(constant_errors.mean()),
        correlation=float(np.corrcoef(numbers, predicted)[0, 1]) if np.ptp(numbers) and np.ptp(predicted) else None,
        beats_constant=_mean(constant_errors - errors, truth.units).low > 0,
    )


def _mean(values: Vector, units: Ids) -> Estimate:
    """With a normal interval, from the variance between units."""
    mean = float(values.mean())
    half = 1.96 * float(np.linalg.norm(np.bincount(units, values - mean))) / len(values)
    return Estimate(mean, mean - half, mean + half)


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
        """For codes, both masks have a column for each."""
        running = np.cumulative_sum(marked, axis=0, include_initial=True)
        counted = np.repeat(np.diff(running[offsets], axis=0) > 0, np.diff(offsets), axis=0)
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


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> Vector:
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


def _interval(values: Vector, stretch: float) -> Estimate:
    """The first value is the data's own, and the rest are those of the resamples."""
    value = float(values[0])
    ordered = np.sort(values[1:])
    tail = _RESAMPLES // 40
    low = value - stretch * max(value - float(ordered[tail]), 0)
    high = value + stretch * max(float(ordered[-1 - tail]) - value, 0)
    # Stretching must not take a share past 0 or 1.
    return Estimate(value, low if ordered[0] < 0 else max(low, 0.0), high if ordered[-1] > 1 else min(high, 1.0))
