"""Read JSON Lines record by record, and other JSON whole."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from svmsle.errors import FileError
from svmsle.formats.decoding import whole_characters
from svmsle.formats.files import CHUNK
from svmsle.formats.input_file import InputFile
from svmsle.formats.kinds import Kind
from svmsle.formats.tables.nested import dotted_names, reach
from svmsle.formats.tables.table import Row, Table, Wanted, name_key

Record = dict[str, Any]

# Records that each have keys of their own would make a table as wide as it is long.
MOST_EXTRA_KEYS = 200

# Unlike orjson, this takes NaN and raw tabs, and keeps integers of any length.
_DECODER = json.JSONDecoder(strict=False)
_VALUE_START = re.compile(r"[^\s\ufeff]")


def open_json(input_file: InputFile, wanted: Wanted) -> Table:
    first_values = [value for _, value in islice(_values(input_file), 2)]
    if not first_values:
        raise FileError(input_file.path, "is empty")
    whole = _records_in(input_file, first_values[0], wanted) if len(first_values) == 1 else None
    last_number = 0

    def records() -> Iterator[tuple[int, Record]]:
        for number, value in _values(input_file) if whole is None else enumerate(whole, 1):
            yield number, value if isinstance(value, dict) else {wanted.texts[0][0]: value}

    survey = _Survey((record for _, record in records()), wanted)
    header = survey.keys + survey.dotted

    def rows(places: list[int]) -> Iterator[Row]:
        nonlocal last_number
        names = [header[place] for place in places]
        for last_number, record in records():
            cells = {survey.column_of[key]: cell for key, cell in record.items()}
            for name in survey.dotted:
                cells[name] = reach(record, name)
            yield last_number, [_encodable(cells.get(name)) for name in names]

    return Table(
        list(map(whole_characters, header)),
        range(len(survey.keys)),
        rows,
        progress=input_file.progress if whole is None else lambda: last_number / max(len(whole), 1),
        unit="line" if whole is None else "row",
        most_kept=survey.widest + MOST_EXTRA_KEYS,
        inner_names=survey.inner_names,
    )


class _Survey:
    """The columns of all records. Keys that differ in case or spacing are one, unless some record has both."""

    def __init__(self, records: Iterable[Record], wanted: Wanted) -> None:
        self.inner_names: list[str] = []
        self.widest = 0
        keys: Record = {}
        clashing: set[str] = set()
        sought = [name for name in wanted.names if "." in name]
        reached: set[str] = set()
        previous: Record = {}
        for record in records:
            if not keys:
                self.inner_names = list(dotted_names(record))
            if record.keys() != previous.keys():
                keys.update(dict.fromkeys(record))
                clashing.update(key for key, count in Counter(map(name_key, record)).items() if count > 1)
                self.widest = max(self.widest, len(record))
            for name in sought:
                if name not in reached and reach(record, name) is not None:
                    reached.add(name)
            previous = record
        spellings: dict[str, str] = {}
        self.column_of = {}
        for key in keys:
            first_spelling = spellings.setdefault(name_key(key), key)
            self.column_of[key] = key if name_key(key) in clashing else first_spelling
        self.keys = list(dict.fromkeys(self.column_of.values()))
        self.dotted = [name for name in sought if name in reached and name_key(name) not in spellings]


def _encodable(cell: Any) -> Any:
    if isinstance(cell, list):
        return [whole_characters(item) if isinstance(item, str) else item for item in cell]
    return whole_characters(cell) if isinstance(cell, str) else cell


def _values(input_file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each value at the top of the file, with the line that it starts on."""
    with input_file.text() as text:
        pending, line, number = "", 1, 0
        while True:
            # A value that is still incomplete doubles what is read, which keeps the work linear.
            more = text.read(max(CHUNK, 3 * len(pending))) + text.readline()
            pending += more
            done = 0
            while start := _VALUE_START.search(pending, done):
                try:
                    value, end = _DECODER.raw_decode(pending, start.start())
                except json.JSONDecodeError as error:
                    if more and (error.pos == len(pending) or error.msg.startswith("Unterminated")):
                        break
                    at = line + pending.count("\n", done, error.pos)
                    raise FileError(
                        input_file.path, f"is not valid JSON ({error.msg.removesuffix(' at')})", at
                    ) from error
                except (ValueError, RecursionError) as error:
                    raise FileError(input_file.path, f"is not valid JSON ({error})", line) from error
                # Values that share a line still need numbers of their own.
                number = max(line + pending.count("\n", done, start.start()), number + 1)
                yield number, value
                line += pending.count("\n", done, end)
                done = end
            if not more:
                return
            pending = pending[done:]


def _records_in(input_file: InputFile, value: Any, wanted: Wanted) -> list[Any] | None:
    """The records that a file's only value holds, or None if it is one itself."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value:
        return None
    names = {name_key(name) for choice in wanted.texts for name in choice}
    has_text = any(name_key(key) in names for key in value)
    columns = list(value.values())
    if input_file.kind is Kind.JSON_LINES and not (has_text and all(isinstance(column, dict) for column in columns)):
        return None
    if not has_text and any(isinstance(reach(value, name), str) for name in names):
        return None
    if all(isinstance(column, dict) for column in columns):
        is_by_row = not has_text and any(reach(columns[0], name) is not None for name in names)
        return columns if is_by_row else _transposed({name: column.items() for name, column in value.items()})
    if not has_text:
        if isinstance(value.get("columns"), list) and isinstance(value.get("data"), list):  # pandas' "split".
            header = list(map(str, value["columns"]))
            return [dict(zip(header, row, strict=False)) if isinstance(row, list) else row for row in value["data"]]
        lists = [column for column in columns if isinstance(column, list) and column and isinstance(column[0], dict)]
        if len(lists) == 1 and any(reach(lists[0][0], name) is not None for name in names):
            return lists[0]
    if all(isinstance(column, list) for column in columns):
        if len(set(map(len, columns))) > 1:
            raise FileError(input_file.path, "has columns of different lengths")
        return _transposed({name: enumerate(column) for name, column in value.items()})
    return None


def _transposed(columns: dict[str, Iterable[tuple[Any, Any]]]) -> list[Record]:
    records: dict[Any, Record] = {}
    for name, cells in columns.items():
        for row, cell in cells:
            records.setdefault(row, {})[name] = cell
    return list(records.values())
