"""Let all of a sentence count, even when it is longer than the model can read."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Window(NamedTuple):
    sentence: int
    text: str
    ids: list[int]


def cut_into_windows(
    sentences: list[str], tokenise: Callable[[list[str]], list[list[int]]], longest: int
) -> list[Window]:
    """Halve each sentence until its pieces have at most `longest` tokens."""
    windows = []
    waiting = list(enumerate(sentences))
    while waiting:
        too_long = []
        for (sentence, text), ids in zip(waiting, tokenise([text for _, text in waiting]), strict=True):
            if len(ids) <= longest or len(text) < 2:
                windows.append(Window(sentence, text, ids[:longest]))
            else:
                too_long += [(sentence, half) for half in _halves(text)]
        waiting = too_long
    return windows


def _halves(text: str) -> tuple[str, str]:
    """Cut at a space near the middle if there is one, as there may not be in Chinese or Thai."""
    middle = len(text) // 2
    space = text.find(" ", middle, middle + len(text) // 4)
    if space == -1:
        return text[:middle], text[middle:]
    return text[:space], text[space + 1 :]


def pool_windows(windows: list[Window], vectors: NDArray[np.float32]) -> NDArray[np.float32]:
    """A row for each sentence: the mean of its windows by their tokens, at their mean length.

    A mean is shorter than its parts, which would set long sentences apart from all others.
    """
    rows_of: dict[int, list[int]] = {}
    for row, window in enumerate(windows):
        rows_of.setdefault(window.sentence, []).append(row)
    pooled = np.empty((len(rows_of), vectors.shape[1]), np.float32)
    for sentence, rows in rows_of.items():
        if len(rows) == 1:
            pooled[sentence] = vectors[rows[0]]
            continue
        weights = [len(windows[row].ids) for row in rows]
        mean = np.average(vectors[rows], axis=0, weights=weights)
        length = np.average(np.linalg.norm(vectors[rows], axis=1), weights=weights)
        pooled[sentence] = mean * length / (np.linalg.norm(mean) or 1)
    return pooled
