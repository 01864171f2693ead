"""Labels that a model which has not seen them finds hard to believe, and the sentences that speak against them."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Targets
from svmsle.explaining.sentences import choose_for_codes, choose_sentences
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Mask, Vector


class Doubt(NamedTuple):
    """`belief` is the probability of the given label or, for codes, of the least likely of its yeses and noes.

    `rival` is the likeliest other label or, for codes, the list with that one turned round. The sentences at the
    indexes `against` speak for it. The label `is_suspect` if the model would give another.
    """

    belief: float
    rival: Any
    against: list[int]
    is_suspect: bool


def doubts_of(classifier: Classifier, judgement: Judgement, targets: Targets) -> list[Doubt]:
    """For each labelled document, which the classifier must not have learnt from."""
    predictions = judgement.predictions
    weigh = _weigh_codes if classifier.classes.are_codes else _weigh_classes
    beliefs, rivals, is_suspect, against = weigh(classifier, judgement, targets)
    # Knowing none of its words is no reason to doubt a document's label.
    beliefs = np.where(predictions.has_evidence, beliefs, 1.0)
    indexes = (np.flatnonzero(against[start:stop]).tolist() for start, stop in pairwise(judgement.scores.offsets))
    named = classifier.classes.named(rivals)
    return list(map(Doubt, beliefs.tolist(), named, indexes, (is_suspect & predictions.has_evidence).tolist()))


def ranking(doubts: list[Doubt]) -> list[int]:
    """Their places, with the label that is likeliest to be wrong first."""
    return sorted(range(len(doubts)), key=lambda place: doubts[place].belief)


def _weigh_classes(
    classifier: Classifier, judgement: Judgement, targets: Targets
) -> tuple[Vector, Targets, Mask, Mask]:
    predictions = judgement.predictions
    is_given = classifier.classes.presence(targets)
    beliefs = predictions.probabilities[is_given]
    is_suspect = predictions.labels != targets
    rivals = np.where(is_suspect, predictions.labels, np.where(is_given, -1, predictions.probabilities).argmax(axis=1))
    explained = rivals
    if classifier.kind.is_rating:  # Against a 5 that should be a 4 speak the sentences that pull down.
        explained = np.where(rivals > targets, len(classifier.classes) - 1, 0)
    return beliefs, rivals, is_suspect, choose_sentences(classifier, judgement, explained).supports


def _weigh_codes(classifier: Classifier, judgement: Judgement, targets: Targets) -> tuple[Vector, Targets, Mask, Mask]:
    """No sentence can speak against a code that is given. One that is missing has the sentences that show it."""
    predictions = judgement.predictions
    beliefs = np.where(targets > 0, predictions.probabilities, 1 - predictions.probabilities)
    is_weakest = beliefs.argmin(axis=1)[:, None] == np.arange(targets.shape[1])
    is_suspect = (predictions.labels != targets)[is_weakest]
    chosen, _, _ = choose_for_codes(classifier, judgement, is_weakest & (targets == 0))
    return beliefs[is_weakest], targets ^ is_weakest, is_suspect, chosen.supports
