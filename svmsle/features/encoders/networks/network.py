"""The interface of a loaded model, and what transformers share whichever runtime they are on."""

from abc import ABC, abstractmethod
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from svmsle.features.encoders.networks.windows import Window, cut_into_windows, pool_windows

Floats = NDArray[np.float32]

PROCESSOR = "cpu"
# Attention's memory grows with the square of the length, and some tokenisers give no limit.
LONGEST_WINDOW = 2048


class Network(ABC):
    """A loaded model. Its folder must have passed `check_folder`."""

    @abstractmethod
    def encode(self, sentences: list[str]) -> Floats:
        """A row for each sentence, which does not depend on the others."""


class TransformerNetwork(Network):
    """Reads at most `longest` tokens of a sentence at once, and about `pass_tokens` in one pass."""

    longest: int
    pass_tokens: int

    def encode(self, sentences: list[str]) -> Floats:
        windows = cut_into_windows(sentences, self._tokenise, self.longest)
        passes = list(self._passes(windows))
        vectors = np.concatenate(self._forward([[windows[row] for row in rows] for rows in passes]))
        return pool_windows(windows, vectors[np.argsort(np.concatenate(passes))])

    def _passes(self, windows: list[Window]) -> Iterator[list[int]]:
        """Group windows of equal length, longest first. Padding would cost time, and change a vector's last bits."""
        rows_of: dict[int, list[int]] = {}
        for row, window in enumerate(windows):
            rows_of.setdefault(len(window.ids), []).append(row)
        for length, rows in sorted(rows_of.items(), reverse=True):
            size = max(self.pass_tokens // max(length, 1), 1)
            for start in range(0, len(rows), size):
                yield rows[start : start + size]

    @abstractmethod
    def _tokenise(self, texts: list[str]) -> list[list[int]]:
        """All of each text's ids, with those of the prefix and the special tokens."""

    @abstractmethod
    def _forward(self, passes: list[list[Window]]) -> list[Floats]:
        """The vectors of each pass."""
