"""From a batch of documents to its part of the output of `svmsle explain`, in any process."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from svmsle.cli.explain_summary import Summary
from svmsle.data.classes import Targets
from svmsle.data.documents import GivenDocuments
from svmsle.explaining.columns import ExplanationColumns
from svmsle.explaining.explain import explain_as_columns
from svmsle.features.featuriser import Familiarity
from svmsle.model.classifier import Classifier
from svmsle.reports.explanation_cells import Extras, document_cells, sentence_cells
from svmsle.reports.explanation_json import explanation_jsonl
from svmsle.reports.explanation_lines import explanation_lines
from svmsle.reports.table_columns import Cells
from svmsle.reports.tables import Columns
from svmsle.runtime.arrays import Vector
from svmsle.runtime.executors import OnProgress, Spread


class Task(NamedTuple):
    """`others` are the input's other columns, for a page."""

    source: GivenDocuments
    ids: list[Any]
    truth: Targets
    exact_scores: Vector | None
    others: Columns


class Outcome(NamedTuple):
    """`content` is `Cells` for a table, and else bytes."""

    content: Any
    familiarity: Familiarity
    summary: Summary


@dataclass(frozen=True)
class Renderer:
    """All that a process needs to turn a batch into its part of the output. `target` is the class to explain."""

    classifier: Classifier
    file_format: str
    target: int | None
    words: bool
    by_sentence: bool
    colour: bool
    min_precision: float | None

    @property
    def extras(self) -> Extras:
        return Extras(explained=self.target is not None, words=self.words, guess=self.min_precision is not None)

    def __call__(self, task: Task, on_progress: OnProgress | None = None, spread: Spread | None = None) -> Outcome:
        judgement = self.classifier.judge(self.classifier.featuriser.read(task.source, on_progress, spread))
        found = explain_as_columns(
            self.classifier, judgement, task.ids, task.truth, self.target, task.exact_scores, self.min_precision
        )
        summary = Summary.of(found, task.exact_scores, self.classifier.seen)
        return Outcome(self._content(found, task), judgement.familiarity, summary)

    def _content(self, found: ExplanationColumns, task: Task) -> bytes | Cells:
        if self.file_format == "html":
            from svmsle.reports.explanations_page import page_lines  # Jinja is slow to import.

            return page_lines(found, task.others, self.extras.guess)
        if self.file_format == "txt":
            return "".join(explanation_lines(found, self.colour)).encode()
        if self.file_format == "jsonl":
            return explanation_jsonl(found, self.extras)
        return (sentence_cells if self.by_sentence else document_cells)(found, self.extras)
