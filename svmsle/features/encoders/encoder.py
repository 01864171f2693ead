"""What every encoder does: compute each distinct sentence once, in batches, and report progress."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.floating]
Progress = Callable[[int, int], None]
Spread = Callable[[Callable[[list[str]], Vectors], list[list[str]]], Iterable[Vectors]]

# A few seconds of work: little to lose to an interruption, and enough to be worth sending to a worker.
BATCH_CHARACTERS = 64_000
BATCH_SENTENCES = 1024
# Less text is cut finer, so that it still occupies many workers. The cuts follow from the text alone,
# since a vector's last bits depend on the other sentences of its batch.
WANTED_BATCHES = 128
SMALLEST_BATCH_CHARACTERS = 4000
# Folds and classes ask for the same sentences again, so an encoder keeps this much of them between calls.
REMEMBERED_BYTES = 256 * 2**20


class Encoder(ABC):
    """Gives each sentence a vector."""

    stored_type: type[np.floating]

    def __init__(self) -> None:
        self._remembered: dict[str, bytes] = {}

    def encode(
        self, sentences: Sequence[str], on_progress: Progress | None = None, spread: Spread | None = None
    ) -> NDArray[np.float32]:
        """A row for each sentence.

        `on_progress(done, total)` counts the sentences that have to be computed, and is not called if there are none.
        `spread(function, batches)` is a `map` that may run the function in other processes.
        """
        if len(sentences) == 0:
            return self.encode([""])[:0]
        rows = self._remembered
        unseen = [sentence for sentence in dict.fromkeys(sentences) if sentence not in rows]
        rows.update(self._recall(unseen))
        missing = [sentence for sentence in unseen if sentence not in rows]
        if missing:
            rows.update(self._compute_rows(missing, on_progress, spread or map))
        if len(rows) * len(rows[sentences[0]]) > REMEMBERED_BYTES:
            self._remembered = {}
        joined = np.frombuffer(b"".join([rows[sentence] for sentence in sentences]), self.stored_type)
        return joined.reshape(len(sentences), -1).astype(np.float32)

    def _compute_rows(self, sentences: list[str], on_progress: Progress | None, spread: Spread) -> dict[str, bytes]:
        batches = list(_batches(sentences))
        readable = [[_without_surrogates(sentence) for sentence in batch] for batch in batches]
        rows: dict[str, bytes] = {}
        if on_progress:
            on_progress(0, len(sentences))
        for batch, vectors in zip(batches, self._compute(readable, spread), strict=True):
            finished = {sentence: vector.tobytes() for sentence, vector in zip(batch, vectors, strict=True)}
            self._keep(finished)
            rows.update(finished)
            if on_progress:
                on_progress(len(rows), len(sentences))
        return rows

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """What a saved model records, as JSON, for `reopen_encoder`."""

    @abstractmethod
    def _compute(self, batches: list[list[str]], spread: Spread) -> Iterable[Vectors]:
        """The vectors of each batch, of `stored_type`."""

    def _recall(self, sentences: list[str]) -> dict[str, bytes]:
        """The rows that earlier runs kept."""
        return {}

    def _keep(self, rows: dict[str, bytes]) -> None:  # noqa: B027
        """Keep rows for later runs, if this encoder can."""


def _batches(sentences: list[str]) -> Iterator[list[str]]:
    """Put sentences of like length together, so that they need little padding."""
    batch: list[str] = []
    characters = 0
    enough = min(max(sum(map(len, sentences)) // WANTED_BATCHES, SMALLEST_BATCH_CHARACTERS), BATCH_CHARACTERS)
    for sentence in sorted(sentences, key=len, reverse=True):
        if characters >= enough or len(batch) == BATCH_SENTENCES:
            yield batch
            batch, characters = [], 0
        batch.append(sentence)
        characters += len(sentence)
    yield batch


def _without_surrogates(sentence: str) -> str:
    """Tokenisers refuse half of a surrogate pair, which a cut emoji leaves behind."""
    return sentence.encode(errors="replace").decode()
