"""Read the one visible sheet of a workbook that has the columns."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any
from zipfile import ZipFile

import openpyxl
from openpyxl.utils.cell import range_boundaries
from openpyxl.utils.escape import unescape
from openpyxl.worksheet.formula import ArrayFormula, DataTableFormula

from svmsle.errors import FileError, abridged
from svmsle.formats.blanks import is_blank
from svmsle.formats.decoding import whole_characters
from svmsle.formats.files import CHUNK, check_zip, damage_in
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables import headers
from svmsle.formats.tables.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, Header
from svmsle.formats.tables.table import Row, Table, Wanted, name_key

MOST_ROWS = 1 << 20

# A true formula starts with a function, a reference or a value. Programs write "=) great" as a formula too.
_TRUE_FORMULA = re.compile(
    r"""=[-+(\ ]*+(?:
        [\w.]++[(\[] | \[ | \$?[A-Z]{1,3}\$?\d | (?:'[^']++'|[\w.]++)!\$?[A-Z]{1,3}\$?\d
        | "[^"]*+"\ *+(?:&|$) | \d[\d.]*+\ *+(?:[-+*/^&]|$) | (?:TRUE|FALSE)$
    )""",
    re.VERBOSE,
)
_ERROR = re.compile(r"#N/A|#[A-Z0/]+[!?]")
_MERGED = re.compile(rb"""<(?:\w+:)?mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)["']""")
_TO_BE_CALCULATED = re.compile(rb"""fullCalcOnLoad=["'](?:1|true)""")


class _Uncalculated(str):
    """A formula whose result is not in the file."""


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
        body = (row for row in book.rows(title) if row[0] > header.above)
        return _filled_down(body, book.merged_ranges(title))

    table = headers.table_under(header, samples[title], rows, lambda: book.progress(title))
    sought = set(map(name_key, wanted.names))
    in_use = {place for place, name in enumerate(table.header) if sought & {name_key(name), str(place + 1)}}

    def calculated_rows(places: list[int]) -> Iterator[Row]:
        for number, cells in table.rows(places):
            for place, cell in zip(places, cells, strict=True):
                if isinstance(cell, _Uncalculated) and place in in_use:
                    cause = f"the formula {cell[:60]!r} in row {number} was never calculated"
                    raise FileError(input_file.path, f"{cause}; open the workbook in a spreadsheet and save it")
            yield _unescaped((number, [None if isinstance(cell, _Uncalculated) else cell for cell in cells]))

    return replace(table, rows=calculated_rows)


def _filled_down(rows: Iterable[Row], merged: dict[int, dict[int, int]]) -> Iterator[Row]:
    """A merged cell keeps its value in its first row, and stands for all of them."""
    running: dict[int, tuple[Any, int]] = {}
    for number, stored in rows:
        running = {place: (value, last) for place, (value, last) in running.items() if last >= number}
        cells = [*stored, *[None] * (max(running, default=0) + 1 - len(stored))]
        for place, (value, _) in running.items():
            cells[place] = value
        running |= {place: (cells[place], last) for place, last in merged.get(number, {}).items() if place < len(cells)}
        yield number, cells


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

    @cached_property
    def is_to_be_calculated(self) -> bool:
        """A program that calculates nothing says so, and may give every formula the result 0."""
        archive = ZipFile(self.input_file.file)
        parts = [name for name in archive.namelist() if name.endswith("workbook.xml")]
        return any(_TO_BE_CALCULATED.search(archive.read(name)) for name in parts)

    def merged_ranges(self, title: str) -> dict[int, dict[int, int]]:
        """The last row of each, by its first row and column. openpyxl lists them only for a sheet held in memory."""
        ranges: dict[int, dict[int, int]] = {}
        with self._blaming_the_file(), self.typed[title]._get_source() as sheet:
            chunk = b""
            while more := sheet.read(CHUNK):
                chunk = chunk[-100:] + more
                for reference in _MERGED.findall(chunk) if b"mergeCell" in chunk else ():
                    column, first, _, last = range_boundaries(reference.decode())
                    ranges.setdefault(first, {})[column - 1] = last
        return ranges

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
        results: Iterator[Row] | None = None  # A second reading, for sheets that have formulas or errors.
        for number, typed in enumerate(self.typed[title].values, 1):
            if number > MOST_ROWS:
                raise FileError(self.input_file.path, f"has more than {MOST_ROWS:,} rows in a sheet, Excel's limit")
            cells: Sequence[Any] = typed
            if any(map(_may_be_formula_or_error, filter(None, typed))):
                results = results or enumerate(self.computed[title].rows, 1)
                computed = next(row for at, row in results if at == number)
                cells = list(map(self._shown, typed, computed))
            if not all(map(is_blank, cells)):
                yield number, cells

    def _shown(self, typed: Any, computed: Any) -> Any:
        if not _may_be_formula_or_error(typed) or (computed.data_type == "s" and computed.value == typed):
            return typed
        # An empty result has the type of a string, and a missing one that of a number.
        is_missing = (
            computed.data_type == "n" and not computed.value and (computed.value is None or self.is_to_be_calculated)
        )
        is_text = isinstance(typed, str) and typed.startswith("=") and not _TRUE_FORMULA.match(typed)
        if is_text and (is_missing or computed.value == "#NAME?"):
            return typed
        if is_missing:
            return _Uncalculated(getattr(typed, "text", typed))
        return None if computed.data_type == "e" else computed.value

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


def _may_be_formula_or_error(cell: Any) -> bool:
    if isinstance(cell, str):
        return cell.startswith("=") or _ERROR.fullmatch(cell) is not None
    return isinstance(cell, ArrayFormula | DataTableFormula)
