"""The work of `svmsle explain`: batches are read in order, explained here or on Ray, and written in order."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from typing import Any

from svmsle.cli.arguments import TABLE_FORMATS, UsageError
from svmsle.cli.explain_summary import Summary
from svmsle.cli.explain_worker import Outcome, Renderer, Task
from svmsle.cli.input_checks import DocumentCheck, IdCheck
from svmsle.cli.model_input import BatchProgress, InputBatch, read_rows
from svmsle.cli.outputs import source_name
from svmsle.cli.ray_option import ray_for_command
from svmsle.errors import InputError
from svmsle.explaining.explain import target_to_explain
from svmsle.formats.documents import BATCH_BYTES
from svmsle.formats.files import STANDARD_OUTPUT, whole_file
from svmsle.model import storage
from svmsle.model.classifier import Classifier
from svmsle.reports.explanation_cells import column_types
from svmsle.reports.input_columns import beside_input
from svmsle.reports.language import language_for
from svmsle.reports.progress import ProgressBar
from svmsle.reports.table_columns import Cells
from svmsle.reports.tables import Columns, table_writer
from svmsle.runtime import parallel
from svmsle.runtime.executors import OnProgress

# For rows of sentences, which each repeat their document's cells, and for Ray, where many batches are under way.
SMALL_BATCH_BYTES = BATCH_BYTES // 4
# A page holds every sentence, and the places of its marked words.
_PAGE_BATCH_BYTES = BATCH_BYTES // 2
# With n-grams alone, one reader cannot feed more workers than these batches occupy.
_MOST_BATCHES_AWAY = 16


class ExplainRun:
    def __init__(self, options: Namespace, file_format: str, output: str) -> None:
        self._options = options
        self._format = file_format
        self._output = output
        self._classifier = classifier = storage.load(options.model)
        if options.words:
            classifier.text_featuriser("--words")
        colour = file_format == "txt" and output == STANDARD_OUTPUT and _shows_colour()
        target = _target(classifier, options.label)
        if options.min_precision is not None:
            classifier.rule.check_declining(options.min_precision)
        self._renderer = Renderer(
            classifier, file_format, target, options.words, options.by_sentence, colour, options.min_precision
        )
        self._is_table = file_format in TABLE_FORMATS
        self._has_encoder = classifier.featuriser.encoder is not None
        self._document_check = DocumentCheck(options.data, classifier)
        # Nobody joins a page or the terminal's text to a table.
        self._id_check = None if file_format in ("txt", "html") else IdCheck(options.data, file_format == "csv")
        self._summary = Summary()

    def summary(self) -> list[str]:
        return self._summary.lines(self._classifier.classes, self._options.min_precision is not None)

    def write(self) -> None:
        # A bar would be drawn over explanations that go to the same screen.
        is_on_screen = self._output == STANDARD_OUTPUT and os.isatty(1)
        with ExitStack() as stack:
            bar = stack.enter_context(ProgressBar(not is_on_screen))
            parts = self._parts(bar, stack)
            if self._is_table:
                self._write_table(parts)
            else:
                chunks = self._page(parts) if self._format == "html" else (content for _, content in parts)
                with whole_file(self._output) as file:
                    file.writelines(chunks)
        self._document_check.warn()
        if self._id_check:
            self._id_check.warn()

    def _parts(self, bar: ProgressBar, stack: ExitStack) -> Iterator[tuple[InputBatch, Any]]:
        """Each batch with its content."""
        waiting: deque[InputBatch] = deque()
        progress = BatchProgress(bar)

        def task_for(rows: InputBatch) -> Task:
            waiting.append(rows)
            return self._task(rows)

        # An encoder's last bits depend on the batches, so they are cut alike with and without Ray.
        sends_batches = self._options.ray is not None and not self._has_encoder
        batch_bytes = _PAGE_BATCH_BYTES if self._format == "html" else BATCH_BYTES
        if self._options.by_sentence or sends_batches:
            batch_bytes = SMALL_BATCH_BYTES
        keeps_columns = self._is_table or self._format == "html"
        batches = read_rows(self._options, self._classifier, keep_all_columns=keeps_columns, batch_bytes=batch_bytes)
        first = next(batches)  # A wrong file is refused before Ray is started.
        tasks = map(task_for, chain([first], batches))
        for outcome in self._outcomes(tasks, lambda: progress.begin(waiting[0].table), stack):
            rows = waiting.popleft()
            progress.begin(rows.table)
            self._note(rows, outcome)
            yield rows, outcome.content

    def _outcomes(self, tasks: Iterable[Task], begin: Callable[[], OnProgress], stack: ExitStack) -> Iterable[Outcome]:
        ray = None if self._options.ray is None else stack.enter_context(ray_for_command(self._options.ray))
        if self._has_encoder:
            # Encoding is nearly all of the work. The rest stays here, beside the cache of vectors.
            return (self._renderer(task, begin(), ray.spread if ray else None) for task in tasks)
        if ray:
            return ray.spread(self._renderer, tasks, most_ahead=_MOST_BATCHES_AWAY)
        # One batch's kernels run while Python reads or writes another. More would only take memory.
        return parallel.stream(self._renderer, tasks, most_ahead=2)

    def _task(self, rows: InputBatch) -> Task:
        exact_scores = self._classifier.classes.exact_scores(rows.table.labels)
        others = self._other_columns(rows) if self._format == "html" else {}
        return Task(rows.source, rows.table.ids, rows.truth, exact_scores, others)

    def _other_columns(self, rows: InputBatch) -> Columns:
        """Ours repeat the input's `id`, and its texts if they are shown whole or sentence by sentence."""
        table = rows.table
        has_texts = self._options.by_sentence or self._format == "html"
        repeated = table.named_id + (table.named_texts if has_texts else ())
        return {name: column for name, column in table.others.items() if name not in repeated}

    def _note(self, rows: InputBatch, outcome: Outcome) -> None:
        self._document_check.note(rows.table, rows.truth, outcome.familiarity)
        if self._id_check:
            self._id_check.note(rows.table)
        self._summary = self._summary.plus(outcome.summary)

    def _page(self, parts: Iterator[tuple[InputBatch, bytes]]) -> Iterator[bytes]:
        from svmsle.reports.explanations_page import Frame, page_chunks  # Jinja is slow to import.

        rows, first_lines = next(parts)
        frame = Frame(
            title=f"Explanations for {source_name(self._options.data)}",
            classifier=self._classifier,
            target=self._renderer.target,
            has_guess=self._renderer.extras.guess,
            columns=list(self._other_columns(rows)),
            language=language_for(self._classifier, rows.table.texts),
        )
        return page_chunks(frame, chain([first_lines], (lines for _, lines in parts)), self.summary)

    def _write_table(self, parts: Iterable[tuple[InputBatch, Cells]]) -> None:
        types = column_types(self._classifier.classes, self._options.by_sentence)
        with table_writer(self._output, self._format, types) as writer:
            for rows, cells in parts:
                writer.write(beside_input(cells, self._other_columns(rows)))


def _target(classifier: Classifier, label: str | None) -> int | None:
    try:
        return target_to_explain(classifier.classes, label)
    except InputError as error:
        raise UsageError(f"--label: {error}") from error


def _shows_colour() -> bool:
    from rich.console import Console

    screen = Console()
    return screen.color_system is not None and not screen.no_color
