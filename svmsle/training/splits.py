"""The one splitter: stratified folds that keep groups, and equal texts, together."""

import numpy as np

from svmsle.data.classes import Targets
from svmsle.runtime.arrays import Ids

# The fold of a document that every training part needs.
NEVER_HELD_OUT = -1


def units_by_class(targets: Targets, units: Ids) -> Ids:
    """How many units have each class."""
    return np.array([len(np.unique(units[targets == target])) for target in range(max(targets.max(), 1) + 1)])


def assign_folds(targets: Targets, units: Ids, count: int, seed: int) -> Ids:
    """Each document's fold. Every training part has every class. An unlabelled document goes with its unit."""
    random = np.random.default_rng(seed)
    labelled = targets >= 0
    unit_folds = np.full(units.max() + 1, NEVER_HELD_OUT)
    is_alone = np.bincount(units[labelled], minlength=len(unit_folds))[units] == 1
    filled = _place_large_units(targets, units, labelled & ~is_alone, unit_folds, count, random)

    waiting = [np.flatnonzero(is_alone & (targets == target)) for target in range(filled.shape[1])]
    for fold in range(count):
        for target, members in enumerate(waiting):
            fair_share = round((len(members) + filled[fold:, target].sum()) / (count - fold))
            drawn = random.choice(members, np.clip(fair_share - filled[fold, target], 0, len(members)), replace=False)
            unit_folds[units[drawn]] = fold
            waiting[target] = members[unit_folds[units[members]] == NEVER_HELD_OUT]

    for target in range(filled.shape[1]):
        of_class = units[targets == target]
        if len(of_class) and np.ptp(unit_folds[of_class]) == 0:
            unit_folds[of_class] = NEVER_HELD_OUT
    return unit_folds[units]


def _place_large_units(
    targets: Targets, units: Ids, members: np.ndarray, unit_folds: Ids, count: int, random: np.random.Generator
) -> Ids:
    """Largest first, each goes to the fold that has least of its classes. Returns the folds' class counts."""
    class_sizes = np.maximum(np.bincount(targets[targets >= 0]), 1)
    filled = np.zeros((count, len(class_sizes)), np.int64)
    if not members.any():
        return filled
    large, inverse = np.unique(units[members], return_inverse=True)
    contents = np.zeros((len(large), len(class_sizes)), np.int64)
    np.add.at(contents, (inverse, targets[members]), 1)
    shuffled = random.permutation(len(large))
    shares = contents / class_sizes**2
    sizes = contents.sum(axis=1)
    fold_sizes = np.zeros(count)
    for unit in shuffled[np.argsort(-sizes[shuffled], kind="stable")].tolist():
        fold = unit_folds[large[unit]] = (filled @ shares[unit] + 1e-12 * fold_sizes).argmin()
        filled[fold] += contents[unit]
        fold_sizes[fold] += sizes[unit]
    return filled
