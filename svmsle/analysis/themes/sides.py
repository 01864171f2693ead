"""What a model says of the documents whose themes are sought."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from svmsle.engine.settings import Mode
from svmsle.errors import InputError
from svmsle.explaining.sentences import Evidence
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Ids, Vector

NO_SIDE = -1
# Any sentence leans a little by chance. One takes a side if its support is this share of the sentences' mean.
_LEAST_SUPPORT = 0.3


def sentence_sides(classifier: Classifier, judgement: Judgement) -> tuple[Ids, Vector]:
    """The side that each sentence leans to, extracted or not, and its support for it, which is 0 for no side."""
    support = Evidence.of(classifier.kind, judgement.scores, judgement.documents, classifier.sentence_rule).support
    is_known = judgement.predictions.has_evidence.repeat(np.diff(judgement.documents.offsets))
    return support.argmax(axis=1), np.maximum(support.max(axis=1), 0) * is_known


@dataclass(frozen=True, eq=False)
class Sides:
    """Each sentence's side or NO_SIDE, and each document's probability for each class."""

    classifier: Classifier
    of_sentences: Ids
    probabilities: Vector

    @classmethod
    def of(cls, classifier: Classifier, judgements: Iterable[Judgement]) -> Sides:
        """The judgements are batches, of which only a little is kept. None is asked for if the model cannot serve."""
        classifier.text_featuriser("finding themes")
        if classifier.settings.mode == Mode.FLAT:
            raise InputError("a mode 0 model gives sentences no side; train another mode, or find themes with no model")
        batches = [(*sentence_sides(classifier, batch), batch.predictions.probabilities) for batch in judgements]
        sides, support, probabilities = map(np.concatenate, zip(*batches, strict=True))
        least = _LEAST_SUPPORT * support.sum() / max(len(support), 1)
        return cls(classifier, np.where(support > least, sides, NO_SIDE), probabilities)

    @property
    def names(self) -> tuple[object, ...]:
        return self.classifier.kind.side_names

    @property
    def label_words(self) -> list[str]:
        """What the user calls the label and its classes."""
        return [*map(str, self.classifier.classes.names), self.classifier.origin.label_column or ""]
