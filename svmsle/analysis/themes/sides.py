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
# A side with less of a topic's sentences is mostly the model's mistakes.
_LEAST_TOPIC_SHARE = 0.1
# Sentences with less support on average are asides that all lean one way, such as "It came in a brown box".
_LEAST_MEAN_SUPPORT = 2 / 3


def sentence_sides(classifier: Classifier, judgement: Judgement) -> tuple[Ids, Vector]:
    """The side that each sentence leans to, extracted or not, and its support for it, which is 0 for no side."""
    support = Evidence.of(classifier.kind, judgement.scores, judgement.documents, classifier.sentence_rule).support
    is_known = judgement.predictions.has_evidence.repeat(np.diff(judgement.documents.offsets))
    return support.argmax(axis=1), np.maximum(support.max(axis=1), 0) * is_known


@dataclass(frozen=True, eq=False)
class Sides:
    """Each sentence's side or NO_SIDE, its support over the mean, and each document's probability for each class."""

    classifier: Classifier
    of_sentences: Ids
    support: Vector
    probabilities: Vector

    @classmethod
    def of(cls, classifier: Classifier, judgements: Iterable[Judgement]) -> Sides:
        """The judgements are batches, of which only a little is kept. None is asked for if the model cannot serve."""
        classifier.text_featuriser("finding themes")
        if classifier.settings.mode == Mode.FLAT:
            raise InputError("a mode 0 model gives sentences no side; train another mode, or find themes with no model")
        batches = [(*sentence_sides(classifier, batch), batch.predictions.probabilities) for batch in judgements]
        sides, support, probabilities = map(np.concatenate, zip(*batches, strict=True))
        if support.any():
            support = support / support.mean()
        return cls(classifier, np.where(support > _LEAST_SUPPORT, sides, NO_SIDE), support, probabilities)

    def reason_among(self, topic_rows: Ids, side: int) -> Ids:
        """Those of a topic's sentences that speak for a side, or none if they do not amount to a reason."""
        rows = topic_rows[self.of_sentences[topic_rows] == side]
        if len(rows) < _LEAST_TOPIC_SHARE * len(topic_rows) or self.support[rows].mean() < _LEAST_MEAN_SUPPORT:
            return rows[:0]
        return rows

    @property
    def names(self) -> tuple[object, ...]:
        return self.classifier.kind.side_names

    @property
    def label_words(self) -> list[str]:
        """What the user calls the label and its classes."""
        return [*map(str, self.classifier.classes.names), self.classifier.origin.label_column or ""]
