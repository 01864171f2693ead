"""Predictions for documents from models that were trained, from start to end, without them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from svmsle.analysis.baseline import baseline_predictions
from svmsle.data.from_files import LabelledFile
from svmsle.data.labels import Targets
from svmsle.errors import InputError
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Verdicts
from svmsle.runtime.arrays import Ids
from svmsle.training import splits
from svmsle.training.fitting import Observer, fit

DEFAULT_FOLDS = 5


class OutOfFold(NamedTuple):
    """The other fields have an entry for each of `rows`, which are in order. Features have no `baseline`."""

    rows: Ids
    folds: Ids
    units: Ids
    truth: Targets
    verdicts: Verdicts
    baseline: Targets | None


def cross_validate(
    data: LabelledFile,
    recipe: Recipe,
    count: int = DEFAULT_FOLDS,
    observer: Observer | None = None,
    on_fold: Callable[[int, int], None] | None = None,
) -> OutOfFold:
    """A class whose documents cannot be parted is in every training part, and so is not among the rows."""
    examples, featuriser = data.examples, data.featuriser
    is_labelled = examples.targets >= 0
    units = splits.units_of(featuriser.fingerprints(examples.documents), examples.groups)
    if count > (most := len(np.unique(units[is_labelled]))):
        raise InputError(f"{count} folds need as many different documents or groups, but there are {most:,}")
    folds = splits.assign_folds(examples.targets, units, count, recipe.random_state)
    numbers = np.unique(folds[is_labelled & (folds != splits.NEVER_HELD_OUT)]).tolist()
    if not numbers:
        raise InputError("no document can be held out: a class needs two different documents, or two groups, or more")
    splits.warn_of_untested(examples.targets, folds)

    parts, verdicts, baselines = [], [], []
    for done, number in enumerate(numbers):
        if on_fold:
            on_fold(done, len(numbers))
        parts.append(np.flatnonzero(is_labelled & (folds == number)))
        training, unseen = examples.where(folds != number), examples.documents[parts[-1]]
        classifier = fit(training, data.classes, featuriser, recipe, observer=observer).classifier
        verdicts.append(classifier.judge(unseen).verdicts)
        if featuriser.is_text:
            baselines.append(baseline_predictions(training.documents, training.targets, unseen, recipe.ordinal))  # type: ignore[arg-type]

    order = np.argsort(np.concatenate(parts))
    rows = np.concatenate(parts)[order]
    return OutOfFold(
        rows,
        np.searchsorted(numbers, folds[rows]),
        units[rows],
        examples.targets[rows],
        Verdicts(*(np.concatenate(field)[order] for field in zip(*verdicts, strict=True))),
        np.concatenate(baselines)[order] if baselines else None,
    )
