"""The weights of a classifier, and how they score documents and sentences."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.blocks import Block
from svmsle.engine.corpus import Corpus
from svmsle.engine.model import Model
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import NO_WEIGHTS, Weights
from svmsle.model.scores import ModelScores
from svmsle.runtime.arrays import Ids, Matrix, Offsets, Vector

# A document's soft maximum exceeds its best sentence by this much times the log of how many are as good.
SOFTNESS = 0.5


class Scorer(ABC):
    """One two-class model, or several side by side."""

    settings: Settings

    @abstractmethod
    def score(self, corpus: Corpus) -> ModelScores: ...

    def margins(self, corpus: Corpus) -> Vector:
        """Those of `score`, for a caller that explains nothing."""
        return self.score(corpus).margins

    @abstractmethod
    def weights_of(self, model: int, block: str) -> Weights:
        """What scores one block of features in one of the models."""


@dataclass(frozen=True, eq=False)
class LatentModels(Scorer):
    """The paper's models, each of which scores a document by its best extraction for either label."""

    models: tuple[Model, ...]

    @property
    def settings(self) -> Settings:  # type: ignore[override]
        return self.models[0].settings

    def score(self, corpus: Corpus) -> ModelScores:
        return ModelScores.of([model.score(corpus) for model in self.models])

    def weights_of(self, model: int, block: str) -> Weights:
        return reduce(Weights.plus, [getattr(self.models[model], name) for name in self.settings.mode.scored_by[block]])


@dataclass(frozen=True, eq=False)
class PooledModels(Scorer):
    """Linear models with a column of weights each, which score sentences and whole documents alike.

    A margin mixes the soft maximum of the sentences' scores with the document's score, which has `document_share`
    of it. `sign` is -1 where a sentence can show only the first of two classes, since a margin is for the second.
    """

    settings: Settings
    ids: Ids
    weights: Matrix
    biases: Matrix
    document_share: float
    sign: float = 1.0

    @classmethod
    def zeros(cls, settings: Settings, ids: Ids, count: int, document_share: float) -> PooledModels:
        return cls(settings, ids, np.zeros((len(ids), count), np.float32), np.zeros(count, np.float32), document_share)

    def score(self, corpus: Corpus) -> ModelScores:
        is_flat = self.settings.mode == Mode.FLAT
        documents, *rest = self._products([corpus.document] if is_flat else [corpus.document, corpus.polarity])
        sentences = rest[0] if rest else documents[:0]
        return ModelScores(
            margins=self._margins(documents, sentences, corpus.offsets),
            polar=np.multiply(sentences, self.sign, dtype=np.float64),
            subjective=np.broadcast_to(0.0, sentences.shape),
            offsets=np.zeros_like(corpus.offsets) if is_flat else corpus.offsets,
        )

    def margins(self, corpus: Corpus) -> Vector:
        if self.document_share < 1:
            return super().margins(corpus)
        (documents,) = self._products([corpus.document])
        return self._margins(documents, documents[:0], corpus.offsets)

    def weights_of(self, model: int, block: str) -> Weights:
        if block == "subjectivity":
            return NO_WEIGHTS
        return Weights(self.ids, np.multiply(self.weights[:, model], self.sign, dtype=np.float64))

    def _products(self, blocks: list[Block]) -> list[Matrix]:
        from svmsle.engine.columns import ColumnProducts  # The commands on feature files need not load its kernels.

        return ColumnProducts(blocks, self.ids).scores(self.weights)

    def _margins(self, documents: Matrix, sentences: Matrix, offsets: Offsets) -> Vector:
        margins = self.document_share * documents + self.biases
        if self.document_share < 1:
            margins += (1 - self.document_share) * soft_maximum(sentences, offsets)[0]
        return np.multiply(margins, self.sign, dtype=np.float64)


def in_steps(weights: Matrix) -> tuple[NDArray[np.int8], Matrix]:
    """Each feature's weights as whole steps, and the size of its step, which keeps the file of many labels small."""
    steps = _steps(weights)
    counts = np.empty(weights.shape, np.int8)
    np.divide(weights, steps[:, None], out=counts, casting="unsafe")
    return counts, steps


def round_to_steps(weights: Matrix) -> None:
    """Round in place, so that a saved model scores exactly as this one does."""
    steps = _steps(weights)[:, None]
    weights /= steps
    np.rint(weights, out=weights)
    weights *= steps


def _steps(weights: Matrix) -> Matrix:
    """A step is a power of two, so weights that have been rounded come back the same."""
    largest = np.maximum(weights.max(axis=1, initial=0), -weights.min(axis=1, initial=0))
    _, exponents = np.frexp(largest * np.float32(128 / 127.4))
    return np.ldexp(np.float32(1), np.maximum(exponents - 7, -100))


def soft_maximum(sentences: Matrix, offsets: Offsets) -> tuple[Matrix, Matrix]:
    """Each document's, which is 0 if it is empty, and each sentence's share of it."""
    lengths = offsets[1:] - offsets[:-1]
    maxima = np.zeros((len(lengths), sentences.shape[1]), np.float32)
    filled = np.flatnonzero(lengths)
    starts = offsets[filled]
    highest = np.maximum.reduceat(sentences, starts)
    powers = np.exp((sentences - highest.repeat(lengths[filled], axis=0)) / np.float32(SOFTNESS))
    totals = np.add.reduceat(powers, starts)
    maxima[filled] = highest + np.float32(SOFTNESS) * np.log(totals)
    return maxima, powers / totals.repeat(lengths[filled], axis=0)
