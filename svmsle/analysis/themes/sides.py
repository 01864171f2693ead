"""What a model says of the documents whose themes are sought."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.preprocessing import scale

from svmsle.engine.settings import Mode
from svmsle.errors import InputError
from svmsle.explaining.sentences import Evidence, choose_sentences
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Ids, Mask, Vector

NO_SIDE = -1
# Any sentence leans a little by chance. One takes a side if its support is this share of the sentences' mean.
_LEAST_SUPPORT = 0.3
# A side with less of a topic's sentences is mostly the model's mistakes.
_LEAST_TOPIC_SHARE = 0.1
# Sentences that mostly have less support are asides that all lean one way, such as "It came in a brown box".
_LEAST_MEDIAN_SUPPORT = 0.6
# With under the mean support, they are asides too unless their documents lean that way by these standard deviations.
_LEAST_LEANING = 0.4
# Where this share of a topic takes no side, and this share of a side has a verdict, that is all that speaks for it:
# "I love this blender", among "I bought this blender in May".
_NEUTRAL_SHARE = 0.5
_VERDICT_SHARE = 0.4
# A side that has this share of a topic, and no rival there, also gets the sentences that the model is unsure of.
_ONE_SIDED_SHARE = 0.6


def sentence_sides(classifier: Classifier, judgement: Judgement) -> tuple[Ids, Vector]:
    """The side that each sentence leans to, and its support for it, which is 0 for no side."""
    if classifier.classes.are_codes or classifier.sentence_rule.absent_side is not None:
        # Of a label that is present or absent, a sentence shows it or says nothing.
        chosen = choose_sentences(classifier, judgement, judgement.predictions.labels)
        explained = chosen.sides.repeat(np.diff(judgement.documents.offsets))
        is_rival = chosen.opposes | classifier.classes.are_codes
        return np.where(is_rival, chosen.rivals, explained), (chosen.supports | chosen.opposes).astype(np.float64)
    # Of a verdict, it leans one way or the other, whether or not it is extracted.
    support = Evidence.of(classifier.kind, judgement.scores, judgement.documents, classifier.sentence_rule).support
    is_known = judgement.predictions.has_evidence.repeat(np.diff(judgement.documents.offsets))
    return support.argmax(axis=1), np.maximum(support.max(axis=1), 0) * is_known


@dataclass(frozen=True, eq=False)
class Sides:
    """Each sentence's side or NO_SIDE, its support over the mean, and each document's probability for each class.

    `leanings` has, for each sentence, its document's standardised margin for the side that the sentence leans to.
    """

    classifier: Classifier
    of_sentences: Ids
    support: Vector
    leanings: Vector
    probabilities: Vector

    @classmethod
    def of(cls, classifier: Classifier, judgements: Iterable[Judgement]) -> Sides:
        """The judgements are batches, of which only a little is kept. None is asked for if the model cannot serve."""
        classifier.text_featuriser("finding themes")
        if classifier.settings.mode == Mode.FLAT:
            raise InputError("a mode 0 model gives sentences no side; train another mode, or find themes with no model")
        batches = [
            (
                *sentence_sides(classifier, batch),
                np.diff(batch.documents.offsets),
                classifier.kind.support(batch.scores.margins),
                batch.predictions.probabilities,
            )
            for batch in judgements
        ]
        sides, support, lengths, margins, probabilities = map(np.concatenate, zip(*batches, strict=True))
        leanings = (scale(margins) if len(margins) else margins)[np.arange(len(lengths)).repeat(lengths), sides]
        if support.any():
            support = support / support.mean()
        return cls(classifier, np.where(support > _LEAST_SUPPORT, sides, NO_SIDE), support, leanings, probabilities)

    def parts_of(self, topic_rows: Ids) -> dict[Any, Ids]:
        """Which of a topic's sentences speak for each side."""
        sides = self.of_sentences[topic_rows]
        shares = np.bincount(sides[sides != NO_SIDE], minlength=len(self.names)) / len(sides)
        if shares.max() >= _ONE_SIDED_SHARE and shares.sum() - shares.max() < _LEAST_TOPIC_SHARE:
            sides = np.where(sides == NO_SIDE, shares.argmax(), sides)
        return {name: topic_rows[sides == side] for side, name in enumerate(self.names)}

    def is_reason(self, rows: Ids, topic_rows: Ids, has_verdict: Mask) -> bool:
        """Whether one side's part of a topic is worth a theme of its own."""
        is_neutral = np.mean(self.of_sentences[topic_rows] == NO_SIDE) > _NEUTRAL_SHARE
        support = np.median(self.support[rows])
        return bool(
            len(rows) >= _LEAST_TOPIC_SHARE * len(topic_rows)
            and support >= _LEAST_MEDIAN_SUPPORT
            and (support >= 1 or self.leanings[rows].mean() >= _LEAST_LEANING)
            and not (is_neutral and has_verdict[rows].mean() > _VERDICT_SHARE)
        )

    @property
    def names(self) -> tuple[Any, ...]:
        return self.classifier.kind.side_names

    @property
    def label_words(self) -> list[str]:
        """What the user calls the label and its classes."""
        return [*map(str, self.classifier.classes.names), self.classifier.origin.label_column or ""]
