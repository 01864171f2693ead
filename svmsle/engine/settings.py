"""The choices that define a model's score, apart from its weights."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError


class Mode(IntEnum):
    FLAT = 0
    SENTENCES = 1
    COMBINED = 2
    SMOOTHED = 3

    @property
    def scored_by(self) -> dict[str, tuple[str, ...]]:
        """For each block of features that the mode uses, the blocks of weights whose sum scores it."""
        return _SCORED_BY[self]

    @property
    def blocks(self) -> tuple[bool, ...]:
        """Whether the mode uses each of `BLOCKS`."""
        return tuple(name in self.scored_by for name in BLOCKS)


BLOCKS = ("polarity", "subjectivity", "document")

_SCORED_BY: dict[Mode, dict[str, tuple[str, ...]]] = {
    Mode.FLAT: {"document": ("document",)},
    Mode.SENTENCES: {"polarity": ("polarity",), "subjectivity": ("subjectivity",)},
    Mode.COMBINED: {"polarity": ("polarity",), "subjectivity": ("subjectivity",), "document": ("document",)},
    Mode.SMOOTHED: {"polarity": ("polarity", "document"), "subjectivity": ("subjectivity",), "document": ("document",)},
}


class Norm(IntEnum):
    NONE = 0
    SIZE = 1
    ROOT = 2


_POWERS = {Norm.NONE: 0, Norm.SIZE: 1, Norm.ROOT: 0.5}


def check_whole(name: str, value: Any, low: int, high: int) -> int:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


@dataclass(frozen=True)
class Settings:
    """`size` is a percentage or a function from n to k. `norm` is a mode or a function from k to N(k)."""

    mode: Mode = Mode.SMOOTHED
    size: int | Callable[[int], int] = 30
    norm: Norm | Callable[[int], float] = Norm.ROOT
    window: bool = False

    @classmethod
    def checked(cls, mode: Any, size: Any, norm: Any, window: Any) -> "Settings":
        """Make settings from the original's integers, as a user or a file gives them."""
        if window not in (False, True):
            raise InputError(f"window must be true or false, not {window!r}")
        return cls(
            Mode(check_whole("the feature mode", mode, 0, 3)),
            size if callable(size) else check_whole("the extraction size", size, 1, 99),
            norm if callable(norm) else Norm(check_whole("the norm mode", norm, 0, 2)),
            bool(window),
        )

    def as_numbers(self) -> dict[str, Any]:
        """The arguments of `checked`, for a file."""
        if callable(self.size) or callable(self.norm):
            raise InputError(
                "a model whose size or norm is a Python function cannot be saved; use numbers, or pickle it"
            )
        return {"mode": int(self.mode), "size": self.size, "norm": int(self.norm), "window": self.window}

    def sizes(self, sentence_counts: NDArray[np.int64]) -> NDArray[np.int64]:
        """The extraction size k of each document."""
        if not callable(self.size):
            return np.maximum(1, (self.size * sentence_counts + 50) // 100)
        sizes = _tabulate(self.size, sentence_counts)
        if not np.all((sizes >= 0) & (sizes < 2**31) & (sizes == np.floor(sizes))):
            raise InputError("the size function must return a whole number of sentences")
        return np.maximum(1, sizes.astype(np.int64))

    def norms(self, sizes: NDArray[np.int64]) -> NDArray[np.float64]:
        """The factor N(k) for each size. An empty extraction has nothing to scale, and gets 1."""
        if not callable(self.norm):
            return 1 / np.maximum(sizes, 1.0) ** _POWERS[self.norm]
        norms = _tabulate(self.norm, sizes)
        if not np.all((norms > 0) & np.isfinite(norms)):
            raise InputError("the norm function must return a finite number above 0")
        return norms


def _tabulate(function: Callable[[int], float], arguments: NDArray[np.int64]) -> NDArray[np.float64]:
    distinct, inverse = np.unique(arguments, return_inverse=True)
    return np.array([function(value) if value else 1 for value in distinct.tolist()], np.float64)[inverse]
