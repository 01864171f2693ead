"""The one splitter: stratified folds that keep groups, and equal texts, together."""

import warnings

import numpy as np

from svmsle.data.labels import Targets
from svmsle.errors import DataWarning
from svmsle.runtime.arrays import Ids

# The fold of a document that every training part needs.
NEVER_HELD_OUT = -1


def units_of(fingerprints: Ids, groups: Ids | None = None) -> Ids:
    """Number the sets of documents that equal fingerprints or groups tie together, in order of appearance."""
    units = np.unique(fingerprints, return_inverse=True)[1]
    if groups is not None:
        from scipy import sparse

        count = len(units)
        others = count + np.unique(groups, return_inverse=True)[1]
        links = sparse.coo_array((np.ones(count), (units, others)), shape=(2 * count, 2 * count))
        units = sparse.csgraph.connected_components(links, directed=False)[1][units]
    _, firsts, inverse = np.unique(units, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(firsts))[inverse]


def repeats_in(fingerprints: Ids) -> int:
    """How many documents repeat an earlier one."""
    return len(fingerprints) - len(np.unique(fingerprints))


def units_by_class(targets: Targets, units: Ids) -> Ids:
    """How many units have each class."""
    return np.array([len(np.unique(units[targets == target])) for target in range(targets.max() + 1)])


def assign_folds(targets: Targets, units: Ids, count: int, seed: int) -> Ids:
    """Each document's fold. Every training part has every class. An unlabelled document goes with its unit."""
    random, labelled = np.random.default_rng(seed), targets >= 0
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
        own = units[targets == target]
        if len(own) and np.ptp(unit_folds[own]) == 0:
            unit_folds[own] = NEVER_HELD_OUT
    return unit_folds[units]


def warn_of_untested(targets: Targets, folds: Ids) -> None:
    if count := np.count_nonzero((targets >= 0) & (folds == NEVER_HELD_OUT)):
        message = f"{count:,} of the documents were never held out, since their class would be missing from training"
        warnings.warn(message, DataWarning, stacklevel=2)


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
    for unit in shuffled[np.argsort(-contents[shuffled].sum(axis=1), kind="stable")].tolist():
        crowding = filled @ (contents[unit] / class_sizes**2) + 1e-12 * filled.sum(axis=1)
        fold = unit_folds[large[unit]] = crowding.argmin()
        filled[fold] += contents[unit]
    return filled
