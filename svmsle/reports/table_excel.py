"""Write Excel workbooks. openpyxl makes all but the rows, for which it would build two objects for each cell."""

import datetime
import math
import re
import tempfile
import warnings
from collections import Counter
from decimal import Decimal
from functools import partial
from io import BytesIO
from typing import IO, Any
from zipfile import ZIP_DEFLATED, ZipFile

from svmsle.errors import FileError, abridged
from svmsle.reports.safety import inert
from svmsle.reports.table_columns import Column, TableWriter, as_objects, as_text, number_cells, spelt
from svmsle.runtime.arrays import Vector

EXCEL_ROWS = 1 << 20
EXCEL_COLUMNS = 1 << 14
EXCEL_CELL = 32_767
_EXCEL_DIGITS = 15
# Excel reads `_x001B_` as the character with that code, unless its underscore is written that way too.
_EXCEL_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)")

# The header stays in view.
_SHEET_START = (
    b'<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><sheetViews>'
    b'<sheetView workbookViewId="0"><pane ySplit="1" topLeftCell="A2" activePane="bottomLeft" state="frozen"/>'
    b"</sheetView></sheetViews><sheetData>"
)
_SHEET_END = b"</sheetData></worksheet>"


class ExcelWriter(TableWriter):
    """Each sheet waits in a temporary file, since an archive must know whether a member will be large."""

    def _start(self) -> None:
        import openpyxl
        from openpyxl.utils import get_column_letter

        if len(self.names) > EXCEL_COLUMNS:
            cause = (
                f"would have {len(self.names):,} columns, and Excel's limit is {EXCEL_COLUMNS:,}; write CSV or Parquet"
            )
            raise FileError(self.path, cause)
        self.book = openpyxl.Workbook()
        self.book.remove(self.book.active)
        self.letters = list(map(get_column_letter, range(1, len(self.names) + 1)))
        self.sheets: list[IO[bytes]] = []
        self.cut: Counter[str] = Counter()
        self._add_sheet()

    def _add_sheet(self) -> None:
        self.book.create_sheet(f"Sheet{len(self.sheets) + 1}")
        self.sheets.append(self.cleanup.enter_context(tempfile.NamedTemporaryFile()))  # noqa: SIM115
        self.sheets[-1].write(_SHEET_START)
        self.height = 0
        self._add([[name] for name in self.names])

    def _add(self, columns: list[Column]) -> None:
        cells = [spelt(column, partial(self._cells, name)) for name, column in zip(self.names, columns, strict=True)]
        for row in zip(*cells, strict=True):
            if self.height == EXCEL_ROWS:
                self._add_sheet()
            self.height += 1
            number = str(self.height)
            placed = [f'<c r="{letter}{number}"{cell}' for letter, cell in zip(self.letters, row, strict=True) if cell]
            self.sheets[-1].write(f'<row r="{number}">{"".join(placed)}</row>'.encode())

    def _cells(self, name: str, column: list[Any] | Vector) -> list[str]:
        """The XML of each cell from after its place, or nothing for a blank."""
        if isinstance(column, list):
            return [self._cell(name, value) for value in as_objects(column)]
        return [number and f"><v>{number}</v></c>" for number in number_cells(column)]

    def _cell(self, name: str, value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, str) or not _fits_excel(value):
            return self._text_cell(name, value if isinstance(value, str) else as_text(value))
        if isinstance(value, bool):
            return f' t="b"><v>{value:d}</v></c>'
        if isinstance(value, datetime.date):
            from openpyxl.cell import Cell
            from openpyxl.utils.datetime import to_excel

            style = Cell(self.book.worksheets[0], value=value).style_id
            return f' s="{style}"><v>{to_excel(value)}</v></c>'
        return f"><v>{value}</v></c>"

    def _text_cell(self, name: str, text: str) -> str:
        """Such a cell is no formula, even if it starts with "="."""
        text = inert(text)
        if "_" in text:
            text = _EXCEL_ESCAPE.sub("_x005F_", text)
        # Excel counts in UTF-16, where an emoji is two characters.
        if 2 * len(text) > EXCEL_CELL and len(units := text.encode("utf-16-le")) > 2 * EXCEL_CELL:
            text = units[: 2 * (EXCEL_CELL - 1)].decode("utf-16-le", "ignore") + "…"
            self.cut[name] += 1
        text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        return text and f' t="inlineStr"><is><t xml:space="preserve">{text}</t></is></c>'

    def finish(self) -> None:
        if not self.names:
            self._start()
        self._pack()
        if self.cut:
            warnings.warn(
                f"{self.path}: cut {self.cut.total():,} of the cells in {abridged(list(self.cut))} to Excel's limit "
                f"of {EXCEL_CELL:,} characters; CSV, JSONL and Parquet keep them whole",
                stacklevel=2,
            )
        if len(self.sheets) > 1:
            warnings.warn(
                f"{self.path}: the rows take {len(self.sheets)} sheets, since Excel's limit for one is {EXCEL_ROWS:,}",
                stacklevel=2,
            )

    def _pack(self) -> None:
        """Copy the workbook of empty sheets, with ours in their places."""
        self.book.save(empty := BytesIO())
        paths = (sheet.path.removeprefix("/") for sheet in self.book.worksheets)
        sheets = dict(zip(paths, self.sheets, strict=True))
        with ZipFile(empty) as parts, ZipFile(self.file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name in parts.namelist():
                if sheet := sheets.get(name):
                    sheet.write(_SHEET_END)
                    sheet.flush()
                    archive.write(sheet.name, name)
                else:
                    archive.writestr(name, parts.read(name))


def _fits_excel(value: Any) -> bool:
    """Whether Excel holds a value as it is. It rounds long integers, and knows no infinity or time zone."""
    if isinstance(value, int):
        return abs(value) < 10**_EXCEL_DIGITS
    if isinstance(value, float):
        return math.isfinite(value)
    if isinstance(value, Decimal):
        return value.is_finite() and len(value.as_tuple().digits) <= _EXCEL_DIGITS
    return isinstance(value, datetime.date) and value.year >= 1900 and getattr(value, "tzinfo", None) is None
