"""Read the one visible sheet of a workbook that has the columns."""

import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import openpyxl
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

from svmsle.errors import FileError, abridged
from svmsle.formats.decoding import whole_characters
from svmsle.formats.files import check_zip, damage_in
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables import headers
from svmsle.formats.tables.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, Header
from svmsle.formats.tables.table import Row, Table, Wanted, is_blank

MOST_ROWS = 1 << 20

# A true formula, which starts with a function or a reference, can rightly compute to nothing.
_TRUE_FORMULA = re.compile(r"=[A-Z_$'][\w.$' ]*[(!]|=\$?[A-Z]+\$?\d")


def open_excel(input_file: InputFile, wanted: Wanted) -> Table:
    book = _Workbook(input_file)
    samples = {title: list(map(_unescaped, islice(book.rows(title), SAMPLE_ROWS))) for title in book.typed}
    candidates = [
        (cells, number, title) for title, rows in samples.items() for number, cells in rows[:ROWS_ABOVE_HEADER]
    ]
    if not candidates:
        raise FileError(input_file.path, "is empty")
    named = [found for found in candidates if headers.names_text(found[0], wanted)]
    if named:
        names, number, title = max(named, key=lambda found: headers.likeness(found[0], wanted))
        most = headers.likeness(names, wanted)[0]
        alike = list(dict.fromkeys(sheet for cells, _, sheet in named if headers.likeness(cells, wanted)[0] == most))
        if len(alike) > 1:
            raise FileError(
                input_file.path, f"the sheets {abridged(alike)} all have the columns; hide or remove all but one"
            )
        header = Header(headers.spelt(names), number)
    else:
        title = max(samples, key=lambda sheet: len(samples[sheet]))
        header = headers.header_without_text(input_file.path, samples[title], wanted)
        filled = [sheet for sheet, rows in samples.items() if rows]
        if header.is_numbered and len(filled) > 1:
            raise FileError(input_file.path, f"has the sheets {abridged(filled)}; to go by number, hide all but one")

    def rows() -> Iterator[Row]:
        return (row for row in book.rows(title) if row[0] > header.above)

    table = headers.table_under(header, samples[title], rows, lambda: book.progress(title))
    return replace(table, rows=lambda places: map(_unescaped, table.rows(places)))


class _Workbook:
    """Sheets are read as a stream, so a cell in a far corner costs nothing."""

    def __init__(self, input_file: InputFile) -> None:
        self.input_file = input_file
        self.heights: dict[str, int] = {}
        self.last_number = 0
        with self._blaming_the_file():
            check_zip(input_file.path, input_file.file)
            self.typed = self._visible_sheets(computed=False)

    @cached_property
    def computed(self) -> dict[str, Any]:
        return self._visible_sheets(computed=True)

    def progress(self, title: str) -> float:
        return self.last_number / max(self.heights[title], self.last_number, 1)

    def rows(self, title: str) -> Iterator[Row]:
        rows = self._rows(title)
        while True:
            # In portions, since the filter of warnings must not stay on while the caller works.
            with self._blaming_the_file():
                portion = list(islice(rows, SAMPLE_ROWS))
            if not portion:
                return
            self.last_number = portion[-1][0]
            yield from portion

    def _rows(self, title: str) -> Iterator[Row]:
        results: Iterator[Row] | None = None  # A second reading, for sheets that have formulas.
        for number, typed in enumerate(self.typed[title].values, 1):
            if number > MOST_ROWS:
                raise FileError(self.input_file.path, f"has more than {MOST_ROWS:,} rows in a sheet, Excel's limit")
            cells: Sequence[Any] = typed
            if any(map(_may_be_formula, filter(None, typed))):
                results = results or enumerate(self.computed[title].values, 1)
                computed = next(row for at, row in results if at == number)
                cells = list(map(_shown, typed, computed))
            if not all(map(is_blank, cells)):
                yield number, cells

    def _visible_sheets(self, computed: bool) -> dict[str, Any]:
        sheets = openpyxl.load_workbook(self.input_file.file, read_only=True, data_only=computed).worksheets
        for sheet in sheets:
            self.heights[sheet.title] = sheet.max_row or MOST_ROWS
            sheet.reset_dimensions()  # Some programs record a wrong size.
        return {sheet.title: sheet for sheet in sheets if sheet.sheet_state == "visible"}

    @contextmanager
    def _blaming_the_file(self) -> Iterator[None]:
        try:
            with warnings.catch_warnings(action="ignore"):
                yield
        except FileError:
            raise
        except Exception as error:  # openpyxl passes on whatever its parsers raise.
            raise FileError(self.input_file.path, f"is not a readable .xlsx workbook ({damage_in(error)})") from error


def _unescaped(row: Row) -> Row:
    """Excel writes some characters by their code, and an emoji as two halves: `_xD83D__xDE0D_`."""
    number, cells = row
    return number, [whole_characters(unescape(cell)) if isinstance(cell, str) else cell for cell in cells]


def _may_be_formula(cell: Any) -> bool:
    return cell.startswith("=") if isinstance(cell, str) else isinstance(cell, ArrayFormula | DataTableFormula)


def _shown(typed: Any, computed: Any) -> Any:
    """pandas writes a text such as "=) great" as a formula, which then has no computed value."""
    if computed is None and isinstance(typed, str) and not _TRUE_FORMULA.match(typed):
        return typed
    return computed
