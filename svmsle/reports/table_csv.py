"""Write CSV a column at a time. The csv module would look at each character twice."""

import codecs
from typing import Any

from svmsle.formats.formulas import without_formula
from svmsle.reports.safety import inert
from svmsle.reports.table_columns import Column, TableWriter, as_objects, as_text, number_cells, spelt
from svmsle.runtime.arrays import Vector


class CsvWriter(TableWriter):
    def _start(self) -> None:
        self.file.write(codecs.BOM_UTF8)  # Excel takes a file for UTF-8 only if it starts with this.
        self._add([[name] for name in self.names])

    def _add(self, columns: list[Column]) -> None:
        rows = zip(*(spelt(column, _cells) for column in columns), strict=True)
        # A row of one blank cell must not be an empty line, which readers skip.
        self.file.writelines((",".join(row) or '""').encode() + b"\r\n" for row in rows)


def _cells(column: list[Any] | Vector) -> list[str]:
    if not isinstance(column, list):
        return number_cells(column)
    cells = as_objects(column)
    if set(map(type, cells)) == {str}:
        spellings = {text: _cell(text) for text in set(cells)}
        return list(map(spellings.__getitem__, cells))
    return list(map(_cell, cells))


def _cell(cell: Any) -> str:
    if cell is None:
        return ""
    if not isinstance(cell, str):
        return str(cell) if isinstance(cell, int | float) else _cell(as_text(cell))
    text = without_formula(inert(cell))
    if '"' in text or "," in text or "\n" in text:
        return '"' + text.replace('"', '""') + '"'
    return text
