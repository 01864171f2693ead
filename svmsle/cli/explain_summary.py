"""How the labels of a run of `svmsle explain` compare with those that the documents came with."""

from __future__ import annotations

from operator import add
from typing import NamedTuple

import numpy as np

from svmsle.data.classes import Classes
from svmsle.explaining.columns import ExplanationColumns
from svmsle.model.seen_texts import SeenTexts
from svmsle.reports.evaluation import SeenInTraining
from svmsle.runtime.arrays import Vector


class Summary(NamedTuple):
    """The `labelled` documents leave out the declined ones. Of those, `unjudged` had no evidence."""

    documents: int = 0
    given: int = 0
    declined: int = 0
    labelled: int = 0
    right: int = 0
    unjudged: int = 0
    seen: int = 0
    unseen_right: int = 0
    absolute_errors: float = 0.0

    @classmethod
    def of(cls, found: ExplanationColumns, exact_scores: Vector | None, seen: SeenTexts) -> Summary:
        is_labelled = found.is_counted
        is_right = is_labelled & ~found.is_mistake
        is_seen = is_labelled & seen.among(found.documents) if is_labelled.any() else is_labelled
        absolute_errors = 0.0
        if exact_scores is not None:
            # A document with no evidence counts too, with the mean of the training scores.
            expected = found.kind.expected(found.probabilities)
            assert expected is not None
            absolute_errors = float(np.abs(exact_scores - expected)[is_labelled].sum())
        return cls(
            documents=len(found),
            given=int(np.sum(found.has_evidence & ~found.is_withheld)),
            declined=int(found.is_declined.sum()),
            labelled=int(is_labelled.sum()),
            right=int(is_right.sum()),
            unjudged=int(np.sum(found.is_mistake & ~found.has_evidence)),
            seen=int(is_seen.sum()),
            unseen_right=int(np.sum(is_right & ~is_seen)),
            absolute_errors=absolute_errors,
        )

    def plus(self, other: Summary) -> Summary:
        return Summary._make(map(add, self, other))

    def lines(self, classes: Classes, may_decline: bool) -> list[str]:
        lines = []
        if may_decline:
            lines.append(f"Labelled {self.given:,} of {self.documents:,} documents, and declined {self.declined:,}.")
        if self.labelled:
            lines.append(self._agreement(classes))
        return lines

    def _agreement(self, classes: Classes) -> str:
        are_scores = classes.are_scores
        if are_scores:
            line = f"Mean absolute error: {self.absolute_errors / self.labelled:.3g} ({self.labelled:,} documents)"
        else:
            measure = "All labels right" if classes.are_codes else "Accuracy"
            counts = f"{self.right:,} of {self.labelled:,} labelled documents{' not declined' * bool(self.declined)}"
            line = f"{measure}: {self.right / self.labelled:.2%} ({counts})"
            if self.unjudged:
                line += f", counting as wrong the {self.unjudged:,} with no evidence"
        if self.seen:
            line += f". {SeenInTraining(self.labelled, self.seen, None if are_scores else self.unseen_right)}."
        return line
