"""Probabilities from class scores, by maximum likelihood on held-out documents (Platt, 1999)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.runtime.arrays import Vector

# A typical slope on real text. The fit starts from it, and leans on it where documents are few.
USUAL_SHARPNESS = 3.0
# The standard deviation of the prior on an intercept, which keeps it finite when the classes are separable.
_INTERCEPT_SPREAD = 2.0


class Calibration(NamedTuple):
    """The probabilities are the softmax of sharpness × the class scores + the intercepts."""

    sharpness: float
    intercepts: Vector

    @classmethod
    def fit(cls, scores: Vector, targets: Targets, weights: Vector, shares: Vector) -> Calibration:
        """A class that none of the documents has keeps its training share beside the others."""
        is_present = np.bincount(targets, minlength=len(shares)) > 0
        among_present = (np.cumsum(is_present) - 1)[targets]
        sharpness, fitted = _most_likely(scores[:, is_present], among_present, weights)
        intercepts = np.log(shares)
        intercepts += np.mean(fitted - intercepts[is_present])
        intercepts[is_present] = fitted
        return cls(sharpness, intercepts - intercepts[0])

    def probabilities(self, scores: Vector) -> Vector:
        return _softmax(self.sharpness * scores + self.intercepts)

    def offsets(self, costs: Vector) -> Vector:
        """Offsets to the scores under which the highest has the largest probability × cost of missing its class."""
        return (self.intercepts + np.log(costs / costs[0])) / self.sharpness


def _softmax(logits: Vector) -> Vector:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _most_likely(scores: Vector, targets: Targets, weights: Vector) -> tuple[float, Vector]:
    from scipy.optimize import minimize

    count, classes = scores.shape
    rows = np.arange(count)
    prior_variances = np.append(1.0, np.full(classes, _INTERCEPT_SPREAD**2))

    def unpacked(parameters: Vector) -> tuple[float, Vector]:
        return float(USUAL_SHARPNESS * np.exp(parameters[0])), parameters[1:]

    def cost_and_gradient(parameters: Vector) -> tuple[float, Vector]:
        sharpness, intercepts = unpacked(parameters)
        errors = _softmax(sharpness * scores + intercepts)
        misfit = -np.sum(weights * np.log(errors[rows, targets] + 1e-300))
        errors[rows, targets] -= 1
        errors *= weights[:, None]
        slopes = np.append(sharpness * np.sum(errors * scores), errors.sum(axis=0))
        pulls = parameters / prior_variances
        return (misfit + np.sum(pulls * parameters) / 2) / count, (slopes + pulls) / count

    start = np.zeros(classes + 1)
    return unpacked(minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", bounds=[(-20, 20)] * len(start)).x)
