"""The columns that the writers of tables take, and what those writers share."""

import math
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from types import NoneType
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import orjson

from svmsle.formats.files import FilePath
from svmsle.formats.tables.table import value_of
from svmsle.reports.safety import json_line
from svmsle.runtime.arrays import Ids, Vector


@dataclass(frozen=True)
class Repeated:
    """A column whose row i is cells[rows[i]], so that a cell is spelt once however many rows have it."""

    cells: list[Any] | Vector
    rows: Ids

    def __len__(self) -> int:
        return len(self.rows)


# In an array, NaN is a blank.
Column = list[Any] | Vector | Repeated
Columns = dict[str, list[Any]]

_PLAIN_TYPES = {str, int, bool, NoneType}


class Cells(NamedTuple):
    """Row i of the columns tells of the document `owners[i]` of its batch or, with no owners, of document i."""

    columns: Mapping[str, Column]
    owners: Ids | None = None


class TableWriter:
    def __init__(self, path: FilePath, file: BinaryIO, types: Mapping[str, type], cleanup: ExitStack) -> None:
        self.path = path
        self.file = file
        self.types = types
        self.cleanup = cleanup
        self.names: list[str] = []

    def write(self, columns: Mapping[str, Column]) -> None:
        """Add rows. Every batch has the same keys, and its columns have one length."""
        if not self.names:
            self.names = list(columns)
            self._start()
        if columns.keys() != set(self.names) or len(set(map(len, columns.values()))) > 1:
            raise ValueError(f"a batch must have the columns {self.names}, all of one length")
        self._add([columns[name] for name in self.names])

    def _start(self) -> None:
        raise NotImplementedError

    def _add(self, columns: list[Column]) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        """Write what has been held back."""


def spelt(column: Column, spell: Callable[[Any], list[str]]) -> list[str]:
    """What `spell` makes of a list or an array, for each row."""
    if isinstance(column, Repeated):
        return list(map(spell(column.cells).__getitem__, column.rows.tolist()))
    return spell(column)


def as_objects(column: list[Any] | Vector) -> list[Any]:
    """Python's own objects, with None for NaN."""
    if isinstance(column, list) and set(map(type, column)) <= _PLAIN_TYPES:
        return column
    cells = (cell.item() if isinstance(cell, np.generic) else cell for cell in map(value_of, column))
    return [None if isinstance(cell, float) and math.isnan(cell) else cell for cell in cells]


def as_text(cell: Any) -> str:
    if isinstance(cell, list | tuple | dict):
        return json_line(cell).decode().rstrip("\n")
    return cell.hex() if isinstance(cell, bytes) else str(cell)


def label_cell(label: Any) -> Any:
    """Several labels share a cell as `train --multi-label` reads them."""
    if not isinstance(label, list):
        return label
    names = list(map(str, label))
    return as_text(names) if ";" in "".join(names) else "; ".join(names)


def label_cells(labels: list[Any]) -> list[Any]:
    return list(map(label_cell, labels))


def text_cells(column: list[Any]) -> list[str]:
    """A column as a CSV file spells it."""
    return [cell if type(cell) is str else "" if cell is None else as_text(cell) for cell in as_objects(column)]


def number_cells(numbers: Vector) -> list[str]:
    """The shortest exact spelling of each, or a blank. orjson finds them ten times as fast as `repr`."""
    listed = orjson.dumps(np.ascontiguousarray(numbers), option=orjson.OPT_SERIALIZE_NUMPY)
    return listed[1:-1].decode().replace("null", "").split(",") if len(numbers) else []
