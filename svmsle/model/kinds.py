"""The kinds of label. Each knows how it is made of the engine's two-class models.

A sentence can speak for a *side*: one of the classes or, for ratings, down or up.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce
from typing import Any, ClassVar, NamedTuple

import numpy as np

from svmsle.data.classes import Classes, Targets
from svmsle.data.steps import digits_for
from svmsle.engine.corpus import Labels
from svmsle.engine.model import labels_of
from svmsle.errors import InputError
from svmsle.model.calibration import Calibration, softmax
from svmsle.runtime.arrays import Ids, Mask, Vector

# Missing a class costs its share to the minus this. At 0, a rare class is predicted too seldom for its F1.
_RARE_CLASS_FAVOUR = 1 / 3
# Documents that lack more than this share of the training ratings cannot place the thresholds between them.
_MOST_ABSENT = 0.05
# What a label's lead over the next class counts for in its sureness, beside its own score.
_LEAD_WEIGHT = 0.5
# No code is given at a lower probability.
_LEAST_THRESHOLD = 0.15


class HeldOutMargins(NamedTuple):
    """What thresholds are learnt from. `importance` has the user's weight for each class, if there are any."""

    margins: Vector
    targets: Targets
    weights: Vector
    training_shares: Vector
    importance: Vector | None


@dataclass(frozen=True)
class Kind(ABC):
    classes: Classes

    is_rating: ClassVar[bool] = False
    # Whether a sentence speaks for one of two opposite sides, as a verdict does.
    is_two_sided: ClassVar[bool] = False
    # The standard deviation of the prior on an intercept, which keeps it finite when the classes are separable.
    intercept_spread: ClassVar[float] = 2.0

    @property
    @abstractmethod
    def model_count(self) -> int: ...

    @abstractmethod
    def signs(self, targets: Targets, model: int) -> Labels:
        """The labels that one of the models learns."""

    @abstractmethod
    def class_scores(self, margins: Vector) -> Vector: ...

    @abstractmethod
    def support(self, polar: Vector) -> Vector:
        """From each model's polarity to a column for each side."""

    @abstractmethod
    def subjectivity(self, subjective: Vector) -> Vector:
        """From each model's subjectivity to a column for each side."""

    @abstractmethod
    def side_models(self, side: int) -> dict[int, float]:
        """The models whose polarity makes a side's support, and the factor on each."""

    @abstractmethod
    def sides_of(self, targets: Targets, margins: Vector) -> Ids:
        """The side that explains each document's class."""

    @abstractmethod
    def offsets_for_shares(self, margins: Vector, shares: Vector, weights: Vector | None = None) -> Vector:
        """Offsets that give about these shares of the documents to each class."""

    @abstractmethod
    def thresholds(self, offsets: Vector) -> Vector:
        """The same offsets as a reader would have them: the margins at which the label changes."""

    @abstractmethod
    def model_in(self, prior: Kind, model: int) -> tuple[int, float] | None:
        """Which of a prior's models stands for one of ours, and with what sign. None if the classes differ."""

    @property
    def side_names(self) -> tuple[Any, ...]:
        return self.classes.names

    @property
    def side_titles(self) -> tuple[Any, ...]:
        return self.side_names

    def plain_offsets(self) -> Vector:
        return np.zeros(len(self.classes))

    def presence(self, targets: Targets) -> Mask:
        """A column for each model: whether it should find each document positive."""
        return np.column_stack([self.signs(targets, model) == 1 for model in range(self.model_count)])

    def sides_present(self, targets: Targets, margins: Vector) -> Mask:
        """A column for each side: whether it explains each document's label."""
        return self.sides_of(targets, margins)[:, None] == np.arange(len(self.side_names))

    def balancing(self, shares: Vector) -> Vector:
        """The weights that make the classes equally important."""
        return 1 / shares

    def precedence(self) -> Ids:
        """The classes in Python's order, in which they win a tie, as scikit-learn expects."""
        return np.array(sorted(range(len(self.classes)), key=self.classes.names.__getitem__))

    def labels(self, scores: Vector, precedence: Ids) -> Targets:
        return precedence[scores[:, precedence].argmax(axis=1)]

    def probabilities(self, logits: Vector) -> Vector:
        return softmax(logits)

    def expected(self, probabilities: Vector) -> Vector | None:
        """Each document's mean rating, where the classes are such."""
        return None

    def named(self, answers: Targets, probabilities: Vector) -> list[Any]:
        """The labels as users get them."""
        return self.classes.named(answers)

    def sureness(self, scores: Vector, labels: Targets, probabilities: Vector) -> Vector:
        """What documents are declined by: the higher, the likelier that the label is right."""
        return probabilities[np.arange(len(labels)), labels]

    def calibration(self, held_out: HeldOutMargins) -> Calibration:
        scores = self.class_scores(held_out.margins)
        return Calibration.fit(
            scores, held_out.targets, held_out.weights, held_out.training_shares, self.intercept_spread
        )

    def learnt_offsets(self, held_out: HeldOutMargins, calibration: Calibration) -> Vector:
        costs = held_out.importance
        return calibration.offsets(held_out.training_shares**-_RARE_CLASS_FAVOUR if costs is None else costs)


