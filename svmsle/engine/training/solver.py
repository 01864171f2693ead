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

from svmsle.engine.model import Extractions
from svmsle.engine.training import forms
from svmsle.engine.training.dense import dot, move
from svmsle.engine.training.loss import Cut, Loss, Violation
from svmsle.engine.training.planes import Planes
from svmsle.errors import ConvergenceWarning, InputError
from svmsle.runtime.arrays import Vector

# How far beyond the line's minimum, towards the dual's solution, a cut is made.
_OVERSHOOT = 0.1
# A solve gives up after this many passes in which its gap did not shrink by a hundredth.
PATIENCE = 200
# The point that a round inherits is often within the tolerance already. If the round stopped there,
# no extraction would change and training would end early, so it makes this many passes first.
_FEWEST_PASSES = 6


class Certificate(NamedTuple):
    """The optimum lies between `objective - gap` and `objective`."""

    objective: float
    gap: float
    tolerance: float
    passes: int

    @property
    def converged(self) -> bool:
        return self.gap <= self.tolerance


def check_positive(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 < float(value) < math.inf:
        raise InputError(f"{name} must be a finite number above 0, not {value!r}")
    return float(value)


class Solver:
    """Minimises ½‖w - prior‖² + C · loss(w). Planes and the best point carry over between solves.

    The first solve starts from the weights `start` or, if it `ascends`, from where `ascent` ends.
    """

    def __init__(
        self, loss: Loss, prior: Vector, C: float, epsilon: float, ascends: bool = False, start: Vector | None = None
    ) -> None:
        self._loss = loss
        self._ascends = ascends
        self._prior = prior
        self._C = check_positive("C", C)
        self._epsilon = check_positive("epsilon", epsilon)
        # A given start need not be a sum of rows.
        self._form = forms.shorter(loss.space) if start is None else forms.ByFeature(loss.space)
        self._planes = Planes(self._form)
        self._has_prior = bool(prior.any())
        self._prior_scores = loss.space.scores(prior) if self._has_prior else np.zeros(loss.space.rows.count)
        # The best point so far: its weights less the prior, its scores and its objective.
        self._offset = np.zeros(self._form.length) if start is None else start - prior
        self.scores = self._prior_scores if start is None else loss.space.scores(start)
        self._objective = math.inf
        self._step = _OVERSHOOT
        # The last cut, as a row vector and as a direction.
        self._coefficients = np.zeros(loss.space.rows.count)
        self._direction = np.zeros(self._form.length)
        self.weights = prior

    def solve(self, extractions: Extractions, on_pass: Callable[[Certificate], None] | None = None) -> Certificate:
        """Learn with the extractions fixed, until the gap is certified or stops shrinking."""
        fewest_passes = 0 if self._objective == math.inf else _FEWEST_PASSES
        at_prior = self._restart(extractions)
        passes = 0
        bound = 0.0
        marked_gap = math.inf
        marked_pass = 0
        while True:
            passes += 1
            target, dual_value = self._planes.minimise(self._C)
            if not math.isfinite(at_prior + dual_value):
                raise InputError("the objective overflows; lower C, or scale the features or the prior down")
            bound = max(bound, dual_value)
            tolerance = self._epsilon * min(self._C, at_prior - bound) + 1e-12 * at_prior
            certificate = Certificate(self._objective, max(self._objective - bound, 0.0), tolerance, passes)
            if on_pass:
                on_pass(certificate)
            if certificate.gap < 0.99 * marked_gap:
                marked_gap = certificate.gap
                marked_pass = passes
            if (certificate.converged and passes >= fewest_passes) or passes - marked_pass >= PATIENCE:
                break
            self._cut(self._search(target).cut)
        self.weights = self._prior + self._form.weights(self._offset)
        # Interpolated scores are a few bits off, and inference must agree with the saved model's.
        self.scores = self._loss.space.scores(self.weights)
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
        loss = self._loss
        is_first = self._objective == math.inf
        change = loss.fix(extractions)
        if change is None:
            self._planes.clear()
        elif not is_first:
            shift = np.zeros(self._form.length)
            self._form.add_rows(shift, change)
            self._planes.shift(shift, -dot(change, self._prior_scores))
        at_prior = loss.at(self._prior_scores)
        if is_first and self._ascends:
            self._ascend()
        violation = at_prior if self.scores is self._prior_scores else loss.at(self.scores)
        self._objective = 0.5 * self._form.inner(self._offset, self._offset) + self._C * violation.loss
        if self._objective > self._C * at_prior.loss:
            self._offset[:] = 0.0
            self.scores = self._prior_scores
            self._objective = self._C * at_prior.loss
            violation = at_prior
        self.scores = self.scores.copy()  # The search moves it in place.
        self._cut(violation.cut)
        return self._C * at_prior.loss

    def _ascend(self) -> None:
        from svmsle.engine.training import ascent  # Only much text is worth compiling its kernel for.

        if not ascent.can_ascend(self._loss):
            return
        last, mean = ascent.ascend(self._loss, self._prior, self._C, self._epsilon)
        self._cut(last)
        self._cut(mean)
        self._offset = self._C * self._direction
        self.scores = self._form.scores(self._offset) + self._prior_scores

    def _search(self, target: Vector) -> Violation:
        """Improve the best point on the line to the target, and find the violation to cut with.

        Scores are linear in the weights, so the line costs at most one sparse product. A probe at the last
        good step gives a parabola, and its minimum is nearly as good as an exact search.
        """
        inner = self._form.inner
        target_scores = self._form.scores(target)
        if self._has_prior:
            target_scores = target_scores + self._prior_scores
        near = inner(self._offset, self._offset)
        mixed = inner(self._offset, target)
        far = inner(target, target)

        def visit(step: float) -> tuple[float, Violation]:
            violation = self._loss.between(self.scores, target_scores, step)
            square = (1 - step) ** 2 * near + 2 * step * (1 - step) * mixed + step**2 * far
            return 0.5 * square + self._C * violation.loss, violation

        probe = self._step
        at_probe, violation = visit(probe)
        slope = (1 - probe) * (mixed - near) + probe * (far - mixed) + self._C * violation.slope
        curvature = (self._objective - at_probe + slope * probe) / probe**2
        lowest = min(max(probe - slope / (2 * curvature), 0.0), 3 * probe, 1.0) if curvature > 0 else probe
        self._step = max(lowest, 0.02)
        cut = lowest + _OVERSHOOT * (1 - lowest)
        at_cut, violation = visit(cut)
        objective, step = min((at_probe, probe), (at_cut, cut))
        if objective < self._objective:
            self._objective = objective
            move(self._offset, target, step)
            move(self.scores, target_scores, step)
        return violation

    def _cut(self, cut: Cut) -> None:
        # Successive cuts share most of their violators, so only the rows that differ are summed.
        self._form.add_rows(self._direction, cut.coefficients - self._coefficients)
        self._coefficients = cut.coefficients
        at_prior = dot(self._coefficients, self._prior_scores) if self._has_prior else 0.0
        self._planes.add(self._direction, cut.mistakes - at_prior)
