"""Which documents train, validate and test each run."""

import re
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from svmsle.engine.corpus import Labels
from svmsle.engine.settings import check_whole
from svmsle.errors import InputError
from svmsle.experiments.config import Protocol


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


def _in_order(name: object) -> list[Any]:
    """Makes fold10 follow fold9."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", str(name))]


def from_numbers(numbers: NDArray[Any], protocol: Protocol, test: Part | None = None) -> list[Fold]:
    """Arrange the folds of source 0, given each document's fold. With `test`, they only serve for tuning."""
    names = sorted(np.unique(numbers).tolist(), key=_in_order if numbers.dtype.kind == "U" else None)
    if len(names) < 3:
        raise InputError(f"an experiment needs at least 3 folds, and there are {len(names)}")
    inner = check_whole("protocol.validation_folds", protocol.validation_folds, 1, len(names) - 1)

    def only(name: object) -> Part:
        return Part(0, np.flatnonzero(numbers == name))

    def without(*left_out: object) -> Part:
        return Part(0, np.flatnonzero(~np.isin(numbers, np.array(left_out))))

    def refitted(name: object, validating: list[Any], held: list[Any], test: Part) -> Fold:
        tuning = [Split(without(*held, valid), only(valid)) for valid in validating[:inner]]
        return Fold(str(name), tuning, Split(without(*held), None), test)

    if test:
        return [refitted(0, names, [], test)]
    if protocol.kind == "authors":
        *others, last = names
        return [Fold(str(name), [Split(without(name, last), only(name))], None, only(last)) for name in others]
    return [refitted(name, (names * 2)[place + 1 :], [name], only(name)) for place, name in enumerate(names)]
