"""The work of `svmsle explain`: batches are read in order, explained here or on Ray, and written in order."""

import os
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Any

from svmsle.cli.arguments import TABLE_FORMATS, UsageError
from svmsle.cli.doubts import Doubts, IdCheck
from svmsle.cli.explain_tally import Tally
from svmsle.cli.explain_worker import Outcome, Renderer, Task
from svmsle.cli.model_input import BatchProgress, InputBatch, read_rows
from svmsle.cli.ray_option import ray_for_command
from svmsle.data.classes import Classes
from svmsle.errors import abridged
from svmsle.formats.documents import BATCH_BYTES
from svmsle.formats.files import STANDARD_OUTPUT, whole_file
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Judgement
from svmsle.reports import files
from svmsle.reports.progress import ProgressBar
from svmsle.reports.tables import table_writer
from svmsle.runtime import parallel
from svmsle.runtime.executors import OnProgress

# For tables, whose cells take many times the memory of their text, and for Ray, where many batches are under way.
SMALL_BATCH_BYTES = BATCH_BYTES // 4
# With n-grams alone, one reader cannot feed more workers than these batches occupy.
_MOST_BATCHES_AWAY = 16


class ExplainRun:
    def __init__(self, options: Namespace, kind: str, output: str) -> None:
        self._options = options
        self._kind = kind
        self._output = output
        self._classifier = classifier = storage.load(options.model)
        if options.words:
            classifier.text_featuriser("--words")
        colour = kind == "txt" and output == STANDARD_OUTPUT and _shows_colour()
        target = _target(classifier, options.label)
        if options.min_precision is not None:
            classifier.rule.check_declining(options.min_precision)
        self._renderer = Renderer(
            classifier, kind, target, options.words, options.by_sentence, colour, options.min_precision
        )
        self._is_table = kind in TABLE_FORMATS
        self._has_encoder = classifier.featuriser.encoder is not None
        self._doubts = Doubts(options.data, classifier)
        # Nobody joins a page or the terminal's text to a table.
        self._ids = None if kind in ("txt", "html") else IdCheck(options.data, kind == "csv")
        self.tally = Tally(classifier.classes, options.min_precision)

    def write(self) -> None:
        # A bar would be drawn over explanations that go to the same screen.
        is_on_screen = self._output == STANDARD_OUTPUT and os.isatty(1)
        with ExitStack() as stack:
            bar = stack.enter_context(ProgressBar(not is_on_screen))
            parts = self._parts(bar, stack)
            if self._is_table:
                self._write_table(parts)
            else:
                chunks = self._page(parts) if self._kind == "html" else (content for _, content in parts)
                with whole_file(self._output) as file:
                    file.writelines(chunks)
        self._doubts.warn()
        if self._ids:
            self._ids.warn()

    def _parts(self, bar: ProgressBar, stack: ExitStack) -> Iterator[tuple[InputBatch, Any]]:
        """Each batch with its content."""
        waiting: deque[InputBatch] = deque()
        progress = BatchProgress(bar)

        def task_for(rows: InputBatch) -> Task:
            waiting.append(rows)
            return self._task(rows)

        # An encoder's last bits depend on the batches, so they are cut alike with and without Ray.
        sends_batches = self._options.ray is not None and not self._has_encoder
        batch_bytes = SMALL_BATCH_BYTES if self._is_table or sends_batches else BATCH_BYTES
        batches = read_rows(self._options, self._classifier, keep_all_columns=self._is_table, batch_bytes=batch_bytes)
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
        return Task(rows.source, rows.table.ids, rows.truth, self._classifier.classes.exact_scores(rows.table.labels))

    def _note(self, rows: InputBatch, outcome: Outcome) -> None:
        self._doubts.note(rows.table, rows.truth, outcome.familiarity)
        if self._ids:
            self._ids.note(rows.table)
        self.tally.add(self._task(rows), outcome)

    def _page(self, parts: Iterable[tuple[InputBatch, Judgement]]) -> Iterator[bytes]:
        from svmsle.reports.html import page_html

        data = self._options.data
        title = f"Explanations for {'standard input' if data == '-' else Path(data).resolve().name}"
        explanations = (
            explanation
            for rows, judgement in parts
            for explanation in self._renderer.explain(judgement, self._task(rows))
        )
        return map(str.encode, page_html(explanations, self._classifier.classes.names, title))

    def _write_table(self, parts: Iterable[tuple[InputBatch, files.Cells]]) -> None:
        types = files.column_types(self._classifier.classes)
        if self._options.by_sentence:
            types |= {"index": int, "score": float}
        with table_writer(self._output, self._kind, types) as writer:
            for rows, cells in parts:
                # Ours repeat the input's `id`, and its texts if they are written sentence by sentence.
                repeated = rows.table.named_id + (rows.table.named_texts if self._options.by_sentence else ())
                others = {name: column for name, column in rows.table.others.items() if name not in repeated}
                writer.write(files.beside_input(cells, others))


def _target(classifier: Classifier, label: str | None) -> int | None:
    if label is None:
        return None
    if classifier.classes.are_scores:
        raise UsageError("--label names a class, but this model predicts a number")
    (target,) = Classes.targets(classifier.classes, [label]).tolist()
    if target < 0:
        raise UsageError(f"--label {label!r} is not one of the model's classes: {abridged(classifier.classes.names)}")
    return target


def _shows_colour() -> bool:
    from rich.console import Console

    screen = Console()
    return screen.color_system is not None and not screen.no_color
