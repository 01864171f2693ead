"""One round of learning, by 1-slack cutting planes.

The method is that of Joachims, Finley and Yu (2009). It is stabilised as in Franc and Sonnenburg's
OCAS (2008): each cut is made near the best point so far, not at the dual's solution.
"""

import math
import warnings
from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from svmsle.errors import ConvergenceWarning, InputError
from svmsle.model import Extractions
from svmsle.space import Vector
from svmsle.training.dense import dot
from svmsle.training.loss import Loss, Violation
from svmsle.training.planes import Planes

# How far beyond the line's minimum, towards the dual's solution, a cut is made.
_OVERSHOOT = 0.1
# A solve gives up after this many passes in which its gap did not shrink by a hundredth.
PATIENCE = 200


class Certificate(NamedTuple):
    """The optimum lies between `objective - gap` and `objective`."""

    objective: float
    gap: float
    tolerance: float
    passes: int

    @property
    def converged(self) -> bool:
        return self.gap <= self.tolerance


class _Point(NamedTuple):
    offset: Vector  # The weights less the prior.
    scores: Vector
    objective: float


def check_positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


class Solver:
    """Minimises ½‖w - prior‖² + C · loss(w). Planes and the best point carry over between solves."""

    def __init__(self, loss: Loss, prior: Vector, C: float, epsilon: float) -> None:
        self._loss, self._prior = loss, prior
        self._C, self._epsilon = check_positive("C", C), check_positive("epsilon", epsilon)
        self._planes = Planes(len(prior))
        self._prior_scores = loss.space.scores(prior) if prior.any() else np.zeros(loss.space.rows)
        self._best = _Point(np.zeros(len(prior)), self._prior_scores, math.inf)
        self._step = _OVERSHOOT
        self._last_cut = np.zeros(loss.space.rows), np.zeros(len(prior))

    @property
    def weights(self) -> Vector:
        return self._prior + self._best.offset

    @property
    def scores(self) -> Vector:
        return self._best.scores

    def solve(self, extractions: Extractions, on_pass: Callable[[Certificate], None] | None = None) -> Certificate:
        """Learn with the extractions fixed, until the gap is certified or stops shrinking."""
        at_prior = self._restart(extractions)
        passes, bound, marked_gap, marked_pass = 0, 0.0, math.inf, 0
        while True:
            passes += 1
            target, dual_value = self._planes.minimise(self._C)
            if not math.isfinite(at_prior + dual_value):
                raise InputError("the objective overflows; lower C, or scale the features or the prior down")
            bound = max(bound, dual_value)
            tolerance = self._epsilon * min(self._C, at_prior - bound) + 1e-12 * at_prior
            certificate = Certificate(self._best.objective, max(self._best.objective - bound, 0.0), tolerance, passes)
            if on_pass:
                on_pass(certificate)
            if certificate.gap < 0.99 * marked_gap:
                marked_gap, marked_pass = certificate.gap, passes
            if certificate.converged or passes - marked_pass >= PATIENCE:
                break
            self._cut(self._search(target))
        # Interpolated scores are a few bits off, and inference must agree with the saved model's.
        self._best = self._best._replace(scores=self._loss.space.scores(self.weights))
        if not certificate.converged:
            warnings.warn(
                f"the solver stalled after {passes} passes at a gap of {certificate.gap:.3g}, short of "
                f"{tolerance:.3g}; raise epsilon, lower C, or scale the features to about unit length",
                ConvergenceWarning,
                stacklevel=2,
            )
        return certificate

    def _restart(self, extractions: Extractions) -> float:
        """Carry the planes and the best point over to new extractions. Returns the prior's objective."""
        loss, is_first = self._loss, self._best.objective == math.inf
        change = loss.fix(extractions)
        if change is None:
            self._planes.clear()
        elif not is_first:
            shift = loss.space.combine(change)
            self._planes.shift(shift, -dot(shift, self._prior))
        violation = loss.at(self._prior_scores)
        previous, at_prior = self._best, self._C * violation.loss
        self._best = _Point(np.zeros(len(self._prior)), self._prior_scores, at_prior)
        if not is_first:
            kept = loss.at(previous.scores)
            objective = 0.5 * dot(previous.offset, previous.offset) + self._C * kept.loss
            if objective < at_prior:
                self._best, violation = previous._replace(objective=objective), kept
        self._cut(violation)
        return at_prior

    def _search(self, target: Vector) -> Violation:
        """Improve the best point on the line to the target, and find the violation to cut with.

        Scores are linear in the weights, so the line costs one sparse product. A probe at the last
        good step gives a parabola, and its minimum is nearly as good as an exact search.
        """
        best, target_scores = self._best, self._loss.space.scores(self._prior + target)
        line, score_line = target - best.offset, target_scores - best.scores
        start, along, length = dot(best.offset, best.offset), dot(best.offset, line), dot(line, line)

        def visit(step: float) -> tuple[float, Violation]:
            violation = self._loss.between(best.scores, target_scores, step)
            return 0.5 * (start + step * (2 * along + step * length)) + self._C * violation.loss, violation

        probe = self._step
        at_probe, violation = visit(probe)
        slope = along + probe * length - self._C * dot(violation.coefficients, score_line)
        curvature = (best.objective - at_probe + slope * probe) / probe**2
        lowest = min(max(probe - slope / (2 * curvature), 0.0), 3 * probe, 1.0) if curvature > 0 else probe
        self._step = max(lowest, 0.02)
        cut = lowest + _OVERSHOOT * (1 - lowest)
        at_cut, violation = visit(cut)
        objective, step = min((at_probe, probe), (at_cut, cut))
        if objective < best.objective:
            self._best = _Point(best.offset + step * line, best.scores + step * score_line, objective)
        return violation

    def _cut(self, violation: Violation) -> None:
        # Successive cuts share most of their violators, so only the rows that differ are summed.
        coefficients, direction = self._last_cut
        direction = direction + self._loss.space.combine(violation.coefficients - coefficients)
        self._last_cut = violation.coefficients, direction
        self._planes.add(direction, violation.mistakes - dot(direction, self._prior))
