"""Which documents train, validate and test each run."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.corpus import Labels
from svmsle.errors import InputError
from svmsle.experiments.config import Protocol
from svmsle.settings import check_whole


class Part(NamedTuple):
    """Some documents of one of a dataset's sources."""

    source: int
    picks: NDArray[np.int64]


class Split(NamedTuple):
    train: Part
    valid: Part | None


class Fold(NamedTuple):
    """Settings are chosen on the `tuning` splits. Without a `refit`, the one tuning model is tested."""

    name: str
    tuning: list[Split]
    refit: Split | None
    test: Part


def stratified(labels: Labels, count: int, seed: int, groups: NDArray[Any] | None = None) -> NDArray[np.int64]:
    """Each document's fold."""
    from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

    check_whole("protocol.folds", count, 3, 1000)
    if (fewest := min(np.sum(labels > 0), np.sum(labels < 0))) < count:
        raise InputError(f"{count} folds need {count} documents of each class, and one has {fewest}")
    if groups is not None and (distinct := len(np.unique(groups))) < count:
        raise InputError(f"{count} folds need {count} groups, and there are {distinct}")
    splitter = (StratifiedKFold if groups is None else StratifiedGroupKFold)(count, shuffle=True, random_state=seed)
    numbers = np.empty(len(labels), np.int64)
    for number, (_, members) in enumerate(splitter.split(labels, labels, groups)):
        numbers[members] = number
    return numbers


def from_numbers(numbers: NDArray[Any], protocol: Protocol) -> list[Fold]:
    """Arrange the folds of source 0, given each document's fold."""
    names = np.unique(numbers).tolist()
    if len(names) < 3:
        raise InputError(f"an experiment needs at least 3 folds, and there are {len(names)}")

    def only(name: object) -> Part:
        return Part(0, np.flatnonzero(numbers == name))

    def without(*left_out: object) -> Part:
        return Part(0, np.flatnonzero(~np.isin(numbers, np.array(left_out))))

    if protocol.kind == "authors":
        test = names[-1]
        return [Fold(str(name), [Split(without(name, test), only(name))], None, only(test)) for name in names[:-1]]
    if protocol.kind != "cross_validation":
        raise InputError(f"protocol.kind must be cross_validation or authors, not {protocol.kind!r}")
    inner = check_whole("protocol.validation_folds", protocol.validation_folds, 1, len(names) - 1)
    folds = []
    for place, test in enumerate(names):
        tuning = [Split(without(test, valid), only(valid)) for valid in (names * 2)[place + 1 : place + 1 + inner]]
        folds.append(Fold(str(test), tuning, Split(without(test), None), only(test)))
    return folds
