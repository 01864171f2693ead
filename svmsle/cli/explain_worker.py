"""From a batch of documents to its part of the output of `svmsle explain`, in any process."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from svmsle.data.classes import Targets, has_label
from svmsle.data.documents import GivenDocuments
from svmsle.explaining.explain import explain
from svmsle.explaining.explanation import Explanation
from svmsle.features.featuriser import Familiarity
from svmsle.model.classifier import Classifier, Judgement
from svmsle.reports import files
from svmsle.reports.explanation_lines import explanation_lines
from svmsle.runtime.arrays import Mask, Vector
from svmsle.runtime.executors import OnProgress, Spread


class Task(NamedTuple):
    source: GivenDocuments
    ids: list[Any]
    truth: Targets
    exact_scores: Vector | None


class Outcome(NamedTuple):
    """`content` is bytes for JSONL and text, `Cells` for a table, and the judgement itself for a page."""

    content: Any
    labels: Targets
    expected: Vector | None
    familiarity: Familiarity
    is_seen: Mask


@dataclass(frozen=True)
class Renderer:
    """All that a process needs to turn a batch into its part of the output. `target` is the class to explain."""

    classifier: Classifier
    kind: str
    target: int | None
    words: bool
    by_sentence: bool
    colour: bool
    min_precision: float | None

    def __call__(self, task: Task, on_progress: OnProgress | None = None, spread: Spread | None = None) -> Outcome:
        judgement = self.classifier.judge(self.classifier.featuriser.read(task.source, on_progress, spread))
        content = judgement if self.kind == "html" else self._content(self.explain(judgement, task))
        is_seen = has_label(task.truth)
        if is_seen.any():
            is_seen &= self.classifier.seen.among(judgement.documents)
        predictions = judgement.predictions
        expected = self.classifier.kind.expected(predictions.probabilities)
        return Outcome(content, predictions.answers_at(self.min_precision), expected, judgement.familiarity, is_seen)

    def explain(self, judgement: Judgement, task: Task) -> Iterator[Explanation]:
        return explain(
            self.classifier,
            judgement,
            task.ids,
            task.truth,
            self.target,
            exact_scores=task.exact_scores,
            min_precision=self.min_precision,
        )

    def _content(self, explanations: Iterator[Explanation]) -> bytes | files.Cells:
        extras = files.Extras(explained=self.target is not None, words=self.words, guess=self.min_precision is not None)
        if self.kind == "txt":
            return "".join(explanation_lines(explanations, self.colour)).encode()
        if self.kind == "jsonl":
            return files.json_lines(explanations, extras)
        return (files.sentence_cells if self.by_sentence else files.document_cells)(list(explanations), extras)
