"""Explanations as JSON Lines."""

from collections.abc import Iterable, Iterator
from typing import Any

from svmsle.explaining.columns import ExplanationColumns
from svmsle.reports.explanation_cells import Extras
from svmsle.reports.safety import json_lines


def explanation_jsonl(found: ExplanationColumns, extras: Extras) -> bytes:
    records = found.json_records()
    if extras.explained:
        records = _with_field(records, "explained", found.explained)
    if extras.guess:
        records = _with_field(records, "guess", found.guesses)
    if extras.words:
        records = _with_field(records, "words", _word_records(found))
    return json_lines(records)


def _with_field(records: Iterable[dict[str, Any]], name: str, values: Iterable[Any]) -> Iterator[dict[str, Any]]:
    for record, value in zip(records, values, strict=True):
        record[name] = value
        yield record


def _word_records(found: ExplanationColumns) -> Iterator[list[dict[str, Any]]]:
    for marked in found.marked_words():
        yield [
            {"sentence": index, "text": text, "start": start, "stop": stop, "score": score}
            for index, words in marked.items()
            for text, start, stop, score in words
        ]
