"""Read named columns from CSV, TSV, Excel, JSON and Parquet files."""

import csv
import io
import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, product
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from svmsle.errors import FileError, abridged
from svmsle.formats.decoding import read_text
from svmsle.formats.files import FilePath, check_expansion, check_zip
from svmsle.formats.spelling import plain

_DELIMITERS = ",;\t|"
_ROWS_ABOVE_HEADER = 50

Rows = Iterable[tuple[int, Sequence[Any]]]


class Table(NamedTuple):
    """`rows` are numbered as the file's own program shows them. A column that the file lacks is left out."""

    rows: list[int]
    columns: dict[str, list[Any]]


def read_table(
    path: FilePath, required: list[str], optional: list[str], aliases: dict[str, str], encoding: str | None = None
) -> Table:
    """Column names match in any case and spacing. Rows that are wholly empty are left out.

    `aliases` gives some names another one, which is looked for first.
    """
    names = [*required, *optional, *aliases.values()]
    match Path(path).suffix.lower():
        case ".json" | ".jsonl":
            header, rows = _json_rows(path, read_text(path, encoding), names)
        case ".parquet":
            header, rows = _parquet_rows(path)
        case ".xlsx":
            header, rows = _excel_rows(path, names)
        case _:
            header, rows = _delimited_rows(path, read_text(path, encoding), names)
    places = {name: place for name in names if (place := _place(path, header, name)) is not None}
    places |= {name: places[alias] for name, alias in aliases.items() if alias in places}
    if missing := [name for name in required if name not in places]:
        present = abridged([repr(str(cell).strip()) for cell in header if _key(cell)], 30)
        raise FileError(path, f"has no column {missing[0]!r}; its columns are: {present or 'none'}")
    numbered = list(rows)
    columns = {
        name: [row[place] if place < len(row) else None for _, row in numbered] for name, place in places.items()
    }
    return Table([number for number, _ in numbered], columns)


def _key(cell: Any) -> str:
    return "" if cell is None else " ".join(plain(str(cell)).casefold().split())


def _place(path: FilePath, header: Sequence[Any], name: str) -> int | None:
    alike = [place for place, cell in enumerate(header) if _key(cell) == _key(name)]
    found = [place for place in alike if header[place] == name] or alike
    if len(found) > 1:
        raise FileError(path, f"has {len(found)} columns named {name!r}; rename all but one")
    return found[0] if found else None


def _likeness(row: Sequence[Any], names: list[str]) -> tuple[int, int]:
    """How much a row looks like the header: by the wanted names in it, then by its short cells."""
    keys = list(map(_key, row))
    return sum(_key(name) in keys for name in names), min(sum(0 < len(key) < 40 for key in keys), 2)


def _filled(rows: Rows) -> Rows:
    return ((number, row) for number, row in rows if any(cell is not None and str(cell).strip() for cell in row))


def _delimited_rows(path: FilePath, text: str, names: list[str]) -> tuple[Sequence[Any], Rows]:
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="").readlines()
    candidates = []
    for start, delimiter in product(range(min(len(lines), _ROWS_ABOVE_HEADER)), _DELIMITERS):
        with suppress(csv.Error):
            candidates.append((*_record(lines[start : start + 20], 0, delimiter), start, delimiter))
    if not candidates:
        raise FileError(path, "has no header" if lines else "is empty")
    header, height, start, delimiter = max(candidates, key=lambda found: _likeness(found[0], names))
    if not _likeness(header, names)[0]:
        return header, []
    if len(header) == 1 and not any(mark in lines[start] for mark in _DELIMITERS):
        delimiter = "\x1f"  # With one column, commas need no quotes.
    return header, _split_rows(path, lines, start + height, start + 2, delimiter, len(header))


def _record(lines: list[str], start: int, delimiter: str) -> tuple[list[str], int]:
    """The cells of the row that starts on a line, and how many lines it takes."""
    rest = map(lines.__getitem__, range(start, len(lines)))
    reader = csv.reader(rest, delimiter=delimiter, skipinitialspace=True, strict=True)
    return next(reader), reader.line_num


def _split_rows(path: FilePath, lines: list[str], at: int, number: int, delimiter: str, width: int) -> Rows:
    # Tabs and single columns are often written with no quoting, so a quotation mark may be just text.
    may_be_bare = delimiter == "\t" or width == 1
    while at < len(lines):
        try:
            row, height = _record(lines, at, delimiter)
            is_bare = (
                may_be_bare
                and min(height, width) > 1
                and all(line.count("\t") == width - 1 for line in lines[at : at + height])
            )
        except csv.Error as error:
            if not (is_bare := may_be_bare):
                raise FileError(
                    path, f"a quotation mark is not closed, or not doubled inside its cell ({error})", at + 1
                ) from error
        if is_bare:
            row, height = list(map(_unquoted, lines[at].rstrip("\r\n").split(delimiter))), 1
        if any(map(str.strip, row[width:])):
            cause = f"has {len(row)} cells under a header of {width}; put quotes around a text that holds {delimiter!r}"
            raise FileError(path, cause, at + 1)
        # Alone on a line, "" is how an empty text is written.
        if any(map(str.strip, row)) or (width == 1 and lines[at].startswith('""')):
            yield number, row
        at, number = at + height, number + 1


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if cell[:1] == '"' and re.fullmatch(r'"(?:[^"]++|"")*+"', cell) else cell


