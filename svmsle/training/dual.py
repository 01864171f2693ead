"""The dual over the cutting planes, solved by HiGHS."""

import highspy
import numpy as np

from svmsle.space import Vector


class Dual:
    """Maximise gains·m - (C/2) m·Gram·m over multipliers m that are at least 0 and add up to 1."""

    def __init__(self) -> None:
        self._highs = highspy.Highs()
        self._highs.setOptionValue("output_flag", False)
        # With the default, HiGHS calls wrong answers optimal when planes are nearly alike.
        self._highs.setOptionValue("qp_regularization_value", 1e-12)

    def solve(self, gram: Vector, gains: Vector, C: float) -> Vector | None:
        """Feasible multipliers, optimal if HiGHS got that far, or None if it found none."""
        count = len(gains)
        largest = gram.diagonal().max()
        if C * largest < 1e-200:
            return np.eye(count)[np.argmax(gains)]
        # HiGHS's tolerances are absolute. With the Hessian at most 1 and the variables adding up to
        # C * largest, they apply to the loss itself. A cost above 2 * total already rules a plane out.
        total = min(max(1.0, C * largest), 1e12)
        costs = np.minimum(gains.max() - gains, 4 * C * largest) * total / (C * largest)
        columns = np.arange(count + 1, dtype=np.int32)
        upper = columns[:count, None] <= columns[:count]
        hessian_starts = columns * count - columns * (columns - 1) // 2
        self._highs.setOptionValue("qp_iteration_limit", 20 * count + 500)
        self._highs.passModel(
            count, 1, count, count * (count + 1) // 2,
            highspy.MatrixFormat.kColwise, highspy.HessianFormat.kTriangular, highspy.ObjSense.kMinimize,
            0.0, costs, np.zeros(count), np.full(count, np.inf), np.array([total]), np.array([total]),
            columns, np.zeros(count, np.int32), np.ones(count),
            hessian_starts, np.nonzero(upper)[1].astype(np.int32), gram[upper] / largest,
            np.zeros(count, np.int32),
        )  # fmt: skip
        self._highs.run()
        multipliers = np.maximum(self._highs.getSolution().col_value, 0.0)
        found = multipliers.sum()
        return multipliers / found if len(multipliers) == count and 0 < found < np.inf else None
