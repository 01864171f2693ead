"""A trained model, and the questions that it answers: prediction and latent inference."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import cached_property, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import kernels
from svmsle.engine.corpus import Corpus, Labels
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import NO_WEIGHTS, Rows, Weights
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids, Mask, Offsets, Vector

# A sentence costs about as much to extract as this many matrix entries cost to score.
_SENTENCE_WORK = 15


class Extractions(NamedTuple):
    """A flag for each sentence, and for each document the count that its extraction is normed by."""

    chosen: Mask
    counts: NDArray[np.int64]


class Structure:
    """The extractions that some settings allow in some documents."""

    def __init__(self, offsets: Offsets, settings: Settings) -> None:
        self.offsets = offsets
        self.window = settings.window
        self.lengths = offsets[1:] - offsets[:-1]
        self.sizes = np.zeros_like(self.lengths) if settings.mode == Mode.FLAT else settings.sizes(self.lengths)
        self.norms = settings.norms(self.sizes)
        self._work = (int(offsets[-1]) + len(self.lengths)) * _SENTENCE_WORK
        count = min(64, self._work // parallel.GRAIN)
        spans = parallel.spans(offsets + np.arange(len(offsets)), count) if count > 1 else [(0, len(self.sizes))]
        longest = [int(self.lengths[start:stop].max(initial=0)) for start, stop in spans]
        self._pieces = [(span, kernels.WORK_PER_SENTENCE * length) for span, length in zip(spans, longest, strict=True)]

    def per_sentence(self, values: NDArray) -> NDArray:
        return values.repeat(self.lengths)

    def over_documents(self, kernel: Callable[..., None], *arguments: object) -> None:
        """Run a kernel whose last arguments are spare room and a range of documents."""
        tasks = [partial(kernel, *arguments, np.empty(room), *span) for span, room in self._pieces]
        parallel.run(tasks, self._work)

    def best(self, joint: Vector) -> tuple[Mask, Vector]:
        """The best extractions under the sentences' joint scores, and their normed sums."""
        chosen = np.empty(len(joint), np.bool_)
        totals = np.empty(len(self.sizes))
        self.over_documents(kernels.extract, self.offsets, self.sizes, self.window, joint, chosen, totals)
        return chosen, totals * self.norms


def labels_of(margins: Vector | Mask) -> Labels:
    """A margin of exactly 0 is negative, as in the original."""
    return np.where(margins > 0, np.int8(1), np.int8(-1))


class Prediction(NamedTuple):
    """`positive` and `negative` are the normed sums of each label's best extraction."""

    labels: Labels
    margins: Vector
    extractions: Extractions
    positive: Vector
    negative: Vector


class Scores:
    """What a model makes of each sentence and document. In mode 0 documents have no sentences."""

    def __init__(self, structure: Structure, rows: Vector) -> None:
        self.structure = structure
        sentences = int(structure.offsets[-1])
        self.polar = rows[:sentences]
        self.subjective = rows[sentences : 2 * sentences]
        self.document = rows[2 * sentences :]

    def joint(self, labels: Labels) -> Vector:
        """Each sentence's score under its document's label."""
        return self.subjective + self.structure.per_sentence(labels) * self.polar

    def infer(self, labels: Labels) -> Extractions:
        """The best extractions for known labels."""
        return Extractions(self.structure.best(self.joint(labels))[0], self.structure.sizes)

    def predict(self) -> Prediction:
        for_positive, positive = self.structure.best(self.subjective + self.polar)
        for_negative, negative = self.structure.best(self.subjective - self.polar)
        margins = (positive - negative) + 2 * self.document
        labels = labels_of(margins)
        chosen = np.where(self.structure.per_sentence(labels == 1), for_positive, for_negative)
        return Prediction(labels, margins, Extractions(chosen, self.structure.sizes), positive, negative)


@dataclass(frozen=True, eq=False)
class Model:
    """The weights u, v and d of Yessenalina, Yue and Cardie (2010), and their settings."""

    settings: Settings
    polarity: Weights = NO_WEIGHTS
    subjectivity: Weights = NO_WEIGHTS
    document: Weights = NO_WEIGHTS

    @property
    def weights(self) -> tuple[Weights, Weights, Weights]:
        return self.polarity, self.subjectivity, self.document

    def as_prior(self) -> "Model":
        """The model whose weights learning starts from, when this one is its prior."""
        return self

    def score(self, corpus: Corpus) -> Scores:
        rows = Rows(corpus, self.settings.mode)
        weights = [self._weights_at(place, name, rows.parts[place].ids) for place, name in enumerate(rows.names)]
        return Scores(Structure(rows.offsets, self.settings), rows.scores(weights))

    def predict(self, corpus: Corpus) -> Prediction:
        return self.score(corpus).predict()

    def __getstate__(self) -> dict[str, Any]:
        """Leave out what is cached."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def _scoring_weights(self) -> dict[str, Weights]:
        """What scores each block of features, such as u + d."""
        return {
            features: reduce(Weights.plus, [getattr(self, name) for name in names])
            for features, names in self.settings.mode.scored_by.items()
        }

    @cached_property
    def _last_found(self) -> dict[tuple[int, str], Weights]:
        return {}

    def _weights_at(self, place: int, name: str, ids: Ids) -> Vector:
        """The weights for one part of a corpus. Corpora from one featuriser share their ids, which are found once."""
        found = self._last_found.get((place, name))
        if found is None or found.ids is not ids:
            found = self._last_found[place, name] = Weights(ids, self._scoring_weights[name].at(ids))
        return found.values
