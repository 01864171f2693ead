"""Read CSV and TSV files, row by row."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, islice, product

from svmsle.errors import FileError
from svmsle.formats.input_file import InputFile
from svmsle.formats.kinds import suffix_of
from svmsle.formats.tables import headers
from svmsle.formats.tables.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, Header
from svmsle.formats.tables.table import Row, Table, Wanted

LONGEST_CELL = 64 << 20

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # With one column, commas need no quotes.
_HEADER_LINES = 20
_CODE_FENCES = ("```", "```\n", "```\r\n")  # The end of a table that was copied from Markdown.
_QUOTED = re.compile(r'"(?:[^"]++|"")*+"')
# In the middle of a cell, where a program that quotes would have doubled it.
_LONE_MARK = re.compile(r'"(?<=[^"\t]")(?<!\t ")[^"\t\r\n]')


def open_delimited(input_file: InputFile, wanted: Wanted) -> Table:
    lines = _first_lines(input_file)
    if not any(map(str.strip, lines)):
        raise FileError(input_file.path, "is empty")
    names, start, delimiter = _likeliest_header(lines, wanted)
    if headers.names_text(names, wanted):
        if len(names) == 1 and not any(mark in lines[start] for mark in _DELIMITERS):
            delimiter = _NO_DELIMITER
        above = sum(1 for _ in csv.reader(lines[:start], delimiter=delimiter))
        header = Header(names, above + 1)
        sample = _sample(lines[start:], delimiter, above + 1)
    else:
        delimiter = _steadiest_delimiter(input_file, lines)
        sample = _sample(lines, delimiter, 1)
        if not sample:
            raise FileError(input_file.path, "has no header")
        header = headers.header_without_text(input_file.path, sample, wanted)
        start = max(header.above - 1, 0)
    return headers.table_under(
        header, sample, lambda: _Reader(input_file, delimiter, header, start).rows(), input_file.progress
    )


def starts_like_table(input_file: InputFile, wanted: Wanted) -> bool:
    """Whether a file that could be one document has a header with a text column and others."""
    lines = _first_lines(input_file)
    names, start, delimiter = _likeliest_header(lines, wanted)
    if len(names) < 2 or not headers.names_text(names, wanted):
        return False
    widths = [len(cells) for _, cells in _sample(lines[start + 1 :], delimiter, 1)]
    is_steady = start == 0 and widths.count(len(names)) > 0.8 * len(widths)
    return is_steady or headers.likeness(names, wanted)[0] > 1


def _first_lines(input_file: InputFile) -> list[str]:
    csv.field_size_limit(LONGEST_CELL)
    with input_file.text(newline="") as text:
        return list(islice(text, SAMPLE_ROWS))


def _strict_reader(lines: Iterable[str], delimiter: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)


def _likeliest_header(lines: list[str], wanted: Wanted) -> tuple[list[str], int, str]:
    """Its cells, the line that it starts on, and its delimiter."""
    candidates = []
    for start, delimiter in product(range(min(len(lines), ROWS_ABOVE_HEADER)), _DELIMITERS):
        with suppress(csv.Error):
            cells = next(_strict_reader(lines[start : start + _HEADER_LINES], delimiter))
            candidates.append((cells, start, delimiter))
    return max(candidates, key=lambda found: headers.likeness(found[0], wanted), default=([], 0, ","))


def _sample(lines: list[str], delimiter: str, first_number: int) -> list[Row]:
    """The first rows, read leniently: they only guide choices."""
    rows: list[Row] = []
    with suppress(csv.Error):
        rows.extend(enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True), first_number))
    return [(number, cells) for number, cells in rows if any(map(str.strip, cells))]


def _steadiest_delimiter(input_file: InputFile, lines: list[str]) -> str:
    """The delimiter that gives the most rows one width. Prose has commas too, so most rows must agree."""

    def agreement(delimiter: str) -> float:
        widths = Counter(len(cells) for _, cells in _sample(lines, delimiter, 1))
        return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS if suffix_of(input_file.path) == ".csv" else "\t;|,", key=agreement)
    return best if agreement(best) >= 0.5 else _NO_DELIMITER


class _Reader:
    """Tabs and single columns are often written with no quoting, so there a quotation mark may be just text."""

    def __init__(self, input_file: InputFile, delimiter: str, header: Header, start: int) -> None:
        self.input_file = input_file
        self.delimiter = delimiter
        self.header = header
        self.start = start
        self.width = len(header.names)
        self.may_be_bare = delimiter == "\t" or self.width == 1
        self.taken: list[str] = []  # The lines of the current record.
        self.put_back: deque[str] = deque()

    def rows(self) -> Iterator[Row]:
        above = self.header.above
        for number, (line_number, line, cells) in enumerate(self._records(), max(above, 1)):
            if number <= above or line in _CODE_FENCES:
                continue
            if len(cells) > self.width and any(map(str.strip, cells[self.width :])):
                cause = f"has {len(cells)} cells where the table has {self.width} columns"
                advice = f"put quotes around a text that holds {self.delimiter!r}"
                raise FileError(self.input_file.path, f"{cause}; {advice}", line_number)
            # Alone on a line, "" is how an empty text is written.
            if any(map(str.strip, cells)) or (self.width == 1 and line.startswith('""')):
                yield number, cells

    def _records(self) -> Iterator[tuple[int, str, list[str]]]:
        """The number of each record's first line, that line, and the cells."""
        with self.input_file.text(newline="") as text:
            lines = islice(text, self.start, None)
            number = self.start + 1
            for line in self._taking(lines):
                if '"' in line:
                    cells = self._with_quotes(lines, number)
                else:
                    cells = [cell.lstrip(" ") for cell in self._bare_cells(line)]
                yield number, line, cells
                number += len(self.taken)
                self.taken.clear()

    def _taking(self, lines: Iterator[str]) -> Iterator[str]:
        while line := self.put_back.popleft() if self.put_back else next(lines, ""):
            self.taken.append(line)
            yield line

    def _with_quotes(self, lines: Iterator[str], number: int) -> list[str]:
        """The cells of the record whose first line is taken."""
        try:
            cells = next(_strict_reader(chain(self.taken[:1], self._taking(lines)), self.delimiter))
            if len(self.taken) == 1 or not self._are_bare_rows(self.taken, number):
                return cells
        except csv.Error as error:
            if not self.may_be_bare:
                cause = f"a quotation mark is not closed, or not doubled inside its cell ({error})"
                raise FileError(self.input_file.path, cause, number) from error
        while len(self.taken) > 1:
            self.put_back.appendleft(self.taken.pop())
        return list(map(_unquoted, self._bare_cells(self.taken[0])))

    def _bare_cells(self, line: str) -> list[str]:
        return line.rstrip("\r\n").split(self.delimiter)

    def _are_bare_rows(self, lines: list[str], number: int) -> bool:
        """Whether lines that quotation marks join are rows of their own."""
        if not self.may_be_bare or any(len(self._bare_cells(line)) != self.width for line in lines if line.strip()):
            return False
        if self.width > 1 and not self._has_lone_mark:
            cause = f"quotation marks join {len(lines)} lines that could each be a row"
            raise FileError(self.input_file.path, f"{cause}; remove the marks, or save the table as CSV", number)
        return self._has_lone_mark

    @cached_property
    def _has_lone_mark(self) -> bool:
        position = self.input_file.file.tell()  # The rows are being read meanwhile.
        with self.input_file.text() as text:
            found = any(map(_LONE_MARK.search, islice(text, self.start, None)))
        self.input_file.file.seek(position)
        return found


def _unquoted(cell: str) -> str:
    return cell[1:-1].replace('""', '"') if _QUOTED.fullmatch(cell) else cell
