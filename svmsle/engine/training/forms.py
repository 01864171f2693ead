"""Two ways for the solver to hold weights that are a sum of rows, as its planes and points all are.

Either way they are one vector, and adding or scaling such vectors does the same to the weights.
"""

from abc import ABC, abstractmethod

import numpy as np

from svmsle.engine.space import Space
from svmsle.engine.training.dense import dot
from svmsle.runtime.arrays import Vector


class Form(ABC):
    """The inner product of the weights in two vectors is first[left] · second[right]."""

    length: int
    left: slice
    right: slice

    @abstractmethod
    def add_rows(self, vector: Vector, coefficients: Vector) -> None:
        """Add to the vector's weights each row times its coefficient."""

    @abstractmethod
    def scores(self, vector: Vector) -> Vector: ...

    @abstractmethod
    def weights(self, vector: Vector) -> Vector: ...

    def inner(self, first: Vector, second: Vector) -> float:
        return dot(first[self.left], second[self.right])


class ByFeature(Form):
    """The weights themselves."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.length = space.dimension
        self.left = self.right = slice(0, space.dimension)

    def add_rows(self, vector: Vector, coefficients: Vector) -> None:
        self._space.add_rows(vector, coefficients)

    def scores(self, vector: Vector) -> Vector:
        return self._space.scores(vector)

    def weights(self, vector: Vector) -> Vector:
        return vector


class ByRow(Form):
    """The rows' coefficients c, then the scores XXᵀc of the weights Xᵀc."""

    def __init__(self, space: Space) -> None:
        self._space = space
        self.length = 2 * space.rows.count
        self.left = slice(0, space.rows.count)
        self.right = slice(space.rows.count, self.length)
        self._weights = np.empty(space.dimension)

    def add_rows(self, vector: Vector, coefficients: Vector) -> None:
        self._weights[:] = 0.0
        self._space.add_rows(self._weights, coefficients)
        vector[self.left] += coefficients
        vector[self.right] += self._space.scores(self._weights)

    def scores(self, vector: Vector) -> Vector:
        return vector[self.right]

    def weights(self, vector: Vector) -> Vector:
        weights = np.zeros(self._space.dimension)
        self._space.add_rows(weights, vector[self.left])
        return weights


def shorter(space: Space) -> Form:
    """A pass makes the same two sparse products in either form. The rest of its work grows with the length."""
    return min(ByFeature(space), ByRow(space), key=lambda form: form.length)
