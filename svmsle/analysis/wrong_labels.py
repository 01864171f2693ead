"""Labels that models which have not seen them find hard to believe, and the sentences that speak against them."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.baseline import tf_idf
from svmsle.analysis.likeness import mean_directions
from svmsle.data.classes import Targets
from svmsle.data.documents import TextDocuments, sentences_of
from svmsle.data.examples import Examples
from svmsle.explaining.sentences import choose_for_codes, choose_sentences
from svmsle.model.classifier import Classifier, Judgement
from svmsle.runtime.arrays import Mask, Vector

_C_FOR_TERMS = 10
_C_FOR_VECTORS = 0.01
# The commonest terms are kept, as many as give logistic regression about this number of weights.
_MOST_WEIGHTS = 1_000_000


class Doubt(NamedTuple):
    """`belief` is the probability of the given label or, for codes, of the least likely of its yeses and noes.

    `rival` is the likeliest other label or, for codes, the list with that one turned round. Of the `sentences`, those
    at the indexes `against` speak for it. The label `is_suspect` if the model would give the rival.
    """

    belief: float
    rival: Any
    is_suspect: bool
    against: list[int]
    sentences: list[str] | None


class _Weighing(NamedTuple):
    beliefs: Vector
    rivals: Targets
    is_suspect: Mask
    is_against: Mask


def doubts_of(
    classifier: Classifier, judgement: Judgement, targets: Targets, training: Examples | None = None
) -> list[Doubt]:
    """For each judged document. With the classifier's `training` examples, models of another kind have a say too.

    Two kinds of model seldom share a mistake, so a label that both doubt is likelier to be wrong.
    """
    predictions = judgement.predictions
    probabilities = predictions.probabilities
    opinions = [probabilities]
    if training is not None and isinstance(judgement.documents, TextDocuments):
        opinions.extend(_other_opinions(training.labelled(), judgement.documents))
    weigh = _weigh_codes if classifier.classes.are_codes else _weigh_classes
    found = weigh(classifier, judgement, targets, np.array(opinions))
    # Knowing none of its words is no reason to doubt a document's label.
    beliefs = np.where(predictions.has_evidence, found.beliefs, 1.0).tolist()
    is_suspect = (found.is_suspect & predictions.has_evidence).tolist()
    rivals = classifier.kind.named(found.rivals, probabilities)
    bounds = pairwise(judgement.scores.offsets)
    against = (np.flatnonzero(found.is_against[start:stop]).tolist() for start, stop in bounds)
    return list(map(Doubt, beliefs, rivals, is_suspect, against, sentences_of(judgement.documents)))


def ranking(doubts: Sequence[Doubt]) -> list[int]:
    """Their places: the suspects and then the rest, each with the label that is likeliest to be wrong first."""
    return sorted(range(len(doubts)), key=lambda place: (not doubts[place].is_suspect, doubts[place].belief))


def _weigh_classes(classifier: Classifier, judgement: Judgement, targets: Targets, opinions: Vector) -> _Weighing:
    predictions = judgement.predictions
    is_given = classifier.classes.presence(targets)
    is_suspect = predictions.labels != targets
    rivals = np.where(is_suspect, predictions.labels, np.where(is_given, -1, predictions.probabilities).argmax(axis=1))
    explained = rivals
    if classifier.kind.is_rating:  # Against a 5 that should be a 4 speak the sentences that pull down.
        explained = np.where(rivals > targets, len(classifier.classes) - 1, 0)
    is_against = choose_sentences(classifier, judgement, explained).supports
    return _Weighing(_geometric_mean(opinions)[is_given], rivals, is_suspect, is_against)


def _weigh_codes(classifier: Classifier, judgement: Judgement, targets: Targets, opinions: Vector) -> _Weighing:
    """No sentence can speak against a code that is given. One that is missing has the sentences that show it."""
    beliefs = _geometric_mean(np.where(targets > 0, opinions, 1 - opinions))
    is_weakest = beliefs.argmin(axis=1)[:, None] == np.arange(targets.shape[1])
    is_suspect = (judgement.predictions.labels != targets)[is_weakest]
    chosen, _, _ = choose_for_codes(classifier, judgement, is_weakest & (targets == 0))
    return _Weighing(beliefs[is_weakest], targets ^ is_weakest, is_suspect, chosen.supports)


def _geometric_mean(opinions: Vector) -> Vector:
    return opinions.prod(axis=0) ** (1 / len(opinions))


def _other_opinions(training: Examples, documents: TextDocuments) -> Iterator[Vector]:
    """Logistic regression on tf-idf and, if there are any, on the encoder's vectors."""
    from sklearn.preprocessing import StandardScaler

    known = training.documents
    assert isinstance(known, TextDocuments)
    features, unseen = tf_idf(known.texts, documents.texts)
    uses = features.getnnz(axis=0)
    count = np.clip(np.count_nonzero(uses > 1), 1, _MOST_WEIGHTS // len(training.classes))
    kept = np.argsort(-uses, kind="stable")[:count]
    yield _regression(training, features[:, kept], unseen[:, kept], _C_FOR_TERMS)
    if known.vectors is not None and documents.vectors is not None:
        scaler = StandardScaler()
        features = scaler.fit_transform(mean_directions(known.vectors, known.offsets))
        unseen = scaler.transform(mean_directions(documents.vectors, documents.offsets))
        yield _regression(training, features, unseen, _C_FOR_VECTORS)


def _regression(training: Examples, features: Any, unseen: Any, C: float) -> Vector:
    """Each class's probability for the `unseen` rows."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    classes = training.classes

    def probabilities(targets: Targets, width: int) -> Vector:
        found = np.zeros((unseen.shape[0], width))
        present = np.unique(targets)
        found[:, present] = 1
        if len(present) > 1:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # Only the order matters.
                found[:, present] = LogisticRegression(C=C).fit(features, targets).predict_proba(unseen)
        return found

    if classes.are_codes:
        return np.column_stack([probabilities(column, 2)[:, 1] for column in training.targets.T])
    return probabilities(training.targets, len(classes))
