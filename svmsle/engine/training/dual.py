"""The dual over the cutting planes, solved by HiGHS."""

import os
from functools import partial
from typing import Any

import highspy
import numpy as np

from svmsle.runtime.arrays import Vector

_Status = highspy.HighsBasisStatus
_OPTIONS = {
    "output_flag": False,
    "qp_allow_hot_start": True,
    # With the default, HiGHS calls wrong answers optimal when planes are nearly alike.
    "qp_regularization_value": 1e-12,
}

# A forked child would abort on exit, when it tried to join a scheduler thread that it does not have.
os.register_at_fork(before=partial(highspy.Highs.resetGlobalScheduler, True))


def _check(status: Any, what: str) -> None:
    """HiGHS raises nothing. It warns only of what is harmless here, such as entries too small to keep."""
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS {highspy.Highs().version()} refused {what}; install another version of highspy")


class Dual:
    """Maximise gains·m - (C/2) m·Gram·m over multipliers m that are at least 0 and add up to 1."""

    def __init__(self) -> None:
        self._highs = highspy.Highs()
        for name, value in _OPTIONS.items():
            self._set(name, value)

    def solve(self, gram: Vector, gains: Vector, C: float, start: Vector) -> Vector:
        """Feasible multipliers, no worse than those in `start`, and optimal if HiGHS got that far."""
        largest = float(gram.diagonal().max())
        if C * largest < 1e-200:
            return np.eye(len(gains))[np.argmax(gains)]
        # HiGHS's tolerances are absolute. With the Hessian at most 1 and the variables adding up to
        # C * largest, they apply to the loss itself. A cost above 2 * total already rules a plane out.
        total = min(max(1.0, C * largest), 1e12)
        costs = np.minimum(gains.max() - gains, 4 * C * largest) / (C * largest) * total
        hessian = gram / largest

        def slopes(multipliers: Vector) -> Vector:
            return costs + total * (hessian * multipliers).sum(axis=1)

        def cost(multipliers: Vector) -> float:
            return float(((costs + slopes(multipliers)) * multipliers).sum())

        found = [start]
        for is_hot in True, False:
            self._pass(hessian, costs, total)
            if is_hot:
                self._start_from(start * total)
            if self._highs.run() == highspy.HighsStatus.kError:
                continue  # Rounding defeated it. If that goes on, the solver reports a stall.
            multipliers = np.maximum(self._highs.getSolution().col_value, 0.0)
            if len(multipliers) == len(gains) and 0 < multipliers.sum() < np.inf:
                found.insert(0, multipliers / multipliers.sum())
                # At the optimum no plane's slope is below the mean slope of those in use.
                if ((gradient := slopes(found[0])) * found[0]).sum() - gradient.min() < 1e-6:
                    return found[0]
        return min(found, key=cost)

    def _set(self, name: str, value: Any) -> None:
        _check(self._highs.setOptionValue(name, value), f"the option {name}")

    def _pass(self, hessian: Vector, costs: Vector, total: float) -> None:
        count = len(costs)
        columns = np.arange(count + 1, dtype=np.int32)
        upper = columns[:count, None] <= columns[:count]
        self._set("qp_iteration_limit", 20 * count + 500)
        status = self._highs.passModel(
            count, 1, count, count * (count + 1) // 2,
            highspy.MatrixFormat.kColwise, highspy.HessianFormat.kTriangular, highspy.ObjSense.kMinimize,
            0.0, costs, np.zeros(count), np.full(count, np.inf), np.array([total]), np.array([total]),
            columns, np.zeros(count, np.int32), np.ones(count),
            columns * count - columns * (columns - 1) // 2, np.nonzero(upper)[1].astype(np.int32), hessian[upper],
            np.zeros(count, np.int32),
        )  # fmt: skip
        _check(status, "the dual problem")

    def _start_from(self, values: Vector) -> None:
        solution = highspy.HighsSolution()
        basis = highspy.HighsBasis()
        solution.col_value = values.tolist()
        solution.row_value = [values.sum()]
        solution.value_valid = True
        statuses = [_Status.kNonbasic if value else _Status.kLower for value in values.tolist()]
        statuses[values.argmax()] = _Status.kBasic
        basis.col_status = statuses
        basis.row_status = [_Status.kLower]
        basis.valid = True
        basis.alien = False
        _check(self._highs.setSolution(solution), "the starting point")
        _check(self._highs.setBasis(basis), "the starting basis")
