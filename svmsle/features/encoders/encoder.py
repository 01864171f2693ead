"""What every encoder does: compute each distinct sentence once, in batches, and report progress."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from svmsle.errors import InputError
from svmsle.features.encoders.lessons import Lessons
from svmsle.formats.npz import Arrays

Vectors = NDArray[np.floating]
Progress = Callable[[int, int], None]
Spread = Callable[[Callable[[list[str]], Vectors], list[list[str]]], Iterable[Vectors]]

# A second or two of one thread: little to lose to an interruption, and enough to be worth sending to a worker.
BATCH_CHARACTERS = 64_000
BATCH_SENTENCES = 1024
# Less text is cut finer, so that it still occupies many workers.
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
            rows.update(self._compute_rows(missing, on_progress, spread))
        if len(rows) * len(rows[sentences[0]]) > REMEMBERED_BYTES:
            self._remembered = {}
        joined = np.frombuffer(b"".join([rows[sentence] for sentence in sentences]), self.stored_type)
        return joined.reshape(len(sentences), -1).astype(np.float32)

    def _compute_rows(
        self, sentences: list[str], on_progress: Progress | None, spread: Spread | None
    ) -> dict[str, bytes]:
        batches = list(_batches(sentences, self._threads(spread)))
        readable = [[without_surrogates(sentence) for sentence in batch] for batch in batches]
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

    def state(self) -> Arrays:
        """The arrays that a saved model holds beside that."""
        return {}

    @property
    def tuning(self) -> str | None:
        """If it was tuned, what tells its vectors from those of the same model untuned, or tuned otherwise."""
        return None

    def check_tunable(self) -> None:
        raise InputError("an encoder that is an object cannot be tuned: save it in a folder, and name that folder")

    def tuned(self, lessons: Lessons, seed: int, on_progress: Progress) -> "Encoder":
        """A new encoder that has learnt the lessons, if this one passes `check_tunable`."""
        raise NotImplementedError

    @abstractmethod
    def _compute(self, batches: list[list[str]], spread: Spread | None) -> Iterable[Vectors]:
        """The vectors of each batch, of `stored_type`."""

    def _threads(self, spread: Spread | None) -> int | None:
        """How many threads share each batch, if the batches run in turn and may be cut to suit them."""
        return None

    def _recall(self, sentences: list[str]) -> dict[str, bytes]:
        """The rows that earlier runs kept."""
        return {}

    def _keep(self, rows: dict[str, bytes]) -> None:  # noqa: B027
        """Keep rows for later runs, if this encoder can."""


def _batches(sentences: list[str], threads: int | None = None) -> Iterator[list[str]]:
    """Put sentences of like length together, so that many can share a pass through the model."""
    batch: list[str] = []
    characters = 0
    if threads:
        enough = BATCH_CHARACTERS * threads
    else:
        enough = min(max(sum(map(len, sentences)) // WANTED_BATCHES, SMALLEST_BATCH_CHARACTERS), BATCH_CHARACTERS)
    for sentence in sorted(sentences, key=len, reverse=True):
        if characters >= enough or len(batch) == BATCH_SENTENCES * (threads or 1):
            yield batch
            batch, characters = [], 0
        batch.append(sentence)
        characters += len(sentence)
    yield batch


def without_surrogates(sentence: str) -> str:
    """Tokenisers refuse half of a surrogate pair, which a cut emoji leaves behind."""
    return sentence.encode(errors="replace").decode()
