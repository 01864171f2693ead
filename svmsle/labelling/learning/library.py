"""The table's documents, of which an encoder may have read only some so far."""

import threading
from itertools import chain

import numpy as np

from svmsle.analysis.likeness import unit_length
from svmsle.analysis.suggestions import has_words
from svmsle.data.classes import UNLABELLED, Classes
from svmsle.data.documents import TextDocuments, documents_of
from svmsle.data.examples import Examples
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Ids
from svmsle.runtime.ranges import gather, offsets_of
from svmsle.training.plans import featuriser_for

# The encoder reads about this many sentences at a time, so that a search or a new label never waits long for it.
_SENTENCES_AT_ONCE = 200
_SENTENCES_TO_COMPARE_AT_ONCE = 50_000
_SENTENCES_FOR_THE_CENTRE = 5000


class Library:
    """Any thread may use it."""

    def __init__(self, texts: list[str], recipe: Recipe) -> None:
        documents = documents_of(texts, recipe.language_code)
        assert isinstance(documents, TextDocuments)
        self.texts = documents.texts
        self.examples = Examples.of(documents, Classes(()), np.full(len(texts), UNLABELLED))
        self.featuriser = featuriser_for(recipe, self.examples)
        self.has_words = has_words(documents)
        self.is_read = np.full(len(texts), self.featuriser.encoder is None)
        self._vectors: np.ndarray | None = None
        self._encoder_lock = threading.Lock()

    def read(self, rows: Ids) -> TextDocuments:
        if self.featuriser.encoder is None:
            return TextDocuments(self.texts[rows])
        for batch in self.batches(rows[~self.is_read[rows]]):
            self.encode(batch)
        assert self._vectors is not None
        return TextDocuments(self.texts[rows], self._vectors[gather(self.texts.offsets, rows)[0]].astype(np.float32))

    def batches(self, rows: Ids) -> list[Ids]:
        numbers = offsets_of(np.diff(self.texts.offsets)[rows])[:-1] // _SENTENCES_AT_ONCE
        return np.split(rows, np.flatnonzero(np.diff(numbers)) + 1) if len(rows) else []

    def encode(self, rows: Ids) -> None:
        sentences = list(chain.from_iterable(self.texts.sentences[row] for row in rows.tolist()))
        with self._encoder_lock:
            vectors = self.featuriser.encoder.encode(sentences)
            if self._vectors is None:  # Half precision is what the encoder's own cache keeps.
                self._vectors = np.zeros((self.texts.offsets[-1], vectors.shape[1]), np.float16)
            self._vectors[gather(self.texts.offsets, rows)[0]] = vectors
            self.is_read[rows] = True

    def nearest(self, query: str, count: int) -> list[tuple[int, int]]:
        """The documents read so far that have a sentence nearest in meaning, as (row, that sentence's index)."""
        rows = np.flatnonzero(self.is_read & self.has_words)
        if self._vectors is None or not len(rows):
            return []
        with self._encoder_lock:
            (wanted,) = self.featuriser.encoder.encode([query])
        sentences, offsets = gather(self.texts.offsets, rows)
        # What all sentences share says nothing of any.
        centre = self._vectors[sentences[:: 1 + len(sentences) // _SENTENCES_FOR_THE_CENTRE]].mean(0, np.float32)
        parts = np.array_split(sentences, 1 + len(sentences) // _SENTENCES_TO_COMPARE_AT_ONCE)
        cosines = np.concatenate([unit_length(self._vectors[part] - centre) @ (wanted - centre) for part in parts])
        best = np.argsort(-np.maximum.reduceat(cosines, offsets[:-1]), kind="stable")[:count]
        return [(int(rows[place]), int(cosines[offsets[place] : offsets[place + 1]].argmax())) for place in best]
