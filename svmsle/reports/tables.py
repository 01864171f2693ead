"""Write tables in batches, whole or not at all, with users' text inert."""

import codecs
import datetime
import math
import pickle
import re
import tempfile
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from decimal import Decimal
from itertools import groupby
from typing import Any, BinaryIO

import numpy as np

from svmsle.errors import FileError, abridged
from svmsle.formats.files import FilePath, whole_file
from svmsle.formats.tables.table import StoredCell, value_of
from svmsle.reports.safety import csv_text, inert, json_line
from svmsle.runtime.arrays import Ids

Columns = dict[str, list[Any]]

EXCEL_ROWS = 1 << 20
EXCEL_COLUMNS = 1 << 14
EXCEL_CELL = 32_767
_EXCEL_DIGITS = 15
# Excel reads `_x001B_` as the character with that code, unless its underscore is written that way too.
_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")


@contextmanager
def table_writer(path: FilePath, kind: str, types: Mapping[str, type] | None = None) -> Iterator["TableWriter"]:
    """Open a `csv`, `xlsx` or `parquet` table. `types` has float, int or str for Parquet columns that may be blank."""
    with whole_file(path) as file, ExitStack() as cleanup:
        writer = _WRITERS[kind](path, file, types or {}, cleanup)
        yield writer
        writer.finish()


class TableWriter:
    def __init__(self, path: FilePath, file: BinaryIO, types: Mapping[str, type], cleanup: ExitStack) -> None:
        self.path = path
        self.file = file
        self.types = types
        self.cleanup = cleanup
        self.names: list[str] = []

    def write(self, columns: Columns) -> None:
        """Add rows. Every batch has the same keys, and its columns have one length."""
        if not self.names:
            self.names = list(columns)
            self._start()
        if columns.keys() != set(self.names) or len(set(map(len, columns.values()))) > 1:
            raise ValueError(f"a batch must have the columns {self.names}, all of one length")
        self._add([columns[name] for name in self.names])

    def _start(self) -> None:
        raise NotImplementedError

    def _add(self, columns: list[list[Any]]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Write what has been held back."""


def _as_objects(column: Any) -> list[Any]:
    """Python's own objects, with None for NaN."""
    cells = (cell.item() if isinstance(cell, np.generic) else cell for cell in map(value_of, column))
    return [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]


def _as_text(cell: Any) -> str:
    if isinstance(cell, list | tuple | dict):
        return json_line(cell).decode().rstrip("\n")
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def text_cells(column: list[Any]) -> list[str]:
    """A column as a CSV file spells it."""
    if all(type(cell) is str for cell in column):
        return column
    return ["" if cell is None else _as_text(cell) for cell in _as_objects(column)]


class _Csv(TableWriter):
    def _start(self) -> None:
        self.file.write(codecs.BOM_UTF8)  # Excel takes a file for UTF-8 only if it starts with this.
        self._add([[name] for name in self.names])

    def _add(self, columns: list[list[Any]]) -> None:
        self.file.write(
            csv_text(zip(*(map(self._cell, _as_objects(column)) for column in columns), strict=True)).encode()
        )

    @staticmethod
    def _cell(cell: Any) -> Any:
        return cell if cell is None or isinstance(cell, str | int | float) else _as_text(cell)


class _Excel(TableWriter):
    def _start(self) -> None:
        import openpyxl

        if len(self.names) > EXCEL_COLUMNS:
            cause = (
                f"would have {len(self.names):,} columns, and Excel's limit is {EXCEL_COLUMNS:,}; write CSV or Parquet"
            )
            raise FileError(self.path, cause)
        self.book = openpyxl.Workbook(write_only=True)
        self.cut: Counter[str] = Counter()
        self.cleanup.callback(self._close_sheets)
        self._add_sheet()

    def _add_sheet(self) -> None:
        self.sheet = self.book.create_sheet(f"Sheet{len(self.book.worksheets) + 1}")
        self.sheet.freeze_panes = "A2"
        self.sheet.append([self._cell(name, name) for name in self.names])
        self.height = 1

    def _add(self, columns: list[list[Any]]) -> None:
        for row in zip(*map(_as_objects, columns), strict=True):
            if self.height == EXCEL_ROWS:
                self._add_sheet()
            self.sheet.append(list(map(self._cell, self.names, row)))
            self.height += 1

    def _cell(self, name: str, value: Any) -> Any:
        if _fits_excel(value):
            return value
        from openpyxl.cell import WriteOnlyCell

        text = _EXCEL_ESCAPE.sub("_x005F_", inert(_as_text(value)))
        # Excel counts in UTF-16, where an emoji is two characters.
        if 2 * len(text) > EXCEL_CELL and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL:
            text = units[: 2 * (EXCEL_CELL - 1)].decode("utf-16-le", "ignore") + "…"
            self.cut[name] += 1
        cell = WriteOnlyCell(self.sheet, text)
        cell.data_type = "s"  # Even if it starts with "=".
        return cell

    def finish(self) -> None:
        if not self.names:
            self._start()
        self.book.save(self.file)
        if self.cut:
            warnings.warn(
                f"{self.path}: cut {self.cut.total():,} of the cells in {abridged(list(self.cut))} to Excel's limit "
                f"of {EXCEL_CELL:,} characters; CSV, JSONL and Parquet keep them whole",
                stacklevel=2,
            )
        if len(self.book.worksheets) > 1:
            warnings.warn(
                f"{self.path}: the rows take {len(self.book.worksheets)} sheets, "
                f"since Excel's limit for one is {EXCEL_ROWS:,}",
                stacklevel=2,
            )

    def _close_sheets(self) -> None:
        """An abandoned sheet would complain when it is collected."""
        for sheet in self.book.worksheets:
            if not sheet.closed:
                sheet.close()


def _fits_excel(value: Any) -> bool:
    """Whether Excel holds a value as it is. It rounds long integers, and knows no infinity or time zone."""
    if isinstance(value, int):
        return abs(value) < 10**_EXCEL_DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.as_tuple().digits) <= _EXCEL_DIGITS
    if isinstance(value, datetime.date):
        return value.year >= 1900 and getattr(value, "tzinfo", None) is None
    return value is None


