"""What an encoder is tuned on."""

from typing import NamedTuple

from svmsle.runtime.arrays import Vector

# However large the data is, one tuning of a small model then takes minutes on a processor.
_MOST_SHOWN = 16_000


class Lessons(NamedTuple):
    """Passages of one sentence or more, each with a weight and a row of `shares`: how much it is of each class.

    A passage is shown `epochs` times at most. `names` are those of the first classes, if they are words.
    """

    passages: list[list[str]]
    shares: Vector
    weights: Vector
    epochs: int
    names: list[str]

    @property
    def shown(self) -> int:
        """How many passages are shown in all."""
        return min(self.epochs * len(self.passages), _MOST_SHOWN)
