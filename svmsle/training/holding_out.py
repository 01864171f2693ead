"""How much of the examples to hold out: as little as the choices need."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.runtime.arrays import Ids, Mask, Vector
from svmsle.runtime.ranges import sum_ranges
from svmsle.training import splits

FOLDS = 5
# Thresholds need this many held-out documents, and this many outside the largest class, if there are so many.
_ENOUGH, _ENOUGH_OF_THE_REST = 1000, 200
# Each fold trains every model again. Many models share one calibration, so they make do with fewer documents.
_MANY_MODELS, _ENOUGH_FOR_MANY = 5, 400
# If a part this many times smaller than the data is enough, training again with that part would gain next to nothing.
_PLENTY = 20
# With fewer different documents than this in the second largest class, held-out ones say little.
_FEWEST_TO_CALIBRATE, _FEWEST_TO_CHOOSE = 10, 23
# Beside a larger class, even so few set a better threshold than 0, which would hardly ever be crossed.
_FEWEST_RARE = 3
_FEWEST_GROUPS = 3


class HeldOutFolds(NamedTuple):
    """Each mask marks the documents of a fold. If data `is_plentiful`, the model of the one fold will do."""

    masks: list[Mask]
    is_plentiful: bool = False


NO_FOLDS = HeldOutFolds([])


def can_calibrate(class_sizes: Ids, warns: bool) -> bool:
    second, largest = np.sort(class_sizes)[-2:].tolist()
    is_possible = second >= _FEWEST_RARE and largest >= _FEWEST_TO_CALIBRATE
    if warns and second < _FEWEST_TO_CALIBRATE:
        _warn_of_too_few("documents", f"{_FEWEST_TO_CALIBRATE} different ones", is_learnt=is_possible)
    return bool(is_possible)


def _warn_of_too_few(things: str, needed: str, is_learnt: bool = False) -> None:
    warnings.warn(
        f"there are too few {things} to calibrate{' well' if is_learnt else ''}: that takes {needed} in each of two "
        f"classes, so the threshold {'' if is_learnt else 'is not learnt '}and the probabilities are rough",
        DataWarning,
        stacklevel=2,
    )


def fold_for_rounds(examples: Examples, fingerprints: Ids, seed: int) -> HeldOutFolds:
    """One fold, which is enough to choose a round by."""
    units = splits.units_of(fingerprints, examples.groups)
    if np.sort(splits.units_by_class(examples.targets, units))[-2] < _FEWEST_TO_CHOOSE:
        return NO_FOLDS
    return HeldOutFolds(_masks(examples, units, FOLDS, seed)[:1])


def folds_for_thresholds(examples: Examples, fingerprints: Ids, models: int, seed: int) -> HeldOutFolds:
    units = splits.units_of(fingerprints, examples.groups)
    if not can_calibrate(splits.units_by_class(examples.targets, fingerprints), warns=True):
        return NO_FOLDS
    if np.sort(splits.units_by_class(examples.targets, units))[-2] < _FEWEST_GROUPS:
        _warn_of_too_few("groups", f"{_FEWEST_GROUPS} groups")
        return NO_FOLDS
    enough = _ENOUGH if models < _MANY_MODELS else _ENOUGH_FOR_MANY
    labelled = np.count_nonzero(examples.targets >= 0)
    if labelled >= _PLENTY * _ENOUGH:
        small = _masks(examples, units, _PLENTY, seed)[:1]
        if small and _is_enough(examples, small[0], enough // 2) and np.mean(small[0]) <= 2 / _PLENTY:
            return HeldOutFolds(small, is_plentiful=True)
    masks = _masks(examples, units, FOLDS, seed)
    for count in range(1, len(masks)):
        if _is_enough(examples, np.any(masks[:count], axis=0), enough):
            return HeldOutFolds(masks[:count])
    return HeldOutFolds(masks)


def in_shares(held: Examples, shares: Vector) -> Examples:
    """Weighted so that the classes have these shares, which whole groups seldom give them."""
    weights = held.relative_weights()
    factors = shares[held.targets] * len(held) / np.bincount(held.targets, weights)[held.targets]
    return replace(held, weights=weights * factors)


def _masks(examples: Examples, units: Ids, count: int, seed: int) -> list[Mask]:
    numbers = splits.assign_folds(examples.targets, units, count, seed)
    return [numbers == number for number in np.unique(numbers[(examples.targets >= 0) & (numbers >= 0)])]


def _is_enough(examples: Examples, held: Mask, enough: int) -> bool:
    if examples.rationales is not None:  # The explainer learns from held-out scores alone.
        is_marked = sum_ranges(examples.rationales, examples.documents.offsets) > 0
        if int(np.sum(is_marked & held)) < min(int(is_marked.sum()), _ENOUGH):
            return False
    counts = np.bincount(examples.targets[held & (examples.targets >= 0)])
    return bool(counts.sum() >= enough and counts.sum() - counts.max() >= _ENOUGH_OF_THE_REST)
