"""Explanations as JSON Lines, and what they share with other files."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from svmsle.explaining.columns import ExplanationColumns
from svmsle.reports.safety import json_line, json_lines
from svmsle.reports.table_columns import Column, Columns, Repeated
from svmsle.runtime.arrays import Ids


class Extras(NamedTuple):
    """What is written only on request: the class that was asked about, the marked words, and the best guess."""

    explained: bool = False
    words: bool = False
    guess: bool = False


class Cells(NamedTuple):
    """Row i of the columns tells of the document `owners[i]` of its batch or, with no owners, of document i."""

    columns: Mapping[str, Column]
    owners: Ids | None = None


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


def joined_labels(labels: list[Any] | None) -> str | None:
    """As `train --multi-label` reads them."""
    if labels is None:
        return None
    names = list(map(str, labels))
    return json_line(names).decode().strip() if ";" in "".join(names) else "; ".join(names)


def beside_input(cells: Cells, others: Columns) -> dict[str, Column]:
    """Our columns and then the input's."""
    columns = dict(cells.columns)
    for heading, column in zip(input_headings(list(columns), list(others)), others.values(), strict=True):
        columns[heading] = column if cells.owners is None else Repeated(column, cells.owners)
    return columns


def input_headings(ours: Sequence[str], names: Sequence[str]) -> list[str]:
    """A column of the input whose name we use, in any case, gets `input_` in front."""
    used = {name.casefold() for name in ours}
    taken = used | {name.strip().casefold() for name in names}
    headings = []
    for name in names:
        heading = name
        if name.strip().casefold() in used:
            heading = name.strip()
            while heading.casefold() in taken:
                heading = f"input_{heading}"
            taken.add(heading.casefold())
        headings.append(heading)
    return headings
