"""Write Parquet, with a type for each column that loses nothing."""

import datetime
import pickle
import tempfile
from collections.abc import Iterator
from itertools import groupby
from types import NoneType
from typing import Any, NamedTuple

import numpy as np

from svmsle.formats.tables.table import StoredCell
from svmsle.reports.table_columns import Column, Repeated, TableWriter, as_objects, as_text
from svmsle.runtime.arrays import Ids, Vector

# Each group of rows keeps a record of each column in memory, so many small groups would add up.
_GROUP_BYTES = 16 << 20


class _Waiting(NamedTuple):
    """A column of one batch. `runs` are what `_stored_runs` gives, and `rows` those of a `Repeated`."""

    cells: list[Any] | Vector
    runs: list[Any]
    rows: Ids | None


class ParquetWriter(TableWriter):
    """A column has one type, which only the last batch settles. Until then, batches wait in a temporary file.

    A column that came from Parquet is copied as it was stored, unless parts of a folder differ in its type.
    """

    def _start(self) -> None:
        self.waiting = self.cleanup.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        self.batches = 0
        self.kinds: dict[str, set[str]] = {name: set() for name in self.names}
        self.stored_types: dict[str, set[Any]] = {name: set() for name in self.names}

    def _add(self, columns: list[Column]) -> None:
        pickle.dump(list(map(self._noted, self.names, columns)), self.waiting)
        self.batches += 1

    def _noted(self, name: str, column: Column) -> _Waiting:
        cells, rows = (column.cells, column.rows) if isinstance(column, Repeated) else (column, None)
        if not isinstance(cells, list):
            self.kinds[name].add("double")
            return _Waiting(cells, [], rows)
        types = set(map(type, cells))
        if StoredCell in types and rows is not None:
            return self._noted(name, [cells[row] for row in rows.tolist()])
        runs = list(_stored_runs(cells)) if StoredCell in types else [len(column) if types <= {NoneType} else None]
        cells = as_objects(cells)
        self.kinds[name].update(["string"] if types == {str} else (_kind(cell) for cell in cells if cell is not None))
        self.stored_types[name].update(getattr(run, "type", None) for run in runs if not isinstance(run, int))
        return _Waiting(cells, runs, rows)

    def finish(self) -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        if not self.names:
            self._start()
        schema = pa.schema((name, self._stored_type(name) or self._common_type(name)) for name in self.names)
        self.waiting.seek(0)
        with pq.ParquetWriter(self.file, schema, write_page_checksum=True) as writer:
            group = []
            size = 0
            for number in range(1, self.batches + 1):
                group.append(pa.table(list(map(self._array, schema, pickle.load(self.waiting))), schema=schema))
                size += group[-1].get_total_buffer_size()
                if size >= _GROUP_BYTES or number == self.batches:
                    writer.write_table(pa.concat_tables(group))
                    group = []
                    size = 0

    def _stored_type(self, name: str) -> Any:
        types = self.stored_types[name]
        return next(iter(types)) if len(types) == 1 else None

    def _common_type(self, name: str) -> Any:
        import pyarrow as pa

        kind = _common_kind(self.kinds[name], self.types.get(name))
        return pa.timestamp("us", "UTC") if kind == "instant" else pa.type_for_alias(kind)

    def _array(self, field: Any, column: _Waiting) -> Any:
        import pyarrow as pa

        cells, runs, rows = column
        if self._stored_type(field.name):
            chunks = [pa.nulls(run, field.type) if isinstance(run, int) else run for run in runs]
            return pa.chunked_array(chunks, field.type)
        if field.type == pa.string():
            cells = [cell if cell is None or type(cell) is str else as_text(cell) for cell in cells]
        array = pa.array(cells, field.type, mask=None if isinstance(cells, list) else np.isnan(cells))
        return array if rows is None else array.take(rows)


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


def _kind(cell: Any) -> str:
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
