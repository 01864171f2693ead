"""The page of explanations: a frame, and a line of data for each document, from which a script draws it."""

import json
from bisect import bisect
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, pairwise
from typing import Any, NamedTuple

from svmsle.data.steps import Steps
from svmsle.explaining.columns import ExplanationColumns
from svmsle.explaining.explanation import PlainExplanation
from svmsle.model.classifier import Classifier
from svmsle.model.kinds import Kind
from svmsle.reports.cards import Card, CardMaker, Legend
from svmsle.reports.explanation_cells import label_columns, label_headings
from svmsle.reports.html import templates
from svmsle.reports.input_columns import input_headings
from svmsle.reports.safety import json_lines
from svmsle.reports.table_columns import Columns, text_cells

_WITHOUT_SCRIPTS = 50
# A browser cannot hold all the data of a large page in one string.
_LINES_IN_BLOCK = 1000
_END = "</body>\n</html>"


class Frame(NamedTuple):
    """`target` is the class that was asked about, and `columns` are the input's other ones."""

    title: str
    classifier: Classifier
    target: int | None
    has_guess: bool
    columns: list[str]
    language: str


def page_lines(found: ExplanationColumns, others: Columns, has_guess: bool) -> bytes:
    """Each document's card, and what the page sorts, filters and exports it by."""
    maker = CardMaker(found.kind)
    label_rows = _rows(label_columns(found, has_guess))
    other_rows = _rows(others) or [()] * len(found)
    numbers = _Numbers(found.kind)

    def line(
        explanation: PlainExplanation, marked_words: Any, is_counted: bool, labels: Sequence[str], cells: Sequence[str]
    ) -> Card:
        card = maker.card(explanation, marked_words)
        card["predicted"] = numbers.of(explanation.label) if explanation.has_evidence else None
        card["truth"] = numbers.of(explanation.true_label)
        card["probability"] = explanation.probability
        card["labelCells"] = labels
        card["cells"] = cells
        if explanation.is_declined:
            card["isDeclined"] = True
        if is_counted:
            card["isMistake"] = explanation.is_mistake
            card["miss"] = numbers.miss(explanation)
        if explanation.is_score:
            card["scores"] = explanation.label, explanation.true_label
        return card

    cards = map(line, found.records(), found.marked_words(), found.is_counted.tolist(), label_rows, other_rows)
    return _inside_script(json_lines(cards))


def page_chunks(frame: Frame, batches: Iterable[bytes], summary: Callable[[], list[str]]) -> Iterator[bytes]:
    """Documents are written as they come. `summary` is asked after the last."""
    lines = chain.from_iterable(batch.splitlines(keepends=True) for batch in batches)
    block = list(islice(lines, _LINES_IN_BLOCK))
    yield _frame_html(frame, list(map(json.loads, block[:_WITHOUT_SCRIPTS]))).removesuffix(_END).encode()
    while block:
        yield b'<script type="application/jsonl">%b</script>\n' % b"".join(block)
        block = list(islice(lines, _LINES_IN_BLOCK))
    yield b'<script type="application/json" id="totals">%b</script>\n' % _inside_script(json_lines([summary()]))
    yield f"{_END}\n".encode()


def _rows(columns: Columns) -> list[tuple[str, ...]]:
    return list(zip(*map(text_cells, columns.values()), strict=True))


def _inside_script(lines: bytes) -> bytes:
    return lines.replace(b"<", b"\\u003c")


class _Numbers:
    """Labels as the page's filters know them: by their places among the classes, or among the steps of a score."""

    def __init__(self, kind: Kind) -> None:
        self._kind = kind
        self._places = {name: place for place, name in enumerate(kind.classes.names)}
        self._values = (
            dict(zip(self._places, kind.classes.as_numbers().tolist(), strict=True)) if kind.is_rating else {}
        )

    def of(self, label: Any) -> list[int] | None:
        classes = self._kind.classes
        if label is None:
            return None
        if isinstance(classes, Steps):
            return [bisect(classes.cuts, label)]
        return [self._places[name] for name in label] if classes.are_codes else [self._places[label]]

    def miss(self, explanation: PlainExplanation) -> float:
        """How far a rating or a score is off, or how many of several labels are wrong."""
        label, truth = explanation.label, explanation.true_label
        if label is None:
            return 0
        if explanation.is_score:
            return abs(label - truth)
        if explanation.is_multi_label:
            return len(set(label) ^ set(truth))
        return abs(self._values[label] - self._values[truth]) if self._values else int(label != truth)


def _frame_html(frame: Frame, first_cards: list[Card]) -> str:
    classes = frame.classifier.classes
    exported = ["id", *label_headings(classes, frame.has_guess), "probability", "sentences", "against", "text"]
    settings = {
        "classes": _ranges(classes.cuts) if isinstance(classes, Steps) else list(map(str, classes.names)),
        "isMultiLabel": classes.are_codes,
        "isRating": frame.classifier.kind.is_rating,
        "isScore": classes.are_scores,
        "columns": frame.columns,
        "exported": [*exported, *input_headings(exported, frame.columns)],
        "language": frame.language,
    }
    key = Legend.of(frame.classifier, frame.target)
    template = templates().get_template("explanations.html")
    return template.render(title=frame.title, settings=settings, key=key, cards=first_cards)


def _ranges(cuts: Sequence[float]) -> list[str]:
    between = (f"{low:.6g} to {high:.6g}" for low, high in pairwise(cuts))
    return [f"under {cuts[0]:.6g}", *between, f"{cuts[-1]:.6g} or more"]
