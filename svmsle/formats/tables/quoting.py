"""Cut the lines of a delimited file into records, however their quotation marks are written."""

import csv
import re
from collections import deque
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice

from svmsle.errors import FileError
from svmsle.formats.input_file import InputFile

# Spark writes \" and \\ inside quoted cells. Before a separator or a second mark, \" could be ordinary quoting.
ESCAPED_MARK = re.compile(r'\\"[^",;|\t\r\n]')
_ESCAPE = re.compile(r'(\\["\\])|\\')
# In the middle of a cell, where a program that quotes would have doubled it.
_LONE_MARK = re.compile(r'"(?<=[^"\t\\]")(?<!\t ")[^"\t\r\n]')
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')


def csv_reader(lines: Iterable[str], delimiter: str, strict: bool, has_escapes: bool = False) -> Iterator[list[str]]:
    if has_escapes:  # A backslash that escapes nothing is text, which `csv` would drop.
        lines = map(partial(_ESCAPE.sub, lambda found: found[1] or "\\\\"), lines)
    escape = "\\" if has_escapes else None
    return csv.reader(lines, delimiter=delimiter, escapechar=escape, skipinitialspace=True, strict=strict)


def records(input_file: InputFile, delimiter: str, width: int, start: int) -> Iterator[tuple[int, str, list[str]]]:
    """From the line `start` on: the number of each record's first line, that line, and the cells."""
    with input_file.text(newline="") as text:
        lines = _Lines(islice(text, start, None))
        quoting = _Quoting(input_file, lines, delimiter, width, start)
        number = start + 1
        for line in lines:
            if '"' in line:
                cells = quoting.cells(number)
            else:
                cells = [cell.lstrip(" ") for cell in line.rstrip("\r\n").split(delimiter)]
            yield number, line, cells
            number += len(lines.taken)
            lines.taken.clear()


class _Lines:
    """Lines that can be read again. `taken` has those of the current record."""

    def __init__(self, lines: Iterator[str]) -> None:
        self.taken: list[str] = []
        self._lines = lines
        self._returned: deque[str] = deque()

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        line = self._returned.popleft() if self._returned else next(self._lines)
        self.taken.append(line)
        return line

    def put_back(self, kept: int) -> None:
        while len(self.taken) > kept:
            self._returned.appendleft(self.taken.pop())


class _Quoting:
    """Tabs and single columns are often written with no quoting, so there a quotation mark may be just text."""

    def __init__(self, input_file: InputFile, lines: _Lines, delimiter: str, width: int, start: int) -> None:
        self.input_file = input_file
        self.lines = lines
        self.delimiter = delimiter
        self.width = width
        self.start = start
        self.may_be_bare = delimiter == "\t" or width == 1
        self.doubled = csv_reader(lines, delimiter, strict=True)
        self.escaped = csv_reader(lines, delimiter, strict=True, has_escapes=True)
        self.found: dict[re.Pattern[str], bool] = {}

    def cells(self, number: int) -> list[str]:
        """Those of the record whose first line is taken."""
        taken = self.lines.taken
        cells = self._read(self.doubled)
        if "\\" in "".join(taken) and self._may_have_escapes(cells):
            escaped = self._read(self.escaped)
            cells = escaped if self._fits(escaped) else self._read(self.doubled)
        if isinstance(cells, csv.Error):
            if not self.may_be_bare:
                cause = f'a quotation mark is not closed, or is not written "" or \\" inside its cell ({cells})'
                raise FileError(self.input_file.path, cause, number)
        elif len(taken) == 1 or not self._are_bare_rows(taken, number):
            return cells
        self.lines.put_back(1)
        return list(map(_unquoted, self._bare_cells(taken[0])))

    def _read(self, reader: Iterator[list[str]]) -> list[str] | csv.Error:
        self.lines.put_back(0)
        try:
            return next(reader)
        except csv.Error as error:
            return error

    def _fits(self, cells: list[str] | csv.Error) -> bool:
        return isinstance(cells, list) and len(cells) == self.width

    def _bare_cells(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.delimiter)

    def _may_have_escapes(self, cells: list[str] | csv.Error) -> bool:
        has_quoted_cell = any(cell.lstrip(" ").startswith('"') for cell in self._bare_cells(self.lines.taken[0]))
        return has_quoted_cell and (not self._fits(cells) or self._occurs(ESCAPED_MARK))

    def _are_bare_rows(self, lines: list[str], number: int) -> bool:
        """Whether lines that quotation marks join are rows of their own."""
        if not self.may_be_bare or any(len(self._bare_cells(line)) != self.width for line in lines if line.strip()):
            return False
        if self.width > 1 and not self._occurs(_LONE_MARK):
            cause = f"quotation marks join {len(lines)} lines that could each be a row"
            raise FileError(self.input_file.path, f"{cause}; remove the marks, or save the table as CSV", number)
        return self._occurs(_LONE_MARK)

    def _occurs(self, pattern: re.Pattern[str]) -> bool:
        """Whether any line shows how the file was written. It is only asked when a record leaves a doubt."""
        if pattern not in self.found:
            position = self.input_file.file.tell()  # The rows are being read meanwhile.
            with self.input_file.text() as text:
                self.found[pattern] = any(map(pattern.search, islice(text, self.start, None)))
            self.input_file.file.seek(position)
        return self.found[pattern]


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
