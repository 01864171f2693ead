"""The one rule from the models' margins to labels and probabilities, and how held-out documents set it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from svmsle.data.labels import Targets
from svmsle.model.kinds import Scheme, weighted_sums
from svmsle.runtime.arrays import Ids, Mask, Vector

# A typical sharpness on real text. Calibration starts from it, and leans on it where documents are few.
USUAL_SHARPNESS = 3.0
_OFFSET_SPREAD = 2.0
# The classes' shares count to the power 1 - this. At 0, a rare class is predicted too seldom for its F1.
_RARE_CLASS_FAVOUR = 1 / 3
# Documents that lack more than this share of the training ratings cannot place the thresholds between them.
_MOST_ABSENT = 0.05


class Verdicts(NamedTuple):
    """Each document's class, and a score and a probability for every class. The class is the highest of both."""

    labels: Targets
    scores: Vector
    probabilities: Vector
    has_evidence: Mask

    def leads(self, targets: Targets) -> Vector:
        """How far each document's target scores above the best other class."""
        rows, others = np.arange(len(targets)), self.scores.copy()
        others[rows, targets] = -np.inf
        return self.scores[rows, targets] - others.max(axis=1)

    @property
    def margins(self) -> Vector:
        """With two classes, the lead of the second. With more, the lead of the predicted one."""
        return self.scores[:, 1] - self.scores[:, 0] if self.scores.shape[1] == 2 else self.leads(self.labels)


@dataclass(frozen=True, eq=False)
class Rule:
    """A class scores its votes plus its offset, and probabilities are the softmax of sharpness × the scores.

    `precedence` lists the classes in the order in which they win a tie. A document with no evidence gets the
    training `shares`, if those are known.
    """

    scheme: Scheme
    precedence: Ids
    offsets: Vector
    sharpness: float = USUAL_SHARPNESS
    shares: Vector | None = None
    is_calibrated: bool = False

    @classmethod
    def plain(cls, scheme: Scheme, names: tuple, shares: Vector | None = None) -> Rule:
        """Every threshold is 0 or, for ratings, they are evenly spread over the margins from -1 to 1."""
        cuts = np.linspace(-1, 1, scheme.classes + 1)[1:-1] * scheme.is_scale
        precedence = np.array(sorted(range(len(names)), key=names.__getitem__))
        return cls(scheme, precedence, _offsets_for(cuts), shares=shares)

    def apply(self, margins: Vector, has_evidence: Mask | None = None) -> Verdicts:
        scores = weighted_sums(margins, self.scheme.votes) + self.offsets
        if has_evidence is None:
            has_evidence = np.ones(len(scores), np.bool_)
        elif self.shares is not None and not has_evidence.all():
            scores[~has_evidence] = np.log(self.shares) / self.sharpness
        probabilities = _softmax(self.sharpness * scores)
        # Scores so close that their probabilities round alike are a tie, so that both give the same label.
        is_best = probabilities == probabilities.max(axis=1, keepdims=True)
        scores = np.where(is_best, scores.max(axis=1, keepdims=True), scores)
        labels = self.precedence[is_best[:, self.precedence].argmax(axis=1)]
        return Verdicts(labels, scores, probabilities, has_evidence)

    def favouring(self, importance: Vector) -> Rule:
        return replace(self, offsets=self.offsets + np.log(importance / importance[0]) / self.sharpness)

    def matched(self, margins: Vector, shares: Vector, weights: Vector | None = None) -> Rule:
        """With thresholds that give about these shares of the documents to each class."""
        if self.scheme.is_scale:
            weights = np.ones(len(margins)) if weights is None else weights
            return replace(self, offsets=_offsets_for(_cuts_for_shares(margins.mean(axis=1), weights, shares)))
        cuts = [np.quantile(own, 1 - share) for own, share in zip(margins.T, shares.tolist(), strict=True)]
        return replace(self, offsets=-np.array(cuts))

    def calibrated(
        self, margins: Vector, targets: Targets, weights: Vector, importance: Vector | None, moves_thresholds: bool
    ) -> Rule:
        """Fit to held-out margins. `importance` has the user's weight for each class, if there are any."""
        assert self.shares is not None
        votes = weighted_sums(margins, self.scheme.votes)
        is_present = np.bincount(targets, minlength=len(self.shares)) > 0
        if moves_thresholds and not self.scheme.is_rating:
            places, shifts = np.cumsum(is_present) - 1, np.log(self.shares)
            sharpness, fitted = _most_likely(votes[:, is_present], places[targets], weights, shifts=True)
            # A class that none of these documents has keeps its training share beside the others.
            shifts += np.mean(fitted - shifts[is_present])
            shifts[is_present] = fitted
            rule = replace(self, offsets=(shifts - shifts[0]) / sharpness, sharpness=sharpness, is_calibrated=True)
            return rule.favouring(self.shares**-_RARE_CLASS_FAVOUR if importance is None else importance)
        rule = self
        if moves_thresholds and self.shares[~is_present].sum() <= _MOST_ABSENT:
            factors = np.ones(len(self.shares)) if importance is None else importance
            # Validation documents need not have the training shares, which count here as one more document.
            wanted = (np.bincount(targets, weights, len(self.shares)) + self.shares) * factors
            rule = self.matched(margins, wanted / wanted.sum(), weights * factors[targets])
        sharpness, _ = _most_likely(votes + rule.offsets, targets, weights, shifts=False)
        return replace(rule, sharpness=sharpness, is_calibrated=True)


def _softmax(logits: Vector) -> Vector:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _offsets_for(cuts: Vector) -> Vector:
    """Offsets under which each class of a scale overtakes the one below at its cut of the mean margin."""
    return np.cumulative_sum(0.0 - cuts, include_initial=True)


def _cuts_for_shares(values: Vector, weights: Vector, shares: Vector) -> Vector:
    """Cuts that predict each rating as often as it occurs. The likeliest rating would seldom be a middle one."""
    order = np.argsort(values, kind="stable")
    below = (np.cumsum(weights[order]) - weights[order] / 2) / weights.sum()
    return np.interp(np.cumsum(shares)[:-1], below, values[order])


def _most_likely(scores: Vector, targets: Targets, weights: Vector, shifts: bool) -> tuple[float, Vector]:
    """The sharpness and, if wanted, a shift of each class's logit (Platt, 1999), under weak priors."""
    from scipy.optimize import minimize

    rows, classes = np.arange(len(targets)), scores.shape[1]

    def cost(parameters: Vector) -> tuple[float, Vector]:
        sharpness, own = USUAL_SHARPNESS * np.exp(parameters[0]), parameters[1:]
        errors = _softmax(sharpness * scores + own)
        misfit = -np.sum(weights * np.log(errors[rows, targets] + 1e-300))
        errors[rows, targets] -= 1
        errors *= weights[:, None]
        pulls = parameters / np.append(1.0, np.full(classes, _OFFSET_SPREAD**2))
        slopes = np.append(sharpness * np.sum(errors * scores), errors.sum(axis=0) * shifts)
        return (misfit + np.sum(pulls * parameters) / 2) / len(rows), (slopes + pulls) / len(rows)

    bounds = [(-20.0, 20.0)] * (classes + 1)
    found = minimize(cost, np.zeros(classes + 1), jac=True, method="L-BFGS-B", bounds=bounds).x
    return float(USUAL_SHARPNESS * np.exp(found[0])), found[1:]
