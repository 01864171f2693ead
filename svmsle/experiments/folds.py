"""Which documents train, validate and test each run."""

import re
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.examples import Examples
from svmsle.engine.settings import check_whole
from svmsle.errors import InputError
from svmsle.experiments.config import Protocol
from svmsle.runtime.arrays import Ids
from svmsle.training import splits
from svmsle.training.folds import Folds


class Subset(NamedTuple):
    """Some documents of one of a dataset's sources."""

    source: int
    picks: Ids


class TuningSplit(NamedTuple):
    train: Subset
    valid: Subset


class OuterFold(NamedTuple):
    """Choices are made on the `tuning` splits. Without a part to `refit` on, the one tuning model is tested."""

    name: str
    tuning: list[TuningSplit]
    refit: Subset | None
    test: Subset

    @property
    def train(self) -> Subset:
        """What the tested model learns from."""
        return self.refit or self.tuning[0].train


def stratified(examples: Examples, count: int, seed: int) -> tuple[list[str], Folds]:
    """The folds' names, and the folds."""
    check_whole("protocol.folds", count, 3, 1000)
    # A rare rating need not be in every fold, but two classes must.
    if (fewest := np.sort(splits.units_by_class(examples.strata(), examples.units()))[-2]) < count:
        raise InputError(
            f"{count} folds need {count} different documents, or groups, in each of two classes, "
            f"and one has {fewest}; lower protocol.folds"
        )
    return list(map(str, range(count))), Folds.stratified(examples, count, seed)


def named(examples: Examples, keys: list[Any]) -> tuple[list[str], Folds]:
    """The same, from the name of each document's fold."""
    distinct = set(keys)
    names = sorted(distinct, key=_in_order if any(isinstance(key, str) for key in distinct) else None)
    numbers = {name: number for number, name in enumerate(names)}
    return list(map(str, names)), Folds.numbered(np.array([numbers[key] for key in keys]), examples.is_labelled)


def _in_order(name: object) -> list[Any]:
    """Makes fold10 follow fold9."""
    return [int(piece) if piece.isdecimal() else piece for piece in re.split(r"(\d+)", str(name))]


def arranged(names: list[str], folds: Folds, protocol: Protocol, test: Subset | None = None) -> list[OuterFold]:
    """The folds of source 0. With `test`, they only serve for tuning. A document with no label can only train."""
    count = len(names)
    if count < 3:
        raise InputError(f"an experiment needs at least 3 folds, and there are {count}")
    inner = check_whole("protocol.validation_folds", protocol.validation_folds, 1, count - 1)

    def only(number: int) -> Subset:
        picks = folds.held_out(number)
        if not len(picks):
            raise InputError(f"fold {names[number]} has no document with a label; use fewer folds, or other groups")
        return Subset(0, picks)

    def without(*left_out: int) -> Subset:
        return Subset(0, folds.training(*left_out))

    if test:
        return [OuterFold("0", [TuningSplit(without(valid), only(valid)) for valid in range(inner)], without(), test)]
    if protocol.kind == "authors":
        last = count - 1
        return [
            OuterFold(names[fold], [TuningSplit(without(fold, last), only(fold))], None, only(last))
            for fold in range(last)
        ]
    outer = []
    for fold, name in enumerate(names):
        following = [(fold + step) % count for step in range(1, inner + 1)]
        tuning = [TuningSplit(without(fold, valid), only(valid)) for valid in following]
        outer.append(OuterFold(name, tuning, without(fold), only(fold)))
    return outer
