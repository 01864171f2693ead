"""Number the distinct pieces of texts, which `kernels` defines, over any number of batches."""

import numpy as np
from numpy.typing import NDArray

from svmsle.runtime.arrays import Offsets
from svmsle.text import kernels
from svmsle.text.characters import Characters


class PieceTable:
    def __init__(self) -> None:
        self._allocate(0)

    def number(self, characters: Characters, starts: Offsets, stops: Offsets) -> tuple[NDArray, Offsets]:
        """The numbers of the pieces of some sentences, and each sentence's range among those."""
        # At worst each character is a new piece, which takes its own place and a blank's.
        needed = int(self._bounds[self._count]) + 2 * len(characters.codes)
        if needed > len(self._spelled):
            self._grow(needed)
        return self._enter(characters, starts, stops)

    def pieces(self) -> list[str]:
        """A lone surrogate becomes "?", since a model's words must be valid Unicode."""
        return self._text().encode(errors="replace").decode().split()

    def _text(self) -> str:
        return self._spelled[: self._bounds[self._count]].tobytes().decode("utf-32-le", "surrogatepass")

    def _allocate(self, places: int) -> None:
        most = places // 2
        self._table = np.zeros(1 << most.bit_length(), np.uint32)
        self._spelled = np.empty(places, np.uint32)
        self._bounds = np.empty(most + 1, np.int64)
        self._count = self._bounds[0] = 0

    def _grow(self, needed: int) -> None:
        text = self._text()
        bounds = self._bounds[: self._count + 1]
        self._allocate(needed * 3 // 2)
        if text:
            known = Characters.of([text])
            self._enter(known, known.starts[0] + bounds[:-1], known.starts[0] + bounds[1:])

    def _enter(self, characters: Characters, starts: Offsets, stops: Offsets) -> tuple[NDArray, Offsets]:
        uses = np.empty(len(characters.codes), np.uint32)
        spans = np.empty(len(starts) + 1, np.int64)
        known = self._count, self._table, self._spelled, self._bounds
        self._count = kernels.number_pieces(characters.codes, characters.traits, starts, stops, *known, uses, spans)
        return uses[: spans[-1]].astype(np.min_scalar_type(self._count)), spans  # Every batch is held until the last.