class _Parquet(TableWriter):
    """A column has one type, which only the last batch settles. Until then, batches wait in a temporary file.

    A column that came from Parquet is copied as it was stored, unless parts of a folder differ in its type.
    """

    def _start(self) -> None:
        self.waiting = self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.batches = 0
        self.kinds: dict[str, set[str]] = {name: set() for name in self.names}
        self.stored_types: dict[str, set[Any]] = {name: set() for name in self.names}

    def _add(self, columns: list[list[Any]]) -> None:
        batch = []
        for name, column in zip(self.names, columns, strict=True):
            cells = _as_objects(column)
            runs = list(_stored_runs(column))
            self.kinds[name].update(_arrow_kind(cell) for cell in cells if cell is not None)
            self.stored_types[name].update(getattr(run, "type", None) for run in runs if not isinstance(run, int))
            batch.append((cells, runs))
        pickle.dump(batch, self.waiting)
        self.batches += 1

    def finish(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        if not self.names:
            self._start()
        schema = pa.schema((name, self._stored_type(name) or self._common_type(name)) for name in self.names)
        self.waiting.seek(0)
        with pq.ParquetWriter(self.file, schema, write_page_checksum=True) as writer:
            for _ in range(self.batches):
                batch = zip(schema, pickle.load(self.waiting), strict=True)
                writer.write_table(pa.table([self._array(field, *column) for field, column in batch], schema=schema))

    def _stored_type(self, name: str) -> Any:
        types = self.stored_types[name]
        return next(iter(types)) if len(types) == 1 else None

    def _common_type(self, name: str) -> Any:
        import pyarrow as pa

        kind = _common_kind(self.kinds[name], self.types.get(name))
        return pa.timestamp("us", "UTC") if kind == "instant" else pa.type_for_alias(kind)

    def _array(self, field: Any, cells: list[Any], runs: list[Any]) -> Any:
        import pyarrow as pa

        if self._stored_type(field.name):
            chunks = [pa.nulls(run, field.type) if isinstance(run, int) else run for run in runs]
            return pa.chunked_array(chunks, field.type)
        if field.type == pa.string():
            cells = [None if cell is None else _as_text(cell) for cell in cells]
        return pa.array(cells, field.type)


def _stored_runs(column: list[Any]) -> Iterator[Any]:
    """An Arrow array for each run of stored cells, a count for each run of blanks, and None for any other run."""
    for source, run in groupby(column, lambda cell: id(cell.array) if isinstance(cell, StoredCell) else cell is None):
        cells = list(run)
        if isinstance(source, bool):
            yield len(cells) if source else None
        else:
            yield _rows_of(cells[0].array, np.array([cell.place for cell in cells]))


def _rows_of(array: Any, places: Ids) -> Any:
    """By slices, since Arrow's `take` lacks some types."""
    import pyarrow as pa

    starts = np.flatnonzero(np.diff(places, prepend=-2) != 1)
    lengths = np.diff(starts, append=len(places))
    return pa.concat_arrays(list(map(array.slice, places[starts].tolist(), lengths.tolist())))


_ARROW_KINDS = {
    bool: "bool",
    int: "int64",
    float: "double",
    bytes: "binary",
    datetime.datetime: "timestamp[us]",
    datetime.date: "date32",
    datetime.timedelta: "duration[us]",
}


def _arrow_kind(cell: Any) -> str:
    if type(cell) is int and abs(cell) > 2**53:
        return "long" if abs(cell) < 2**63 else "string"  # A long integer would be rounded beside floats.
    if isinstance(cell, datetime.datetime) and cell.tzinfo:
        return "instant"
    return _ARROW_KINDS.get(type(cell), "string")


def _common_kind(seen: set[str], declared: type | None) -> str:
    """The type that holds all of a column's cells without loss. Strings hold anything."""
    if declared:
        seen = seen | {_ARROW_KINDS.get(declared, "string")}
    if seen and seen <= {"int64", "long"}:
        return "int64"
    if seen == {"int64", "double"}:
        return "double"
    return next(iter(seen)) if len(seen) == 1 else "string"


_WRITERS: dict[str, type[TableWriter]] = {"csv": _Csv, "xlsx": _Excel, "parquet": _Parquet}