class ManyClasses(Kind):
    """A model for each class, against the rest."""

    # The classes' scores are alike already, and each has too few held-out documents to say much more.
    intercept_spread = 0.2

    @property
    def model_count(self) -> int:
        return len(self.classes)

    def signs(self, targets: Targets, model: int) -> Labels:
        return labels_of(targets == model)

    def class_scores(self, margins: Vector) -> Vector:
        return np.ascontiguousarray(margins)

    def support(self, polar: Vector) -> Vector:
        return np.ascontiguousarray(polar)

    def subjectivity(self, subjective: Vector) -> Vector:
        return np.ascontiguousarray(subjective)

    def side_models(self, side: int) -> dict[int, float]:
        return {side: 1.0}

    def sides_of(self, targets: Targets, margins: Vector) -> Ids:
        return targets

    def sureness(self, scores: Vector, labels: Targets, probabilities: Vector) -> Vector:
        """A text of no known class can lead by far, but its label's own score stays low. So both count."""
        best, second = np.partition(scores, -2, axis=1)[:, :-3:-1].T
        chosen = scores[np.arange(len(labels)), labels]
        return chosen + _LEAD_WEIGHT * (chosen - np.where(chosen == best, second, best))

    def offsets_for_shares(self, margins: Vector, shares: Vector, weights: Vector | None = None) -> Vector:
        return -np.array([np.quantile(column, 1 - share) for column, share in zip(margins.T, shares, strict=True)])

    def thresholds(self, offsets: Vector) -> Vector:
        return 0.0 - offsets

    def model_in(self, prior: Kind, model: int) -> tuple[int, float] | None:
        if type(prior) is not type(self) or set(prior.classes.names) != set(self.classes.names):
            return None
        return prior.classes.names.index(self.classes.names[model]), 1.0


class SeveralLabels(ManyClasses):
    """A model and a threshold for each code, which is present or absent whatever the others are."""

    def signs(self, targets: Targets, model: int) -> Labels:
        return labels_of(targets[:, model] > 0)

    def sides_present(self, targets: Targets, margins: Vector) -> Mask:
        return targets > 0

    def balancing(self, shares: Vector) -> Vector:
        return (1 - shares) / shares

    def precedence(self) -> Ids:
        return np.arange(len(self.classes))

    def labels(self, scores: Vector, precedence: Ids) -> Targets:
        return (scores > 0).astype(np.int64)

    def probabilities(self, logits: Vector) -> Vector:
        return np.exp(-np.logaddexp(0, -logits))

    def sureness(self, scores: Vector, labels: Targets, probabilities: Vector) -> Vector:
        return np.where(labels, probabilities, 1 - probabilities).prod(axis=1)

    def calibration(self, held_out: HeldOutMargins) -> Calibration:
        return Calibration.fit_each(held_out.margins, held_out.targets > 0, held_out.weights)

    def learnt_offsets(self, held_out: HeldOutMargins, calibration: Calibration) -> Vector:
        """F1 is best at a probability of half the best F1 (Lipton, Elkan and Naryanaswamy, 2014)."""
        if held_out.importance is not None:
            return (calibration.intercepts + np.log(held_out.importance)) / calibration.sharpness
        chances = np.sort(self.probabilities(calibration.logits(held_out.margins)), axis=0)[::-1]
        predicted = np.arange(1, len(chances) + 1)[:, None]
        thresholds = (np.cumsum(chances, axis=0) / (predicted + chances.sum(axis=0))).max(axis=0)
        # A code that cannot be learnt would have its best F1 from being given to every document.
        thresholds = np.maximum(thresholds, _LEAST_THRESHOLD)
        return (calibration.intercepts - np.log(thresholds / (1 - thresholds))) / calibration.sharpness


