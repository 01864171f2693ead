"""How much of the examples to hold out: as little as the choices need."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.model.seen_texts import SeenTexts
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import sum_ranges
from svmsle.training.folds import Folds
from svmsle.training.splits import units_by_class

_FOLDS = 5
# With this many held-out documents, a threshold's error is well under the model's.
_ENOUGH = 1000
_ENOUGH_OUTSIDE_LARGEST_CLASS = 200
_ENOUGH_FOR_A_CODE = 50
# Each fold trains every model again. Many models share one calibration, so fewer documents serve in half the time.
_MANY_MODELS = 5
_ENOUGH_FOR_MANY_MODELS = 400
# If a part this many times smaller than the data is enough, training again with that part would gain next to nothing.
_PLENTY = 20
# Plans are tried on about this many documents, or on fewer if each trains several models.
_TRIAL_DOCUMENTS = 6000
_FEWEST_TRIAL_DOCUMENTS = 1500
_TRIAL_FOLDS = 3
# Each fold tunes the encoder again, so there are fewer, and they stop sooner.
_TUNING_FOLDS = 3
_ENOUGH_FOR_TUNING = 400
# With fewer different documents than this in the second largest class, held-out ones say little.
_FEWEST_TO_CALIBRATE = 10
_FEWEST_TO_CHOOSE = 23
# Beside a larger class, even so few documents or groups set a better threshold than 0, which is hardly ever crossed.
_FEWEST_RARE = 3


class HoldingOut(NamedTuple):
    """If data `is_plentiful`, the model of the one fold will do."""

    folds: Folds
    is_plentiful: bool = False


def can_calibrate_on(validation: Examples, warns: bool) -> bool:
    return _can_calibrate(_sizes(validation, np.arange(len(validation))), warns)


def _can_calibrate(class_sizes: Ids, warns: bool) -> bool:
    second, largest = np.sort(class_sizes)[-2:].tolist()
    is_possible = second >= _FEWEST_RARE and largest >= _FEWEST_TO_CALIBRATE
    if warns and second < _FEWEST_TO_CALIBRATE:
        _warn_of_too_few("documents", f"{_FEWEST_TO_CALIBRATE} different ones", is_learnt=is_possible)
    return bool(is_possible)


def is_new(examples: Examples, seen: SeenTexts, learner: str) -> Mask:
    """The labelled examples that can be held out, which those that a model has learnt from would flatter."""
    is_seen = examples.is_labelled & seen.among(examples.documents, examples.fingerprints)
    new = examples.is_labelled & ~is_seen
    if (
        not is_seen.any()
        or examples.classes.counts(examples.targets[new]).clip(max=_FEWEST_TO_CALIBRATE).sum()
        >= 2 * _FEWEST_TO_CALIBRATE
    ):
        return new
    message = (
        f"{learner} has learnt from {is_seen.sum():,} of the {len(examples):,} texts that check it, and too few are new"
    )
    warnings.warn(f"{message}, so its held-out figures and probabilities are too high", DataWarning, stacklevel=2)
    return examples.is_labelled


def for_rounds(examples: Examples, is_new: Mask, seed: int) -> HoldingOut | None:
    """One fold, which is enough to choose a round by."""
    if _units_in_second_class(examples) < _FEWEST_TO_CHOOSE:
        return None
    folds = Folds.stratified(examples, _FOLDS, seed).only(is_new).first(1)
    return HoldingOut(folds) if folds else None


def for_plans(examples: Examples, models: int, seed: int) -> tuple[Examples, Folds] | None:
    """A sample of the examples that is quick to train on, and enough folds of it to choose between plans."""
    size = max(_TRIAL_DOCUMENTS // models, _FEWEST_TRIAL_DOCUMENTS)
    parts = round(np.count_nonzero(examples.is_labelled) / size)
    rows = Folds.stratified(examples, parts, seed).held_out(0) if parts > 1 else np.flatnonzero(examples.is_labelled)
    sample = examples[rows]
    if _units_in_second_class(sample) < _FEWEST_TO_CALIBRATE or not sample.class_weights().all():
        return None
    folds = Folds.stratified(sample, _TRIAL_FOLDS, seed)
    enough = (folds.first(count) for count in range(1, len(folds)) if len(folds.first(count).rows) >= _ENOUGH // 2)
    return (sample, next(enough, folds)) if folds else None


def for_thresholds(examples: Examples, is_new: Mask, models: int, seed: int) -> HoldingOut | None:
    if not _can_calibrate(_sizes(examples, examples.copies), warns=True):
        return None
    if _units_in_second_class(examples) < _FEWEST_RARE:
        _warn_of_too_few("groups", f"{_FEWEST_RARE} groups")
        return None
    enough = _ENOUGH if models < _MANY_MODELS else _ENOUGH_FOR_MANY_MODELS
    if np.count_nonzero(examples.is_labelled) >= _PLENTY * _ENOUGH:
        small = Folds.stratified(examples, _PLENTY, seed).only(is_new).first(1)
        if small and _is_enough(examples, small, enough // 2) and len(small.rows) <= 2 * len(examples) / _PLENTY:
            return HoldingOut(small, is_plentiful=True)
    folds = Folds.stratified(examples, _FOLDS, seed).only(is_new)
    for count in range(1, len(folds)):
        if _is_enough(examples, folds.first(count), enough):
            return HoldingOut(folds.first(count))
    return HoldingOut(folds) if folds else None


def for_tuning(examples: Examples, holding: HoldingOut, seed: int) -> Folds:
    """The fewest folds that will do, of those that hold out a fifth or a third."""
    if holding.is_plentiful or _is_enough(examples, holding.folds.first(1), _ENOUGH_FOR_TUNING):
        return holding.folds.first(1)
    folds = Folds.stratified(examples, _TUNING_FOLDS, seed)
    fewer = (folds.first(count) for count in range(1, len(folds)))
    return next((part for part in fewer if _is_enough(examples, part, _ENOUGH_FOR_TUNING)), folds or holding.folds)


def in_shares(held_out: Examples, shares: Vector) -> Examples:
    """Weighted so that the classes have these shares, which whole groups or a part of the folds seldom give them."""
    if held_out.classes.are_codes:
        return held_out
    targets = held_out.targets
    factors = shares[targets] * len(held_out) / held_out.class_weights()[targets]
    return replace(held_out, weights=held_out.relative_weights() * factors)


def _warn_of_too_few(things: str, needed: str, is_learnt: bool = False) -> None:
    warnings.warn(
        f"there are too few {things} to calibrate{' well' if is_learnt else ''}: that takes {needed} in each of two "
        f"classes, so the threshold {'' if is_learnt else 'is not learnt '}and the probabilities are rough",
        DataWarning,
        stacklevel=2,
    )


def _sizes(examples: Examples, units: Ids) -> Ids:
    """How many units have each class or, for codes, have and lack the code that parts them most evenly."""
    if not examples.classes.are_codes:
        return units_by_class(examples.targets, units)
    firsts = examples.targets[examples.is_labelled][np.unique(units[examples.is_labelled], return_index=True)[1]]
    having = firsts.sum(axis=0)
    count = having[np.abs(2 * having - len(firsts)).argmin()]
    return np.array([count, len(firsts) - count])


def _units_in_second_class(examples: Examples) -> int:
    return int(np.sort(_sizes(examples, examples.units()))[-2])


def _is_enough(examples: Examples, folds: Folds, enough: int) -> bool:
    rows = folds.rows
    if examples.rationales is not None:  # The sentence rule learns from held-out scores alone.
        is_marked = (
            sum_ranges(
                examples.rationales.reshape(len(examples.rationales), -1).sum(axis=1), examples.documents.offsets
            )
            > 0
        )
        if int(is_marked[rows].sum()) < min(int(is_marked.sum()), _ENOUGH):
            return False
    counts = examples.classes.counts(examples.targets[rows])
    if examples.classes.are_codes:  # Each has a threshold of its own.
        return bool(len(rows) >= enough and np.median(counts) >= _ENOUGH_FOR_A_CODE)
    return bool(len(rows) >= enough and len(rows) - counts.max() >= _ENOUGH_OUTSIDE_LARGEST_CLASS)