def _json_values(path: FilePath, text: str) -> Iterator[Any]:
    """One value or, as in JSON Lines, several in a row."""
    decoder, visible, end = json.JSONDecoder(strict=False), re.compile(r"\S"), 0
    try:
        while start := visible.search(text, end):
            value, end = decoder.raw_decode(text, start.start())
            yield value
    except (ValueError, RecursionError) as error:
        raise FileError(path, f"is not valid JSON: {error}") from error


def _json_rows(path: FilePath, text: str, names: list[str]) -> tuple[Sequence[Any], Rows]:
    records = list(_json_values(path, text))
    if len(records) == 1 and isinstance(records[0], list):
        records = records[0]
    elif len(records) == 1 and isinstance(whole := records[0], dict):
        if all(isinstance(column, dict) for column in whole.values()):  # As pandas writes a table.
            index = dict.fromkeys(chain.from_iterable(whole.values()))
            records = [{name: column.get(row) for name, column in whole.items()} for row in index]
        elif len(whole) > 1 and all(isinstance(column, list) for column in whole.values()):
            if len({len(column) for column in whole.values()}) > 1:
                raise FileError(path, "has columns of different lengths")
            records = [dict(zip(whole, row, strict=True)) for row in zip(*whole.values(), strict=True)]
    records = [
        {_key(name): cell for name, cell in record.items()} if isinstance(record, dict) else {_key(names[0]): record}
        for record in records
    ]
    header = list(dict.fromkeys(chain.from_iterable(records)))
    wanted = [name for name in header if name in map(_key, names)]
    rows = ((number, [record.get(name) for name in wanted]) for number, record in enumerate(records, 1))
    return wanted + [name for name in header if name not in wanted], rows


def _excel_rows(path: FilePath, names: list[str]) -> tuple[Sequence[Any], Rows]:
    with open(path, "rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            check_zip(path, file)
            return _workbook_rows(path, file, names)
        except FileError:
            raise
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise FileError(path, f"is not a readable .xlsx workbook ({error})") from error


def _workbook_rows(path: FilePath, file: BinaryIO, names: list[str]) -> tuple[Sequence[Any], Rows]:
    """Read the one visible sheet that has the columns."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    def sheets(computed: bool) -> dict[str, Any]:
        every = openpyxl.load_workbook(file, read_only=True, data_only=computed).worksheets
        for sheet in every:
            sheet.reset_dimensions()  # Some programs record a wrong size.
        return {sheet.title: sheet for sheet in every if sheet.sheet_state == "visible"}

    visible = sheets(computed=True)
    candidates = [
        (row, number, title)
        for title, sheet in visible.items()
        for number, row in islice(_filled(enumerate(sheet.values, 1)), _ROWS_ABOVE_HEADER)
    ]
    if not candidates:
        raise FileError(path, "is empty")
    header, above, title = max(candidates, key=lambda found: _likeness(found[0], names))
    matched = _likeness(header, names)[0]
    alike = list(dict.fromkeys(own for row, _, own in candidates if _likeness(row, names)[0] == matched))
    if matched and len(alike) > 1:
        raise FileError(path, f"the sheets {abridged(alike)} all have the columns; hide or remove all but one")

    def body(sheet: Any) -> list[Sequence[Any]]:
        return list(sheet.iter_rows(above + 1, max_col=len(header), values_only=True))

    rows = body(visible[title])
    if any(None in row for row in rows):
        # pandas writes a text such as "=) great" as a formula, which then has no computed value.
        rows = [
            [typed if cell is None and _is_prose(typed) else cell for cell, typed in zip(*pair, strict=True)]
            for pair in zip(rows, body(sheets(computed=False)[title]), strict=True)
        ]
    rows = [[unescape(cell) if isinstance(cell, str) else cell for cell in row] for row in rows]
    return header, _filled(enumerate(rows, above + 1))


def _is_prose(cell: Any) -> bool:
    """A true formula, which starts with a function or a reference, can rightly compute to nothing."""
    return isinstance(cell, str) and not re.match(r"=[A-Z_$'][\w.$' ]*[(!]|=\$?[A-Z]+\$?\d", cell)


def _parquet_rows(path: FilePath) -> tuple[Sequence[Any], Rows]:
    try:
        import pyarrow.parquet
    except ImportError as error:
        raise FileError(path, "reading Parquet needs pyarrow: pip install pyarrow") from error
    with open(path, "rb") as file:
        try:
            source = pyarrow.parquet.ParquetFile(file)
            sizes = (source.metadata.row_group(group).total_byte_size for group in range(source.num_row_groups))
            check_expansion(path, Path(path).stat().st_size, sum(sizes) + 100 * source.metadata.num_rows)
            columns = source.read().to_pydict()
        except (pyarrow.ArrowException, OSError, UnicodeError) as error:
            raise FileError(path, f"is not a readable Parquet file ({error})") from error
    return list(columns), enumerate(zip(*columns.values(), strict=True), 1)
