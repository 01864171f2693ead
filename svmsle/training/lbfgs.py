"""L-BFGS for many problems at once, a column each.

SciPy's treats them as one problem, in double precision, and its own steps then take longer than the products do.
"""

from collections import deque
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from svmsle.engine import column_kernels as kernels
from svmsle.runtime.arrays import Matrix, Vector

# Each remembered step costs four passes over the weights, and more of them hardly shorten the descent.
_MEMORY = 3
# A step must gain this share of what its slope promises, or it is shortened by the factor, so many times at most.
_SUFFICIENT = 1e-4
_SHORTER = np.float32(0.3)
_MOST_TRIES = 5

Objective = Callable[[Matrix], tuple[Vector, Matrix]]


class _Step(NamedTuple):
    change: Matrix
    gradient_change: Matrix
    # One over their dot product, or 0 for a column in which the objective curved the wrong way.
    inverse_curvature: Matrix


def descend(objective: Objective, point: Matrix) -> Iterator[tuple[Matrix, Vector]]:
    """Each point on the way, from the first, with its value in each column. The caller decides when to stop."""
    values, gradient = objective(point)
    steps: deque[_Step] = deque(maxlen=_MEMORY)
    while True:
        yield point, values
        direction = _direction(gradient, steps)
        slopes = dots(gradient, direction)
        lengths = np.ones(len(values), np.float32)
        for _ in range(_MOST_TRIES):
            moved = _plus(point.copy(), -lengths, direction)
            new_values, new_gradient = objective(moved)
            # The allowance for rounding spares a column that has converged.
            is_short = new_values > values - _SUFFICIENT * lengths * slopes + 1e-5 * np.abs(values)
            if not is_short.any():
                break
            lengths[is_short] *= _SHORTER
        change = moved - point
        gradient_change = new_gradient - gradient
        curvature = dots(change, gradient_change)
        inverse = np.divide(1, curvature, out=np.zeros_like(curvature), where=curvature > 1e-10)
        steps.append(_Step(change, gradient_change, inverse))
        point = moved
        values = new_values
        gradient = new_gradient


def dots(first: Matrix, second: Matrix) -> Matrix:
    products = np.zeros(first.shape[1], np.float32)
    kernels.add_dots(first.reshape(-1), second.reshape(-1), products)
    return products


def _plus(total: Matrix, factors: Matrix, source: Matrix) -> Matrix:
    kernels.add_multiples(factors, source.reshape(-1), total.reshape(-1))
    return total


def _direction(gradient: Matrix, steps: deque[_Step]) -> Matrix:
    """The gradient times the inverse Hessian that the steps imply, by the two-loop recursion."""
    direction = gradient.copy()
    factors = []
    for step in reversed(steps):
        factors.append(step.inverse_curvature * dots(step.change, direction))
        _plus(direction, -factors[-1], step.gradient_change)
    scale = 1 / np.sqrt(dots(gradient, gradient) + 1e-12)
    if steps:
        curvature = steps[-1].inverse_curvature * dots(steps[-1].gradient_change, steps[-1].gradient_change)
        scale = np.where(curvature > 0, 1 / np.maximum(curvature, 1e-12), np.minimum(scale, 1))
    direction *= scale
    for step, factor in zip(steps, reversed(factors), strict=True):
        _plus(direction, factor - step.inverse_curvature * dots(step.gradient_change, direction), step.change)
    return direction
