"""Counting, from the X and y that Python callers give."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from svmsle.analysis.counting import predicting
from svmsle.analysis.counting.estimating import advice_to_label, check_against, estimate
from svmsle.analysis.counting.records import CountedRows, Estimates
from svmsle.analysis.cross_validation import DEFAULT_FOLDS
from svmsle.analysis.grouping import Grouping
from svmsle.data import from_python
from svmsle.data.labels import groups_of
from svmsle.data.partly_labelled import Sampling, are_unfilled, as_read, with_unread_as_none
from svmsle.errors import InputError
from svmsle.formats.blanks import is_blank
from svmsle.model.classifier import Classifier
from svmsle.model.recipe import Recipe
from svmsle.runtime.executors import OnProgress
from svmsle.training.fitting import Observer
from svmsle.training.plans import featuriser_for, read_by

_ADVICE = "give None for an unread document and [] for one with no code, or say which were read with selection"


class Given(NamedTuple):
    """The arguments of `SVMsle.count`."""

    X: Any
    y: Any
    by: Any
    period: str | None
    against: Any
    groups: Any
    selection: Any


def count_by_folds(given: Given, recipe: Recipe, on_progress: OnProgress, observer: Observer) -> Estimates:
    documents = from_python.documents_in(given.X)
    rows = _unlabelled_rows(given, len(documents))
    y = _labels(given.y, len(documents), recipe.multi_label, rows.selection)
    if y is None:
        raise InputError(f"y has no labels, and the estimator is not fitted; {advice_to_label()}")
    # Self-training is the one way of fitting that takes documents with no label.
    examples = from_python.examples_of(documents, y, replace(recipe, self_train=True), groups=given.groups)
    featuriser = featuriser_for(recipe, examples)
    examples = read_by(featuriser, examples, on_progress)
    predicted = predicting.by_folds(examples, featuriser, recipe, DEFAULT_FOLDS, observer)
    rows = rows._replace(targets=examples.targets, exact_scores=examples.exact_scores)
    return estimate(rows, predicted, given.against)


def count_by_model(given: Given, classifier: Classifier, on_progress: OnProgress) -> Estimates:
    documents = from_python.documents_in(given.X)
    rows = _unlabelled_rows(given, len(documents))
    classes = as_read(classifier.classes)
    y = _labels(given.y, len(documents), classes.are_codes, rows.selection, classes.known_labels())
    if y is None:
        rows = rows._replace(targets=classes.targets([None] * len(documents)))
    else:
        rows = rows._replace(
            targets=from_python.targets_in(y, len(documents), classes),
            exact_scores=from_python.scores_of(y, len(documents), classes),
        )
    predicted = predicting.by_model(classifier, [classifier.featuriser.read(documents, on_progress)])
    return estimate(rows, predicted, given.against)


def _unlabelled_rows(given: Given, count: int) -> CountedRows:
    if not count:
        raise InputError("X has no documents")
    rows = CountedRows(np.zeros(0, np.int64), grouping=Grouping.of_array(given.by, count, given.period))
    check_against(given.against, rows.grouping)
    if given.groups is not None:
        rows = rows._replace(units=groups_of(from_python.column("groups", given.groups, count).tolist()))
    if given.selection is not None:
        rows = rows._replace(
            selection=Sampling.of_array(from_python.column("selection", given.selection, count).tolist())
        )
    return rows


def _labels(y: Any, count: int, lists_codes: bool, selection: Sampling | None, meant: Sequence[Any] = ()) -> Any:
    """As `fit` takes them, or None if there are none."""
    cells = np.asarray(y, object)
    if y is None or (cells.shape[:1] == (count,) and cells.size and all(map(is_blank, cells.flat))):
        return None
    if lists_codes and not from_python.is_label_matrix(y, multi_label=True):
        settled = with_unread_as_none(from_python.lists_in(y, count), meant, selection, _ADVICE)
        has_no_code = are_unfilled(settled, meant) & [cell is not None for cell in settled]
        return [[] if is_empty else cell for cell, is_empty in zip(settled, has_no_code, strict=True)]
    return y
