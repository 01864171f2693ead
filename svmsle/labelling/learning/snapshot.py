"""The answers at one moment, as examples to learn from."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.codes import Codes
from svmsle.data.examples import Examples
from svmsle.labelling.learning.library import Library
from svmsle.labelling.learning.messages import NewAnswers
from svmsle.labelling.marks import marks_of
from svmsle.labelling.storage.answers import Answer, names_among
from svmsle.runtime.arrays import Ids, Mask


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Each answer comes with a number that says when its row was first labelled."""

    classes: list[str] = field(default_factory=list)
    answers: dict[int, tuple[Answer, int]] = field(default_factory=dict)
    reached: int = 0

    def after(self, changes: NewAnswers) -> "Snapshot":
        return Snapshot(changes.classes, self.answers | changes.answers, changes.reached)

    @cached_property
    def labelled(self) -> Ids:
        """In the order of labelling. Rows that came labelled are shuffled, since DATA may be sorted by label."""
        rows = np.array([row for row, (answer, _) in self.answers.items() if answer.labels is not None], np.int64)
        rows = np.random.default_rng(0).permutation(np.sort(rows))
        return rows[np.argsort([self.answers[row][1] for row in rows.tolist()], kind="stable")]

    @property
    def are_prompted(self) -> Mask:
        """Which of `labelled` have the model's guess for their label."""
        return np.array([self.answers[row][0].is_prompted for row in self.labelled.tolist()], np.bool_)

    @property
    def skipped(self) -> list[int]:
        return [row for row, (answer, _) in self.answers.items() if answer.is_skipped]

    def examples(self, library: Library, texts: list[str], multi_label: bool) -> Examples | None:
        """Those of `labelled`, with the classes that they have. None if they have none."""
        rows = self.labelled
        answers = [self.answers[row][0] for row in rows.tolist()]
        used = set(names_among(answers))
        if not used:
            return None
        names = tuple(name for name in self.classes if name in used)
        has_label = np.array([[name in (answer.labels or ()) for name in names] for answer in answers])
        examples = replace(
            library.examples[rows],
            documents=library.read(rows),
            classes=Codes(names) if multi_label else Classes(names),
            targets=has_label.astype(np.int64) if multi_label else has_label.argmax(axis=1),
        )
        if not any(answer.rationale for answer in answers):
            return examples
        marked = np.zeros((examples.documents.offsets[-1], len(names)), np.bool_)
        for row, answer, first in zip(rows.tolist(), answers, examples.documents.offsets, strict=False):
            if answer.rationale:
                for label, indexes in marks_of(answer, texts[row], library.texts.sentences[row], multi_label).items():
                    marked[first + np.array(indexes, np.int64), names.index(label)] = True
        return replace(examples, rationales=marked if multi_label else marked.sum(axis=1) > 0)
