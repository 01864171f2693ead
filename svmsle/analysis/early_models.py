"""Models from the first labels, when some classes may have no document yet."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import UNLABELLED, Classes, Targets
from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.features.featuriser import Featuriser
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids
from svmsle.training.fitting import fit

# A model of fewer documents is unsure at random.
FEWEST_LABELS = 10


class EarlyModel(NamedTuple):
    """If the classifier lacks some of the examples' classes, `present` has the others."""

    classifier: Classifier
    present: Ids | None

    def answers(self, predictions: Predictions) -> Targets:
        """As targets in the examples' own classes."""
        found = predictions.answers
        return found if self.present is None else np.where(found >= 0, self.present[found], UNLABELLED)


def can_learn_from(examples: Examples) -> bool:
    targets = examples.targets[examples.is_labelled]
    return len(targets) >= FEWEST_LABELS and len(np.unique(targets, axis=0)) > 1


def fit_early(examples: Examples, featuriser: Featuriser, recipe: Recipe) -> EarlyModel | None:
    """The featuriser must have read the examples. Nothing warns that they are few, since that is to be expected."""
    if not can_learn_from(examples):
        return None
    learnable = examples.labelled()
    classes = examples.classes
    present = None
    if (is_lacking := classes.lacking(learnable.targets)).any():
        present = np.flatnonzero(~is_lacking)
        fewer = Classes(tuple(classes.names[target] for target in present))
        learnable = replace(learnable, classes=fewer, targets=present.searchsorted(learnable.targets))
    if isinstance(recipe.class_weight, dict):
        weights = {name: weight for name, weight in recipe.class_weight.items() if name in learnable.classes.names}
        recipe = replace(recipe, class_weight=weights or None)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        classifier = fit(learnable, featuriser, recipe).classifier
    return EarlyModel(classifier, present)
