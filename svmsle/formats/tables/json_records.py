"""Read JSON Lines record by record, and other JSON whole."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from svmsle.errors import FileError
from svmsle.formats.decoding import whole_characters
from svmsle.formats.detection import FileFormat
from svmsle.formats.files import CHUNK
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables.nested import lists_in, reach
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
    path, whole = _records_in(input_file, first_values[0], wanted) if len(first_values) == 1 else ("", None)
    last_number = 0

    def records() -> Iterator[tuple[int, Record]]:
        for number, value in _values(input_file) if whole is None else enumerate(whole, 1):
            yield number, value if isinstance(value, dict) else {wanted.texts[0][0]: value}

    keys: Record = {}
    widest = 0
    unreached = [name for name in wanted.names if "." in name]
    for _, record in records():
        keys |= record
        widest = max(widest, len(record))
        unreached = [name for name in unreached if reach(record, _within(path, name)) is None]
    known = set(map(name_key, [*keys, *unreached]))
    header = [*keys, *(name for name in wanted.names if "." in name and name_key(name) not in known)]
    sought = set(map(name_key, wanted.names))

    def rows(places: list[int]) -> Iterator[Row]:
        nonlocal last_number
        # A column in use is found in each record in any case and spacing. The rest are only copied.
        getters = [(reach if name_key(header[place]) in sought else dict.get) for place in places]
        names = [_within(path, header[place]) for place in places]
        for last_number, record in records():
            yield last_number, [_encodable(get(record, name)) for get, name in zip(getters, names, strict=True)]

    return Table(
        header=list(map(whole_characters, header)),
        file_places=range(len(keys)),
        rows=rows,
        progress=input_file.progress if whole is None else lambda: last_number / max(len(whole), 1),
        unit="line" if whole is None else "row",
        most_kept=widest + MOST_EXTRA_KEYS,
    )


def _encodable(cell: Any) -> Any:
    if isinstance(cell, list):
        return [whole_characters(item) if isinstance(item, str) else item for item in cell]
    return whole_characters(cell) if isinstance(cell, str) else cell


def _values(input_file: InputFile) -> Iterator[tuple[int, Any]]:
    """Each value at the top of the file, with the line that it starts on."""
    with input_file.text() as text:
        pending = ""
        line = 1
        number = 0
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


def _records_in(input_file: InputFile, value: Any, wanted: Wanted) -> tuple[str, list[Any] | None]:
    """The records that a file's only value holds, or None if it is one itself, after the path to their list."""

    def has_text(path: str, records: list[Any]) -> bool:
        return any(reach(records, _within(path, name)) is not None for name in wanted.text_names)

    if not isinstance(value, dict):
        return "", value if isinstance(value, list) else None
    parts = list(value.values())
    are_objects = all(isinstance(part, dict) for part in parts)
    is_text_a_key = not set(map(name_key, value)).isdisjoint(map(name_key, wanted.text_names))
    if are_objects and (is_text_a_key or all("0" in part for part in parts)):  # pandas numbers the rows.
        return "", _transposed({name: column.items() for name, column in value.items()})
    if input_file.format is FileFormat.JSON_LINES or any(
        isinstance(reach(value, name), str) for name in wanted.text_names
    ):
        return "", None
    if is_text_a_key:
        if not all(isinstance(part, list) for part in parts):
            return "", None
        if len(set(map(len, parts))) > 1:
            raise FileError(input_file.path, "has columns of different lengths")
        return "", _transposed({name: enumerate(column) for name, column in value.items()})
    lists = {path: records for path, records in lists_in(value) if has_text(path, records)}
    if len(lists) > 1:
        example = f"{next(iter(lists))}{wanted.text_names[0]}"
        raise FileError(
            input_file.path, f"has {len(lists)} lists of records; choose one, as in --text-column {example}"
        )
    return lists.popitem() if lists else ("", parts if are_objects and has_text("", parts) else None)


def _within(path: str, name: str) -> str:
    """A column's name may start with the path to the list of records."""
    return name_key(name).removeprefix(path) if path and name_key(name).startswith(path) else name


def _transposed(columns: dict[str, Iterable[tuple[Any, Any]]]) -> list[Record]:
    records: dict[Any, Record] = {}
    for name, cells in columns.items():
        for row, cell in cells:
            records.setdefault(row, {})[name] = cell
    return list(records.values())
