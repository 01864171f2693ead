"""A prediction for every row, made alike for labelled rows and the rest, as the correction needs."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import FOREIGN, UNLABELLED
from svmsle.data.documents import Documents, TextDocuments, fingerprints_of
from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.features.featuriser import Familiarity, Featuriser
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind, kind_of
from svmsle.model.recipe import Recipe
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids, Mask
from svmsle.training import priors
from svmsle.training.fitting import Observer, fit
from svmsle.training.folds import Folds

_DOCUMENTS_AT_ONCE = 20_000


class Predicted(NamedTuple):
    """`predictions` are of the `rows`, which may be none. The other arrays have an entry for every row.

    A row `is_seen` if its model learnt from its text, and copies of a text have the same `fingerprints`.
    `folds` is None for a model that was given.
    """

    kind: Kind
    rows: Ids
    predictions: Predictions | None
    is_seen: Mask
    fingerprints: Ids
    has_text: Mask
    folds: int | None
    caveats: list[str]


def by_model(classifier: Classifier, batches: Iterable[Documents]) -> Predicted:
    """The classifier's featuriser has read the batches."""
    parts = []
    columns = []
    words = unknown_words = 0
    for documents in batches:
        judgement = classifier.judge(documents)
        words += judgement.familiarity.words
        unknown_words += judgement.familiarity.unknown_words
        parts.append(judgement.predictions)
        fingerprints = fingerprints_of(documents)
        is_seen = classifier.seen.among(documents, fingerprints)
        columns.append((is_seen, _or_zeros(fingerprints, documents), _has_text(documents)))
    is_seen, fingerprints, has_text = map(np.concatenate, zip(*columns, strict=True))

    caveats = _caveats_of_record(classifier, "model")
    if (familiarity := Familiarity(has_text, words, unknown_words)).is_mostly_unknown:
        caveats.append(familiarity.complaint())
    return Predicted(
        kind=classifier.kind,
        rows=np.arange(len(is_seen)),
        predictions=Predictions.joined(parts),
        is_seen=is_seen,
        fingerprints=fingerprints,
        has_text=has_text,
        folds=None,
        caveats=caveats,
    )


def by_folds(
    examples: Examples, featuriser: Featuriser, recipe: Recipe, fold_count: int, observer: Observer
) -> Predicted:
    """Every row, labelled or not, has a fold, and is predicted by the model that was trained without that fold.

    So an unlabelled copy of a labelled text, or another row of its group, is as new to its model as that text is.
    """
    has_text = _has_text(examples.documents)
    unpredicted = Predicted(
        kind=kind_of(examples.classes, recipe.ordinal),
        rows=np.zeros(0, np.int64),
        predictions=None,
        is_seen=np.zeros(len(examples), np.bool_),
        fingerprints=_or_zeros(examples.fingerprints, examples.documents),
        has_text=has_text,
        folds=0,
        caveats=[],
    )
    if not np.any(examples.targets[has_text] == UNLABELLED):
        return unpredicted
    examples = _for_training(examples, has_text)
    folds = _folds_of_all(examples, fold_count, recipe.random_state)
    if not folds:
        return unpredicted

    rows = []
    parts = []
    for fold, classifier in zip(folds.used, _trained(examples, folds, featuriser, recipe, observer), strict=True):
        for batch in _in_batches(np.flatnonzero(folds.numbers == fold)):
            rows.append(batch)
            parts.append(classifier.judge(examples.documents[batch]).predictions)
    predicted = unpredicted._replace(rows=np.concatenate(rows), predictions=Predictions.joined(parts), folds=len(folds))
    if (prior := priors.load(recipe.prior, featuriser)) is None:
        return predicted
    is_seen = prior.seen.among(examples.documents, examples.fingerprints)
    return predicted._replace(is_seen=is_seen, caveats=_caveats_of_record(prior, "prior"))


def _for_training(examples: Examples, has_text: Mask) -> Examples:
    targets = examples.targets.copy()
    targets[targets == FOREIGN] = UNLABELLED
    targets[~has_text] = UNLABELLED
    return replace(examples, targets=targets)


def _folds_of_all(examples: Examples, fold_count: int, seed: int) -> Folds:
    """The splitter places the units that have a label. The others are dealt out at random."""
    if not examples.is_labelled.any() or examples.classes.lacking(examples.targets, examples.weights).any():
        return Folds(np.zeros(len(examples), np.int64), examples.is_labelled, ())
    units = examples.units()
    if np.bincount(units[examples.is_labelled]).max() > np.count_nonzero(examples.is_labelled) / 2:
        # Stock answers can chain all groups into one fold. Parting copies treats labelled rows and the rest alike too.
        examples = replace(examples, copies=np.arange(len(examples)))
        units = examples.units()
    folds = Folds.stratified(examples, fold_count, seed)
    if not folds:
        return folds
    has_label = np.isin(units, units[examples.is_labelled])
    dealt = np.random.default_rng(seed).choice(folds.used, units.max() + 1)
    return replace(folds, numbers=np.where(has_label, folds.numbers, dealt[units]))


def _trained(
    examples: Examples, folds: Folds, featuriser: Featuriser, recipe: Recipe, observer: Observer
) -> list[Classifier]:
    begun = count()

    def train(training: Examples, _: Examples) -> Classifier:
        observer.on_fold(next(begun), len(folds))
        return fit(training, featuriser, recipe, observer=observer).classifier

    if not recipe.self_train:  # Each fold would copy the unlabelled rows, only to drop them.
        folds = Folds.numbered(folds.numbers[examples.is_labelled], folds.is_labelled[examples.is_labelled])
        examples = examples.labelled()
    with warnings.catch_warnings():
        # They tell of rough probabilities, which widen the intervals and do not make them wrong.
        warnings.simplefilter("ignore", DataWarning)
        # One fold at a time, since each spreads its own work over the threads.
        return folds.run(examples, [train], map)[0]


def _in_batches(rows: Ids) -> Iterator[Ids]:
    for start in range(0, len(rows), _DOCUMENTS_AT_ONCE):
        yield rows[start : start + _DOCUMENTS_AT_ONCE]


def _has_text(documents: Documents) -> Mask:
    if not isinstance(documents, TextDocuments):
        return np.ones(len(documents), np.bool_)
    return np.diff(documents.offsets) > 0


def _or_zeros(fingerprints: Ids | None, documents: Documents) -> Ids:
    """Features have no fingerprints, and are never seen."""
    return np.zeros(len(documents), np.int64) if fingerprints is None else fingerprints


def _caveats_of_record(classifier: Classifier, role: str) -> list[str]:
    if len(classifier.seen.keys):
        return []
    return [
        f"the {role} has no record of its documents; if it learnt from some of the labelled rows, "
        "the shares are off and the intervals too narrow"
    ]
