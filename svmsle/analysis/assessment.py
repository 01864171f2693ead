"""Labelled documents with their predictions, and the figures for all of them and for groups."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from svmsle.analysis.baseline import Baseline
from svmsle.analysis.grouping import Grouping
from svmsle.analysis.metrics import Evaluation, Truth, evaluate, evaluate_predictions, number_errors
from svmsle.analysis.wrong_labels import Doubt
from svmsle.model.kinds import Kind
from svmsle.model.rule import Predictions
from svmsle.runtime.arrays import Ids


@dataclass(frozen=True, eq=False)
class Assessed:
    """The predictions are a saved model's or, if there are `folds`, out of fold. Features have no `texts`."""

    kind: Kind
    truth: Truth
    predictions: Predictions
    ids: list[Any]
    texts: list[Any] | None
    folds: Ids | None = None
    baseline: Baseline | None = None
    doubts: list[Doubt] | None = None

    def evaluation(self, rows: Ids | slice = slice(None)) -> Evaluation:
        picks = np.arange(len(self.ids))[rows]
        crosses = self.folds is not None
        return evaluate_predictions(self.truth.pick(picks), self.predictions.pick(picks), self.kind, crosses)

    def by_group(self, grouping: Grouping) -> list[tuple[Any, Evaluation]]:
        members = np.split(np.argsort(grouping.numbers, kind="stable"), np.cumsum(grouping.sizes)[:-1])
        return [(value, self.evaluation(rows)) for value, rows in zip(grouping.values, members, strict=True)]

    def baseline_evaluation(self) -> Evaluation | None:
        if self.baseline is None:
            return None
        labels, numbers = self.baseline
        evaluation = evaluate(self.truth.targets, labels, self.kind, units=self.truth.units, crosses=True)
        if numbers is None:
            return evaluation
        return evaluation._replace(numbers=number_errors(self.truth, numbers, self.kind.classes))
