"""Models from the first labels, when some classes may have no document yet."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import UNLABELLED, Targets
from svmsle.data.documents import Documents
from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.features.featuriser import Featuriser
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.runtime.arrays import Ids
from svmsle.training.fitting import fit

# A model of fewer documents is unsure at random.
FEWEST_LABELS = 10


class EarlyModel(NamedTuple):
    """The classifier has only the classes that are `present`, of the `class_count` that the examples had."""

    classifier: Classifier
    present: Ids
    class_count: int

    def answers(self, documents: Documents) -> Targets:
        """Targets in the examples' own classes."""
        found = self.classifier.judge(documents).predictions.answers
        if found.ndim == 1:
            return np.where(found >= 0, self.present[found], UNLABELLED)
        widened = np.zeros((len(found), self.class_count), np.int64)
        widened[:, self.present] = found
        return widened


def with_present_classes(examples: Examples) -> tuple[Examples, Ids] | None:
    """The labelled examples with only the classes that they have, and which those are. None if they are too few."""
    labelled = examples.labelled()
    classes = labelled.classes
    present = np.flatnonzero(classes.counts(labelled.targets))
    if len(labelled) < FEWEST_LABELS or len(np.unique(labelled.targets, axis=0)) < 2:
        return None
    if len(present) == len(classes):
        return labelled, present
    fewer = replace(classes, names=tuple(classes.names[target] for target in present), members=None)
    if not classes.are_codes:
        return replace(labelled, classes=fewer, targets=present.searchsorted(labelled.targets)), present
    rationales = None if labelled.rationales is None else labelled.rationales[:, present]
    return replace(labelled, classes=fewer, targets=labelled.targets[:, present], rationales=rationales), present


def fit_early(examples: Examples, featuriser: Featuriser, recipe: Recipe) -> EarlyModel | None:
    """The featuriser must have read the examples. Nothing warns that they are few, since that is to be expected."""
    if not (found := with_present_classes(examples)):
        return None
    learnable, present = found
    if isinstance(recipe.class_weight, dict):
        weights = {name: weight for name, weight in recipe.class_weight.items() if name in learnable.classes.names}
        recipe = replace(recipe, class_weight=weights or None)
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        classifier = fit(learnable, featuriser, recipe).classifier
    return EarlyModel(classifier, present, len(examples.classes))
