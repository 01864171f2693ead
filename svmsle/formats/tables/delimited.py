"""Find the separator and the header of a CSV or TSV file, and read the rows under it."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice, product
from statistics import mode

from svmsle.errors import FileError
from svmsle.formats.detection import suffix_of
from svmsle.formats.input_file import InputFile
from svmsle.formats.tables import headers
from svmsle.formats.tables.headers import ROWS_ABOVE_HEADER, SAMPLE_ROWS, Header
from svmsle.formats.tables.quoting import ESCAPED_MARK, csv_reader, records
from svmsle.formats.tables.table import Row, Table, Wanted

LONGEST_CELL = 64 << 20

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # With one column, commas need no quotes.
_HEADER_LINES = 20
_CODE_FENCES = ("```", "```\n", "```\r\n")  # The end of a table that was copied from Markdown.
_NO_SEPARATOR = "no separator was found, of those that are read: comma, semicolon, tab and bar"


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
        width = mode(len(cells) for _, cells in sample)
        sample = [(number, cells[:width]) for number, cells in sample]
        header = headers.header_without_text(input_file.path, sample, wanted)
        start = max(header.above - 1, 0)
    if delimiter == _NO_DELIMITER:
        header = header._replace(hint=_NO_SEPARATOR)
    return headers.table_under(header, sample, lambda: _rows(input_file, delimiter, header, start), input_file.progress)


def starts_like_table(input_file: InputFile, wanted: Wanted) -> bool:
    """Whether a file that could be one document has a header with a text column and others, or numbered columns."""
    lines = _first_lines(input_file)
    names, start, delimiter = _likeliest_header(lines, wanted)
    if len(names) < 2 or not headers.names_text(names, wanted):
        return any(map(str.isdecimal, wanted.text_names)) and _has_columns(input_file, lines)
    widths = [len(cells) for _, cells in _sample(lines[start + 1 :], delimiter, 1)]
    is_steady = start == 0 and widths.count(len(names)) > 0.8 * len(widths)
    return is_steady or headers.likeness(names, wanted)[0] > 1


def _has_columns(input_file: InputFile, lines: list[str]) -> bool:
    """Prose has tabs only as indents, and commas before a space or inside a number."""
    delimiter = _steadiest_delimiter(input_file, lines)
    between_cells = re.compile(r"\S *\t" if delimiter == "\t" else rf"[{delimiter}](?!\s|\d{{3}}\b)")
    parted = sum(bool(between_cells.search(line)) for line in lines)
    return 2 * parted > len(_sample(lines, delimiter, 1)) and (parted > 1 or delimiter == "\t")


def _first_lines(input_file: InputFile) -> list[str]:
    csv.field_size_limit(LONGEST_CELL)
    with input_file.text(newline="") as text:
        return list(islice(text, SAMPLE_ROWS))


def _likeliest_header(lines: list[str], wanted: Wanted) -> tuple[list[str], int, str]:
    """Its cells, the line that it starts on, and its delimiter."""
    candidates = []
    for start, delimiter in product(range(min(len(lines), ROWS_ABOVE_HEADER)), _DELIMITERS):
        with suppress(csv.Error):
            cells = next(csv_reader(lines[start : start + _HEADER_LINES], delimiter, strict=True))
            candidates.append((cells, start, delimiter))
    return max(candidates, key=lambda found: headers.likeness(found[0], wanted), default=([], 0, ","))


def _sample(lines: list[str], delimiter: str, first_number: int) -> list[Row]:
    """The first rows, read leniently: they only guide choices."""
    rows: list[Row] = []
    has_escapes = any(map(ESCAPED_MARK.search, lines))
    with suppress(csv.Error):
        rows.extend(enumerate(csv_reader(lines, delimiter, strict=False, has_escapes=has_escapes), first_number))
    return [(number, cells) for number, cells in rows if any(map(str.strip, cells))]


def _steadiest_delimiter(input_file: InputFile, lines: list[str]) -> str:
    """The delimiter that gives the most rows one width. Prose has commas too, so most rows must agree."""

    def agreement(delimiter: str) -> float:
        widths = Counter(len(cells) for _, cells in _sample(lines, delimiter, 1))
        return max((count / widths.total() for width, count in widths.items() if width > 1), default=0)

    best = max(_DELIMITERS if suffix_of(input_file.path) == ".csv" else "\t;|,", key=agreement)
    return best if agreement(best) >= 0.5 else _NO_DELIMITER


def _rows(input_file: InputFile, delimiter: str, header: Header, start: int) -> Iterator[Row]:
    width = len(header.names)
    named_width = max((place + 1 for place, name in enumerate(header.names) if name.strip()), default=0)

    def misfit(cells: list[str], line_number: int, advice: str) -> FileError:
        cause = f"has {len(cells)} cell{'s' * (len(cells) > 1)} where the table has {width} columns"
        return FileError(input_file.path, f"{cause}; put quotes around a text that {advice}", line_number)

    numbered = enumerate(records(input_file, delimiter, width, start), max(header.above, 1))
    for number, (line_number, line, cells) in numbered:
        # Alone on a line, "" is how an empty text is written.
        is_filled = any(map(str.strip, cells)) or (width == 1 and line.startswith('""'))
        if number <= header.above or line in _CODE_FENCES or not is_filled:
            continue
        if len(cells) < named_width:
            raise misfit(cells, line_number, f"has a line break, or add {delimiter!r} for each blank cell")
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise misfit(cells, line_number, f"holds {delimiter!r}")
        yield number, cells
