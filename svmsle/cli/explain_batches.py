"""The work of `svmsle explain`: batches are read in order, explained here or on Ray, and written in order."""

import os
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, redirect_stdout
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np

from svmsle.cli.arguments import TABLE_FORMATS, UsageError
from svmsle.cli.doubts import Doubts, IdCheck
from svmsle.cli.explain_worker import Outcome, Renderer, Task
from svmsle.cli.model_input import InputBatch, read_rows
from svmsle.errors import abridged
from svmsle.formats.documents import BATCH_BYTES
from svmsle.formats.files import STANDARD_OUTPUT, whole_file
from svmsle.model import storage
from svmsle.model.classifier import Classifier, Judgement
from svmsle.reports import files
from svmsle.reports.reading_bar import ReadingBar, reading_bar
from svmsle.reports.tables import table_writer
from svmsle.runtime import parallel

# For tables, whose cells take many times the memory of their text, and for Ray, where many batches are under way.
SMALL_BATCH_BYTES = BATCH_BYTES // 4
# With n-grams alone, one reader cannot feed more workers than these batches occupy.
_MOST_BATCHES_AWAY = 16


class Explaining:
    """One run. Of its `labelled` documents, `right` got their label and `unjudged` had no evidence."""

    def __init__(self, options: Namespace, kind: str, output: str) -> None:
        self._options, self._kind, self._output = options, kind, output
        self._classifier = classifier = storage.load(options.model)
        if options.words and not classifier.featuriser.is_text:
            raise UsageError(f"--words is for text, but {options.model} was trained on features")
        colour = kind == "txt" and output == STANDARD_OUTPUT and _shows_colour()
        target = _target(classifier, options.label)
        self._renderer = Renderer(classifier, kind, target, options.words, options.by_sentence, colour)
        self._is_table = kind in TABLE_FORMATS
        self._has_encoder = getattr(classifier.featuriser, "encoder", None) is not None
        self._doubts = Doubts(options.data, classifier)
        # Nobody joins a page or the terminal's text to a table.
        self._ids = None if kind in ("txt", "html") else IdCheck(options.data, kind == "csv")
        self.labelled = self.right = self.unjudged = 0

    def write(self) -> None:
        # A bar would be drawn over explanations that go to the same screen.
        is_on_screen = self._output == STANDARD_OUTPUT and os.isatty(1)
        with ExitStack() as stack:
            bar = stack.enter_context(reading_bar(not is_on_screen))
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

    def _parts(self, bar: ReadingBar, stack: ExitStack) -> Iterator[tuple[InputBatch, Any]]:
        """Each batch with its content."""
        waiting: deque[InputBatch] = deque()

        def task_for(rows: InputBatch) -> Task:
            waiting.append(rows)
            bar.begin(waiting[0].table.progress)
            return Task(rows.source, rows.table.ids, rows.truth)

        # An encoder's last bits depend on the batches, so they are cut alike with and without Ray.
        sends_batches = self._options.ray is not None and not self._has_encoder
        batch_bytes = SMALL_BATCH_BYTES if self._is_table or sends_batches else BATCH_BYTES
        batches = read_rows(self._options, self._classifier, keep_all_columns=self._is_table, batch_bytes=batch_bytes)
        first = next(batches)  # A wrong file is refused before Ray is started.
        tasks = map(task_for, chain([first], batches))
        for outcome in self._mapper(bar, stack)(tasks):
            rows = waiting.popleft()
            if waiting:
                bar.begin(waiting[0].table.progress)
            self._note(rows, outcome)
            yield rows, outcome.content

    def _mapper(self, bar: ReadingBar, stack: ExitStack) -> Callable[[Iterable[Task]], Iterable[Outcome]]:
        if self._options.ray is None and self._has_encoder:
            return partial(map, partial(self._renderer, on_progress=bar.within))
        if self._options.ray is None:
            # One batch's kernels run while Python reads or writes another. More would only take memory.
            return partial(parallel.stream, self._renderer, most_ahead=2)

        from svmsle.runtime.ray_connection import RayOptions, connected
        from svmsle.runtime.ray_executor import OnRay

        options = RayOptions(self._options.ray)
        # Ray prints its notice of a dead worker, which must not land among explanations on standard output.
        stack.enter_context(redirect_stdout(sys.stderr))
        stack.enter_context(connected(options))
        spread = OnRay(options).spread
        if self._has_encoder:
            # Encoding is nearly all of the work. The rest stays here, beside the cache of vectors.
            return partial(map, partial(self._renderer, on_progress=bar.within, spread=spread))
        return partial(spread, self._renderer, most_ahead=_MOST_BATCHES_AWAY)

    def _note(self, rows: InputBatch, outcome: Outcome) -> None:
        self._doubts.note(rows.table, rows.truth, outcome.familiarity)
        if self._ids:
            self._ids.note(rows.table)
        is_labelled, has_evidence = rows.truth >= 0, outcome.familiarity.has_evidence
        self.labelled += int(np.count_nonzero(is_labelled))
        self.right += int(np.count_nonzero(has_evidence & (outcome.labels == rows.truth)))
        self.unjudged += int(np.count_nonzero(is_labelled & ~has_evidence))

    def _page(self, parts: Iterable[tuple[InputBatch, Judgement]]) -> Iterator[bytes]:
        from svmsle.reports.html import page_html

        data = self._options.data
        title = f"Explanations for {'standard input' if data == '-' else Path(data).resolve().name}"
        explanations = (
            explanation
            for rows, judgement in parts
            for explanation in self._renderer.explain(judgement, rows.table.ids, rows.truth)
        )
        return map(str.encode, page_html(explanations, self._classifier.classes.names, title))

    def _write_table(self, parts: Iterable[tuple[InputBatch, files.Cells]]) -> None:
        types = files.column_types(self._classifier.classes.names)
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
    (target,) = classifier.classes.targets([label]).tolist()
    if target < 0:
        raise UsageError(f"--label {label!r} is not one of the model's classes: {abridged(classifier.classes.names)}")
    return target


def _shows_colour() -> bool:
    from rich.console import Console

    screen = Console()
    return screen.color_system is not None and not screen.no_color
