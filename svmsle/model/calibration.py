"""Probabilities from class scores, by maximum likelihood on held-out documents (Platt, 1999)."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.runtime.arrays import Mask, Vector

# A typical slope on real text. The fit starts from it, and leans on it where documents are few.
USUAL_SHARPNESS = 3.0
# The prior's standard deviations: of a code's log slope beside the others', and its intercept beside its base rate.
_SLOPE_SPREAD = 0.5
_RATE_SPREAD = 5.0


class Calibration(NamedTuple):
    """The logits are sharpness × the class scores + the intercepts. Only codes differ in their sharpness."""

    sharpness: float | Vector
    intercepts: Vector

    @classmethod
    def fit(cls, scores: Vector, targets: Targets, weights: Vector, shares: Vector, spread: float) -> Calibration:
        """An intercept is a shared multiple of its class's log share, give or take the `spread`.

        A class that none of the documents has keeps its training share beside the others.
        """
        is_present = np.bincount(targets, minlength=len(shares)) > 0
        among_present = (np.cumsum(is_present) - 1)[targets]
        intercepts = np.log(shares)
        sharpness, fitted = _most_likely(scores[:, is_present], among_present, weights, intercepts[is_present], spread)
        intercepts += np.mean(fitted - intercepts[is_present])
        intercepts[is_present] = fitted
        return cls(sharpness, intercepts - intercepts[0])

    @classmethod
    def fit_each(cls, scores: Vector, is_present: Mask, weights: Vector) -> Calibration:
        """A logistic curve for each code. A rare code's slope leans on the others'."""
        from scipy.optimize import minimize
        from scipy.special import expit, logit

        codes = scores.shape[1]
        centres = np.average(scores, axis=0, weights=weights)
        centred = scores - centres
        signs = np.where(is_present, 1.0, -1.0)
        weights = weights[:, None]
        base_rates = logit(((is_present * weights).sum(axis=0) + 0.5) / (weights.sum() + 1))
        prior_variances = np.repeat([1.0, _SLOPE_SPREAD**2, _RATE_SPREAD**2], [1, codes, codes])

        def unpacked(parameters: Vector) -> tuple[Vector, Vector]:
            return np.exp(parameters[0] + parameters[1 : 1 + codes]), base_rates + parameters[1 + codes :]

        def cost_and_gradient(parameters: Vector) -> tuple[float, Vector]:
            slopes, intercepts = unpacked(parameters)
            losses = -signs * (slopes * centred + intercepts)
            errors = -signs * weights * expit(losses)
            for_slopes = slopes * (errors * centred).sum(axis=0)
            pulls = parameters / prior_variances
            gradient = np.concatenate([[for_slopes.sum()], for_slopes, errors.sum(axis=0)]) + pulls
            return np.sum(weights * np.logaddexp(0, losses)) + np.sum(pulls * parameters) / 2, gradient

        start = np.zeros(len(prior_variances))
        found = minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", bounds=[(-20, 20)] * len(start))
        slopes, intercepts = unpacked(found.x)
        return cls(slopes, intercepts - slopes * centres)

    def logits(self, scores: Vector) -> Vector:
        return self.sharpness * scores + self.intercepts

    def offsets(self, costs: Vector) -> Vector:
        """Offsets to the scores under which the highest has the largest probability × cost of missing its class."""
        return (self.intercepts + np.log(costs / costs[0])) / self.sharpness


def softmax(logits: Vector) -> Vector:
    powers = np.exp(logits - logits.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def _most_likely(
    scores: Vector, targets: Targets, weights: Vector, log_shares: Vector, spread: float
) -> tuple[float, Vector]:
    from scipy.optimize import minimize

    count, classes = scores.shape
    rows = np.arange(count)
    prior_variances = np.append([1.0, 1.0], np.full(classes, spread**2))

    def unpacked(parameters: Vector) -> tuple[float, Vector]:
        return float(USUAL_SHARPNESS * np.exp(parameters[0])), parameters[1] * log_shares + parameters[2:]

    def cost_and_gradient(parameters: Vector) -> tuple[float, Vector]:
        sharpness, intercepts = unpacked(parameters)
        errors = softmax(sharpness * scores + intercepts)
        misfit = -np.sum(weights * np.log(errors[rows, targets] + 1e-300))
        errors[rows, targets] -= 1
        errors *= weights[:, None]
        by_class = errors.sum(axis=0)
        slopes = np.append([sharpness * np.sum(errors * scores), by_class @ log_shares], by_class)
        pulls = parameters / prior_variances
        return (misfit + np.sum(pulls * parameters) / 2) / count, (slopes + pulls) / count

    start = np.zeros(classes + 2)
    return unpacked(minimize(cost_and_gradient, start, jac=True, method="L-BFGS-B", bounds=[(-20, 20)] * len(start)).x)
