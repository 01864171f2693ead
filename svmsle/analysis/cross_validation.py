"""Predictions for documents from models that were trained, from start to end, without them."""

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.baseline import Baseline, baseline_predictions
from svmsle.analysis.wrong_labels import Doubt, doubts_of
from svmsle.data.documents import TextDocuments
from svmsle.data.examples import Examples
from svmsle.errors import InputError
from svmsle.features.featuriser import Featuriser
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids
from svmsle.runtime.executors import Spread
from svmsle.training.fitting import Observer, fit
from svmsle.training.folds import Folds, OutOfFold

DEFAULT_FOLDS = 5


class CrossValidation(NamedTuple):
    """`folds` count from 0. They, the `baseline`, which only text has, and any `doubts` go with the rows of `found`."""

    found: OutOfFold
    folds: Ids
    baseline: Baseline | None
    doubts: list[Doubt] | None = None


def cross_validate(
    examples: Examples,
    featuriser: Featuriser,
    recipe: Recipe,
    fold_count: int,
    observer: Observer,
    spread: Spread | None = None,
    weighs_labels: bool = False,
) -> CrossValidation:
    """A class whose documents cannot be parted is in every training part, and so is not among the rows."""
    if fold_count > (most := len(np.unique(examples.units()[examples.is_labelled]))):
        raise InputError(f"{fold_count} folds need as many different documents or groups, but there are {most:,}")
    folds = Folds.stratified(examples, fold_count, recipe.random_state)
    if not folds:
        raise InputError("no document can be held out: a class needs two different documents, or two groups, or more")
    folds.warn_of_untested()
    watcher = None if spread else observer

    def ours(training: Examples, held_out: Examples) -> tuple[Predictions, list[Doubt]]:
        classifier = fit(training, featuriser, recipe, observer=watcher).classifier
        judgement = classifier.judge(held_out.documents)
        doubts = doubts_of(classifier, judgement, held_out.targets, training) if weighs_labels else []
        return judgement.predictions, doubts

    def counted(function: Callable[[Any], Any], jobs: list[Any]) -> Iterator[Any]:
        observer.on_fold(0, len(jobs))
        for done, result in enumerate((spread or map)(function, jobs), 1):
            observer.on_fold(min(done, len(jobs) - 1), len(jobs))
            yield result

    def theirs(training: Examples, held_out: Examples) -> Baseline:
        return baseline_predictions(training, held_out, recipe.ordinal)

    order = np.argsort(folds.rows)
    rows = folds.rows[order]
    # On one machine the folds take turns, since each spreads its own work over the threads.
    predictions, doubts_by_fold = zip(*folds.run(examples, [ours], counted)[0], strict=True)
    doubts = list(chain(*doubts_by_fold))
    baseline = None
    if isinstance(examples.documents, TextDocuments):
        baseline = Baseline.joined(folds.run(examples, [theirs], spread or map)[0], order)
    found = OutOfFold(rows, Predictions.joined(predictions).pick(order))
    fold_of_rows = np.searchsorted(folds.used, folds.numbers[rows])
    return CrossValidation(found, fold_of_rows, baseline, [doubts[place] for place in order] if weighs_labels else None)
