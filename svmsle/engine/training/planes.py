"""The cutting planes: a lower bound on the loss, in bounded memory."""

import numpy as np

from svmsle.engine.training import dense
from svmsle.engine.training.dual import Dual
from svmsle.engine.training.forms import Form
from svmsle.runtime.arrays import Vector

MEMORY = 512 << 20
FEWEST = 12
MOST = 400
# Solves of the dual that a plane may sit out before it is dropped.
_IDLE_LIMIT = 5
# The relative error to allow for in an inner product of two planes.
_ROUNDING = 1e-15


class Planes:
    """Each plane says that loss(x) ≥ gain - direction·x. Row 0 is the plane loss(x) ≥ 0."""

    def __init__(self, form: Form) -> None:
        self._form = form
        capacity = min(max(MEMORY // (8 * max(form.length, 1)), FEWEST), MOST)
        self._directions = np.empty((capacity, form.length))  # Only the rows in use take up memory.
        self._gains = np.zeros(capacity)
        self._gram = np.zeros((capacity, capacity))
        self._multipliers = np.zeros(capacity)
        self._idle = np.zeros(capacity, np.int64)
        self._held = np.zeros(capacity, np.bool_)
        self._dual = Dual()
        self.clear()

    def clear(self) -> None:
        self._held[:] = False
        self._held[0] = True
        self._multipliers[0] = 1.0

    def add(self, direction: Vector, gain: float) -> int:
        if self._held.all():
            self._make_room()
        row = int(np.argmin(self._held))
        self._directions[row] = direction
        self._gains[row] = gain
        self._held[row] = True
        self._idle[row] = 0
        self._multipliers[row] = 0.0
        rows = self._cuts()
        self._gram[row, rows] = self._gram[rows, row] = self._products(rows, direction)
        return row

    def shift(self, direction: Vector, gain: float) -> None:
        """Move every plane but the zero plane by the same amount."""
        rows = self._cuts()
        products = self._products(rows, direction)
        self._gram[np.ix_(rows, rows)] += np.add.outer(products, products) + self._form.inner(direction, direction)
        self._gains[rows] += gain
        for row in rows:
            self._directions[row] += direction

    def minimise(self, C: float) -> tuple[Vector, float]:
        """The x that minimises ½‖x‖² + C · (the highest plane), and a lower bound on that minimum."""
        rows = np.flatnonzero(self._held)
        gram = self._gram[rows[:, None], rows]
        squares = np.maximum(gram.diagonal(), 0.0)  # Rounding can take one below 0.
        np.fill_diagonal(gram, squares)
        self._multipliers[rows] = self._dual.solve(gram, self._gains[rows], C, self._multipliers[rows])
        self._idle[rows] = np.where(self._multipliers[rows] > 0, 0, self._idle[rows] + 1)
        self._held[1:] &= self._idle[1:] <= _IDLE_LIMIT
        active = np.flatnonzero(self._held[1:] & (self._multipliers[1:] > 0)) + 1
        factors = C * self._multipliers[active]
        point = dense.mix(self._directions, active, factors)
        # Any feasible multipliers give a true bound, however well HiGHS did.
        reach = C * dense.dot(self._multipliers[rows], np.sqrt(squares))
        square = self._form.inner(point, point) + _ROUNDING * reach * reach
        return point, dense.dot(factors, self._gains[active]) - 0.5 * square

    def _products(self, rows: np.ndarray, direction: Vector) -> Vector:
        return dense.products(self._directions, rows, self._form.left.start, direction[self._form.right])

    def _cuts(self) -> np.ndarray:
        return np.flatnonzero(self._held[1:]) + 1

    def _make_room(self) -> None:
        """Replace the two least used planes by their mixture, which keeps the dual's solution."""
        rows = self._cuts()
        pair = rows[np.lexsort((-self._idle[rows], self._multipliers[rows]))[:2]]
        multipliers = self._multipliers[pair]
        if multipliers[0] == 0:
            self._held[pair[0]] = False
            return
        self._held[pair] = False
        shares = multipliers / multipliers.sum()
        merged = self.add(dense.mix(self._directions, pair, shares), dense.dot(shares, self._gains[pair]))
        self._multipliers[merged] = multipliers.sum()
