"""The least that any program with a Numba kernel must do."""

import numba
import numpy as np


@numba.njit(cache=True)
def first(values: np.ndarray) -> float:
    return values[0]


if __name__ == "__main__":
    first(np.zeros(1))