class _Scale(Kind):
    """A model for each step up the scale. Their mean margin places a document on it."""

    is_two_sided = True

    @property
    def model_count(self) -> int:
        return len(self.classes) - 1

    def signs(self, targets: Targets, model: int) -> Labels:
        return labels_of(targets > model)

    def class_scores(self, margins: Vector) -> Vector:
        return _row_means(margins) * np.arange(len(self.classes))

    def support(self, polar: Vector) -> Vector:
        return _row_means(polar) * [-1.0, 1.0]

    def subjectivity(self, subjective: Vector) -> Vector:
        return _row_means(subjective).repeat(2, axis=1)

    def side_models(self, side: int) -> dict[int, float]:
        return dict.fromkeys(range(self.model_count), (1 if side else -1) / self.model_count)

    def sides_of(self, targets: Targets, margins: Vector) -> Ids:
        """The middle rating takes the side that the document leans to."""
        above_middle = 2 * targets - self.model_count
        return (np.where(above_middle == 0, _row_means(margins)[:, 0], above_middle) > 0).astype(np.int64)

    def plain_offsets(self) -> Vector:
        """The cuts are evenly spread over the margins from -1 to 1."""
        return _offsets_for_cuts(np.linspace(-1, 1, len(self.classes) + 1)[1:-1])

    def offsets_for_shares(self, margins: Vector, shares: Vector, weights: Vector | None = None) -> Vector:
        places = _row_means(margins)[:, 0]
        order = np.argsort(places, kind="stable")
        weights = np.ones(len(places)) if weights is None else weights[order]
        share_below = (np.cumsum(weights) - weights / 2) / weights.sum()
        return _offsets_for_cuts(np.interp(np.cumsum(shares)[:-1], share_below, places[order]))

    def thresholds(self, offsets: Vector) -> Vector:
        return 0.0 - np.diff(offsets)


class TwoClasses(_Scale):
    def model_in(self, prior: Kind, model: int) -> tuple[int, float] | None:
        signs = {self.classes.names: (0, 1.0), self.classes.names[::-1]: (0, -1.0)}
        return signs.get(prior.classes.names) if isinstance(prior, TwoClasses) else None


class Ratings(_Scale):
    is_rating = True

    @property
    def side_names(self) -> tuple[Any, ...]:
        return "down", "up"

    @property
    def side_titles(self) -> tuple[Any, ...]:
        return "a lower rating", "a higher rating"

    def expected(self, probabilities: Vector) -> Vector:
        return reduce(np.add, probabilities.T * self.classes.as_numbers()[:, None])

    def learnt_offsets(self, held_out: HeldOutMargins, calibration: Calibration) -> Vector:
        """Each rating is predicted as often as it occurs. The likeliest one would seldom be in the middle."""
        margins, targets, weights, training_shares, importance = held_out
        found = np.bincount(targets, weights, len(self.classes))
        if training_shares[found == 0].sum() > _MOST_ABSENT:
            return self.plain_offsets()
        factors = np.ones(len(found)) if importance is None else importance
        # Validation documents need not have the training shares, which count here as one more document.
        wanted = (found + training_shares) * factors
        return self.offsets_for_shares(margins, wanted / wanted.sum(), weights * factors[targets])

    def model_in(self, prior: Kind, model: int) -> tuple[int, float] | None:
        return (model, 1.0) if prior.is_rating and prior.classes.names == self.classes.names else None


class NumericScores(Ratings):
    """Numbers, which are learnt as ratings of a few steps. The label is the expected number."""

    @property
    def side_titles(self) -> tuple[Any, ...]:
        return "a lower score", "a higher score"

    def named(self, answers: Targets, probabilities: Vector) -> list[Any]:
        numbers = self.expected(probabilities).round(digits_for(self.classes.as_numbers())).tolist()
        return [number if answer >= 0 else None for number, answer in zip(numbers, answers.tolist(), strict=True)]


def check_kind(multi_label: bool, ordinal: bool) -> None:
    if multi_label and ordinal:
        raise InputError("ratings are one label for a document, so they cannot be multi-label")


def kind_of(classes: Classes, ordinal: bool = False) -> Kind:
    check_kind(classes.are_codes, ordinal)
    if classes.are_codes:
        return SeveralLabels(classes)
    if classes.are_scores:
        return NumericScores(classes)
    if len(classes) == 2:
        return TwoClasses(classes)
    return Ratings(classes) if ordinal else ManyClasses(classes)


def _row_means(columns: Vector) -> Vector:
    """One column, with the same bits for a row in any batch, which NumPy's `mean` does not promise."""
    return reduce(np.add, columns.T)[:, None] / columns.shape[1]


def _offsets_for_cuts(cuts: Vector) -> Vector:
    """Offsets under which each class of a scale overtakes the one below at its cut."""
    return np.cumulative_sum(0.0 - cuts, include_initial=True)
