"""How good some predictions are. `train`, `evaluate` and experiments all measure here.

Every measure comes from a confusion matrix, so that a thousand resampled ones are measured at once.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from svmsle.engine.blocks import Ids, Vector
from svmsle.learning.labels import Targets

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

    `calibration_error` needs probabilities, and the last two are for ratings. `kappa` has quadratic weights.
    """

    documents: int
    accuracy: Estimate
    macro_f1: Estimate
    classes: dict[Any, ClassScores]
    confusion: Ids
    commonest: Any
    commonest_share: float
    beats_commonest: bool
    calibration_error: float | None
    mean_absolute_error: Estimate | None
    kappa: Estimate | None


def evaluate(
    truth: Targets,
    predicted: Targets,
    names: Sequence[Any],
    ordinal: bool = False,
    confidences: Vector | None = None,
    units: Ids | None = None,
) -> Evaluation:
    """`confidences` are the probabilities of the predicted classes. Documents of one unit are resampled together."""
    count = len(names)
    confusion = np.bincount(truth * count + predicted, minlength=count**2).reshape(count, count)
    tables = np.concatenate([confusion[None], _resampled(confusion, truth * count + predicted, units)])
    right, sizes, guesses = tables.diagonal(axis1=1, axis2=2), tables.sum(axis=2), tables.sum(axis=1)
    totals = sizes.sum(axis=1)
    precision, recall, f1 = _ratio(right, guesses), _ratio(right, sizes), _ratio(2 * right, sizes + guesses)
    accuracy, macro_f1 = right.sum(axis=1) / totals, f1.sum(axis=1) / np.count_nonzero(sizes + guesses, axis=1)
    commonest = int(sizes[0].argmax())
    # A model that tells the classes apart has a mean recall clearly above chance, whatever their shares.
    present = np.count_nonzero(sizes, axis=1)
    is_above_chance = _estimate(recall.sum(axis=1) / present - 1 / present).low > 0
    error = kappa = None
    if ordinal:
        values = np.arange(count) if any(isinstance(name, str) for name in names) else np.array(names, float)
        error = _estimate((tables * np.abs(values[:, None] - values)).sum(axis=(1, 2)) / totals)
        squares = (np.arange(count)[:, None] - np.arange(count)) ** 2
        by_chance = np.einsum("bi,bj,ij->b", sizes, guesses, squares) / totals
        kappa = _estimate(_ratio(by_chance - (tables * squares).sum(axis=(1, 2)), by_chance))
    return Evaluation(
        documents=len(truth),
        accuracy=_estimate(accuracy),
        macro_f1=_estimate(macro_f1),
        classes={
            name: ClassScores(*(_estimate(own[:, at]) for own in (precision, recall, f1)), int(sizes[0, at]))
            for at, name in enumerate(names)
        },
        confusion=confusion,
        commonest=names[commonest],
        commonest_share=float(sizes[0, commonest] / len(truth)),
        beats_commonest=is_above_chance,
        calibration_error=None if confidences is None else calibration_error(truth == predicted, confidences),
        mean_absolute_error=error,
        kappa=kappa,
    )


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
        return cls(*(int(np.sum(own & counted)) for own in (extracted & marked, extracted, marked, counted)))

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
    random, total = np.random.default_rng(0), len(cells)
    if units is None or len(np.unique(units)) == total:
        return random.multinomial(total, confusion.ravel() / total, _RESAMPLES).reshape(-1, *confusion.shape)
    # Units of one document, usually most of them, are drawn by their cell alone.
    _, units, sizes = np.unique(units, return_inverse=True, return_counts=True)
    is_alone = sizes[units] == 1
    larger, own = np.unique(units[~is_alone], return_inverse=True)
    counts = np.append(np.bincount(cells[is_alone], minlength=confusion.size), np.ones(len(larger)))
    tables = []
    for _ in range(_RESAMPLES):
        drawn = random.multinomial(len(sizes), counts / len(sizes))
        together = np.bincount(cells[~is_alone], drawn[confusion.size :][own], confusion.size)
        tables.append(drawn[: confusion.size] + together.astype(np.int64))
    return np.reshape(tables, (-1, *confusion.shape))


def _ratio(parts: np.ndarray, wholes: np.ndarray) -> Vector:
    return np.divide(parts, wholes, out=np.zeros(parts.shape), where=wholes > 0)


def _estimate(values: Vector) -> Estimate:
    """The first value is the data's own, and the rest are those of the resamples."""
    return Estimate(float(values[0]), *np.quantile(values[1:], [0.025, 0.975]).tolist())
