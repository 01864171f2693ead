"""An axis of a chart. Places are percentages, so that a chart fits any width and its text keeps its size."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple

_MOST_STEPS = 5
_ROUND_STEPS = (1, 2, 2.5, 5, 10, 20)


class Axis(NamedTuple):
    """It runs from its first tick to its last."""

    ticks: list[float]
    is_logarithmic: bool = False

    @classmethod
    def around(cls, values: Iterable[float]) -> Axis:
        """With round ticks, evenly spaced."""
        values = list(values)
        low, high = min(values), max(values)
        if math.isclose(low, high):
            high = low + (abs(low) / 10 or 1)
        unit = 10.0 ** math.floor(math.log10((high - low) / _MOST_STEPS))
        for step in (unit * factor for factor in _ROUND_STEPS):
            first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
            if last - first <= _MOST_STEPS:
                break
        return cls([number * step for number in range(first, last + 1)])

    @classmethod
    def at(cls, values: Iterable[float], is_logarithmic: bool = False) -> Axis:
        """With ticks at some of the values themselves, of which there must be two."""
        ordered = sorted(set(values))
        stride = math.ceil((len(ordered) - 1) / _MOST_STEPS)
        return cls([*ordered[:-stride:stride], ordered[-1]], is_logarithmic)

    @property
    def start(self) -> float:
        return self.ticks[0]

    @property
    def stop(self) -> float:
        return self.ticks[-1]

    def place(self, value: float, is_upward: bool = False) -> str:
        start, here, stop = map(math.log if self.is_logarithmic else float, (self.start, value, self.stop))
        share = (here - start) / (stop - start)
        return f"{1 - share if is_upward else share:.2%}"
