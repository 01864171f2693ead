"""Folds, and the one driver that trains without each of them in turn."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any, NamedTuple, TypeVar

import numpy as np

from svmsle.data.examples import Examples
from svmsle.errors import DataWarning
from svmsle.model.rule import Predictions
from svmsle.runtime import parallel
from svmsle.runtime.arrays import Ids, Mask
from svmsle.training.splits import NEVER_HELD_OUT, assign_folds

Result = TypeVar("Result")
# Takes the training examples and the held-out ones.
Trainer = Callable[[Examples, Examples], Result]


class OutOfFold(NamedTuple):
    """What models that had not seen them made of the examples at `rows`."""

    rows: Ids
    predictions: Predictions


@dataclass(frozen=True, eq=False)
class Folds:
    """`numbers` has each document's fold. Those in `used` are held out in turn, less their unlabelled documents."""

    numbers: Ids
    is_labelled: Mask
    used: tuple[int, ...]

    @classmethod
    def numbered(cls, numbers: Ids, is_labelled: Mask) -> Folds:
        return cls(numbers, is_labelled, tuple(np.unique(numbers[is_labelled & (numbers != NEVER_HELD_OUT)]).tolist()))

    @classmethod
    def stratified(cls, examples: Examples, count: int, seed: int) -> Folds:
        return cls.numbered(assign_folds(examples.strata(), examples.units(), count, seed), examples.is_labelled)

    def __len__(self) -> int:
        return len(self.used)

    def only(self, can_be_held_out: Mask) -> Folds:
        return Folds.numbered(self.numbers, self.is_labelled & can_be_held_out)

    def first(self, count: int) -> Folds:
        return replace(self, used=self.used[:count])

    def held_out(self, fold: int) -> Ids:
        return np.flatnonzero(self.is_labelled & (self.numbers == fold))

    def training(self, *left_out: int) -> Ids:
        return np.flatnonzero(~np.isin(self.numbers, left_out))

    @property
    def rows(self) -> Ids:
        """The held-out documents, fold after fold."""
        return np.concatenate([self.held_out(fold) for fold in self.used])

    def run(
        self,
        examples: Examples,
        trainers: Sequence[Trainer[Result]],
        spread: Callable[[Any, Any], Iterable[Any]] = parallel.map,
    ) -> list[list[Result]]:
        """For each trainer, its result on each fold."""

        def train_without_fold(job: tuple[Trainer[Result], int]) -> Result:
            trainer, fold = job
            return trainer(examples[self.training(fold)], examples[self.held_out(fold)])

        # The last trainer is the slowest, so it starts first.
        jobs = list(product(reversed(trainers), self.used))
        result_of = dict(zip(jobs, spread(train_without_fold, jobs), strict=True))
        return [[result_of[trainer, fold] for fold in self.used] for trainer in trainers]

    def warn_of_untested(self) -> None:
        if count := np.count_nonzero(self.is_labelled & (self.numbers == NEVER_HELD_OUT)):
            cause = "since their class would be missing from training"
            warnings.warn(f"{count:,} of the documents were never held out, {cause}", DataWarning, stacklevel=2)
