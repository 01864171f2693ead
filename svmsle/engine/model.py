"""A trained model, and the questions that it answers: prediction and latent inference."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine import kernels, parallel
from svmsle.engine.corpus import Corpus, Labels, Offsets
from svmsle.engine.jit import Mask
from svmsle.engine.settings import Mode, Settings
from svmsle.engine.space import NO_WEIGHTS, Space, Vector, Weights

# A sentence costs about as much to extract as this many matrix entries cost to score.
_SENTENCE_WORK = 15


class Extractions(NamedTuple):
    """A flag for each sentence, and for each document the count that its extraction is normed by."""

    chosen: Mask
    counts: NDArray[np.int64]


class Structure:
    """The extractions that some settings allow in some documents."""

    def __init__(self, offsets: Offsets, settings: Settings) -> None:
        self.offsets, self.window = offsets, settings.window
        self.lengths = np.diff(offsets)
        self.sizes = settings.sizes(self.lengths) * (settings.mode != Mode.FLAT)
        self.norms = settings.norms(self.sizes)
        effort = (offsets + np.arange(len(offsets))) * _SENTENCE_WORK
        self._work = int(effort[-1])
        self._spans = parallel.spans(effort, min(64, self._work // parallel.GRAIN))

    def per_sentence(self, values: NDArray) -> NDArray:
        return np.repeat(values, self.lengths)

    def over_documents(self, kernel: Callable[..., None], *arguments: object) -> None:
        """Run a kernel whose last two arguments are a range of documents."""
        parallel.run([partial(kernel, *arguments, *span) for span in self._spans], self._work)

    def best(self, joint: Vector) -> tuple[Mask, Vector]:
        """The best extractions under the sentences' joint scores, and their normed sums."""
        chosen, totals = np.empty(len(joint), np.bool_), np.empty(len(self.sizes))
        self.over_documents(kernels.extract, self.offsets, self.sizes, self.window, joint, chosen, totals)
        return chosen, totals * self.norms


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
        self.polar, self.subjective, self.document = np.split(rows, structure.offsets[-1] * np.array([1, 2]))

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
        chosen = np.where(self.structure.per_sentence(margins > 0), for_positive, for_negative)
        labels = np.where(margins > 0, 1, -1).astype(np.int8)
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

    def score(self, corpus: Corpus) -> Scores:
        mode, polarity = self.settings.mode, self.polarity
        if mode == Mode.SENTENCES and self.document.values.any():
            mode = Mode.COMBINED  # The original's -m 1 -p keeps the prior's document weights, and uses them.
        if mode == Mode.SMOOTHED:
            # As in the original, a sentence's id above the highest that training sentences had is unseen.
            above = self.document.ids > polarity.ids.max(initial=-1)
            polarity = polarity.updated(Weights(self.document.ids[above], -self.document.values[above]))
        space = Space(corpus, mode)
        vector = space.vector((polarity, self.subjectivity, self.document))
        return Scores(Structure(space.offsets, self.settings), space.scores(vector))

    def predict(self, corpus: Corpus) -> Prediction:
        return self.score(corpus).predict()
