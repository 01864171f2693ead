"""Predictions for documents from models that were trained, from start to end, without them."""

from itertools import count
from typing import NamedTuple

import numpy as np

from svmsle.analysis.baseline import baseline_predictions
from svmsle.data.classes import Targets
from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.errors import InputError
from svmsle.features.featuriser import Featuriser
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids
from svmsle.training.fitting import Observer, fit
from svmsle.training.folds import Folds, OutOfFold

DEFAULT_FOLDS = 5


class CrossValidation(NamedTuple):
    """`folds` count from 0. They and the `baseline`, which only text has, go with the rows of `found`."""

    found: OutOfFold
    folds: Ids
    baseline: Targets | None


def cross_validate(
    examples: Examples, featuriser: Featuriser, recipe: Recipe, fold_count: int, observer: Observer
) -> CrossValidation:
    """A class whose documents cannot be parted is in every training part, and so is not among the rows."""
    if fold_count > (most := len(np.unique(examples.units()[examples.is_labelled]))):
        raise InputError(f"{fold_count} folds need as many different documents or groups, but there are {most:,}")
    folds = Folds.stratified(examples, fold_count, recipe.random_state)
    if not folds:
        raise InputError("no document can be held out: a class needs two different documents, or two groups, or more")
    folds.warn_of_untested()
    begun = count()

    def ours(training: Examples, held_out: Examples) -> Predictions:
        observer.on_fold(next(begun), len(folds))
        return fit(training, featuriser, recipe, observer=observer).classifier.judge(held_out.documents).predictions

    def theirs(training: Examples, held_out: Examples) -> Targets:
        return baseline_predictions(training, held_out, recipe.ordinal)

    order = np.argsort(folds.rows)
    rows = folds.rows[order]
    # One fold at a time, since each spreads its own work over the threads.
    (predictions,) = folds.run(examples, [ours], map)
    baseline = None
    if isinstance(examples.documents, TextDocuments):
        baseline = np.concatenate(folds.run(examples, [theirs], map)[0])[order]
    found = OutOfFold(rows, Predictions.joined(predictions).pick(order))
    return CrossValidation(found, np.searchsorted(folds.used, folds.numbers[rows]), baseline)
