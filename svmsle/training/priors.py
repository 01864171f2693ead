"""Start from an earlier model."""

from __future__ import annotations

import os
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from svmsle.data.examples import SIGNS
from svmsle.engine.model import Model
from svmsle.engine.space import Weights
from svmsle.errors import InputError
from svmsle.features.featuriser import AsGiven, Featuriser
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind, TwoClasses
from svmsle.model.scorers import LatentModels, PooledModels

if TYPE_CHECKING:
    from svmsle.features.text import TextFeaturiser


def load(choice: Any, featuriser: Featuriser) -> Classifier | None:
    """The classifier that a recipe's `prior` stands for. A flat one is fitted later, inside each fold."""
    if choice is None or choice == "flat":
        return None
    prior = storage.load(choice) if isinstance(choice, str | os.PathLike) else getattr(choice, "classifier_", choice)
    if type(prior.featuriser) is not type(featuriser):
        raise InputError("the prior and the training documents must both be text, or both be features")
    return prior


def reading_alike(prior: Classifier, featuriser: TextFeaturiser) -> TextFeaturiser:
    """Read texts as the prior did, whose encoder may have another precision or prefix than a new one would get."""
    theirs = prior.text_featuriser("a prior")
    if not _is_same_encoder(featuriser.encoder, theirs.encoder):
        raise InputError("the prior and the new model must have the same encoder, or both have none")
    return replace(featuriser, encoder=theirs.encoder, has_shapes=theirs.has_shapes)


def extending(prior: Classifier, featuriser: TextFeaturiser) -> TextFeaturiser:
    """A prior's weights mean what they do only under its own features, so those are kept and extended."""
    theirs = prior.text_featuriser("a prior")
    return replace(featuriser, style=theirs.style, projection=theirs.projection, vocabulary=theirs.vocabulary)


def model_for(prior: Classifier, kind: Kind, number: int, featuriser: Featuriser) -> Model:
    """The prior's model for the same classes, under the ids of the extended featuriser."""
    place, sign = _model_in(prior, kind, number)
    assert isinstance(prior.scorer, LatentModels)
    model = prior.scorer.models[place].as_prior()
    polarity, subjectivity, document = (featuriser.adopt(weights, prior.featuriser) for weights in model.weights)
    return Model(
        model.settings,
        polarity=Weights(polarity.ids, sign * polarity.values),
        subjectivity=subjectivity,
        document=Weights(document.ids, sign * document.values),
    )


def pooled_start(prior: Classifier, kind: Kind, featuriser: Featuriser, empty: PooledModels) -> PooledModels:
    """The same for pooled models, in place of the `empty` ones."""
    places = [_model_in(prior, kind, number)[0] for number in range(kind.model_count)]
    theirs = prior.scorer
    assert isinstance(theirs, PooledModels)
    ids = featuriser.adopt(Weights(theirs.ids, np.zeros(0)), prior.featuriser).ids
    return replace(empty, ids=ids, weights=theirs.weights[:, places], biases=theirs.biases[places])


def add_to_flat(prior: Classifier, kind: Kind, featuriser: Featuriser, start: PooledModels) -> None:
    """The same for a flat model, whose `start` has a column for each class, even of two."""
    theirs = pooled_start(prior, kind, featuriser, start)
    factors = np.array([-0.5, 0.5]) * _model_in(prior, kind, 0)[1] if isinstance(kind, TwoClasses) else 1.0
    start.weights[start.ids.searchsorted(theirs.ids)] += theirs.weights * factors
    start.biases[:] += theirs.biases * factors


def absent_side(prior: Classifier, kind: Kind) -> int | None:
    side = prior.sentence_rule.absent_side
    return None if side is None else side ^ (_model_in(prior, kind, 0)[1] < 0)


def _model_in(prior: Classifier, kind: Kind, number: int) -> tuple[int, float]:
    # The original's format does not name its two classes.
    is_nameless = prior.featuriser == AsGiven() and prior.classes == SIGNS and isinstance(kind, TwoClasses)
    found = kind.model_in(prior.kind, number) or ((0, 1.0) if is_nameless else None)
    if found is None:
        theirs = prior.classes.names
        raise InputError(f"the prior's classes are {theirs}, but those of the documents are {kind.classes.names}")
    return found


def _is_same_encoder(first: Any, second: Any) -> bool:
    if first is None or second is None:
        return first is second
    try:
        return bool(first.describe()["fingerprint"] == second.describe()["fingerprint"])
    except InputError:  # An object has no identity to compare, so its user is trusted.
        return True
