"""How the labels of a run of `svmsle explain` compare with those that the documents came with."""

from dataclasses import dataclass

import numpy as np

from svmsle.cli.explain_worker import Outcome, Task
from svmsle.data.classes import Classes, are_right, has_label
from svmsle.reports.evaluation import SeenInTraining


@dataclass
class Tally:
    """The `labelled` documents leave out the declined ones. Of those, `unjudged` had no evidence."""

    classes: Classes
    min_precision: float | None
    documents: int = 0
    declined: int = 0
    labelled: int = 0
    right: int = 0
    unjudged: int = 0
    seen: int = 0
    unseen_right: int = 0
    absolute_errors: float = 0.0

    def add(self, task: Task, outcome: Outcome) -> None:
        has_evidence = outcome.familiarity.has_evidence
        is_declined = ~has_label(outcome.labels) & (self.min_precision is not None)
        is_labelled = has_label(task.truth) & ~is_declined
        is_right = is_labelled & are_right(outcome.labels, task.truth)
        self.documents += len(is_labelled)
        self.declined += int(is_declined.sum())
        self.labelled += int(is_labelled.sum())
        self.right += int(is_right.sum())
        self.unjudged += int(np.sum(is_labelled & ~has_evidence & ~is_right))
        self.seen += int(np.sum(outcome.is_seen & is_labelled))
        self.unseen_right += int(np.sum(is_right & ~outcome.is_seen))
        if task.exact_scores is not None and outcome.expected is not None:
            self.absolute_errors += float(np.abs(task.exact_scores - outcome.expected)[is_labelled].sum())

    def lines(self) -> list[str]:
        lines = []
        if self.min_precision is not None:
            given = self.documents - self.declined
            lines.append(f"Labelled {given:,} of {self.documents:,} documents, and declined {self.declined:,}.")
        if self.labelled:
            lines.append(self._agreement())
        return lines

    def _agreement(self) -> str:
        are_scores = self.classes.are_scores
        if are_scores:
            line = f"Mean absolute error: {self.absolute_errors / self.labelled:.3g} ({self.labelled:,} documents)"
        else:
            measure = "All labels right" if self.classes.are_codes else "Accuracy"
            counts = f"{self.right:,} of {self.labelled:,} labelled documents{' not declined' * bool(self.declined)}"
            line = f"{measure}: {self.right / self.labelled:.2%} ({counts})"
            if self.unjudged:
                line += f", counting as wrong the {self.unjudged:,} with no evidence"
        if self.seen:
            line += f". {SeenInTraining(self.labelled, self.seen, None if are_scores else self.unseen_right)}."
        return line
