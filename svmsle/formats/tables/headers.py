"""Find the header among the first rows of a spreadsheet or delimited file, or find that there is none."""

import re
import warnings
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from svmsle.formats.blanks import is_blank
from svmsle.formats.files import FilePath
from svmsle.formats.tables.table import Row, Table, Wanted, name_key

ROWS_ABOVE_HEADER = 50
SAMPLE_ROWS = 200

_LONGEST_NAME = 200
_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")
_BY_NUMBER = "if it has no header, name columns by number, as in --text-column 1"


class Header(NamedTuple):
    """`above` counts the rows before the first document."""

    names: list[str]
    above: int
    is_numbered: bool = False
    hint: str = ""


def spelt(row: Sequence[Any]) -> list[str]:
    return ["" if cell is None else str(cell) for cell in row]


def likeness(row: Sequence[Any], wanted: Wanted) -> tuple[int, int]:
    """How much a row looks like the header: by the wanted names in it, then by its short cells."""
    names = {name_key(name) for name in wanted.names if not name.isdecimal()}
    longest = max([_LONGEST_NAME, *(2 * len(name) for name in names)])
    keys = {name_key(cell) for cell in spelt(row) if 0 < len(cell) <= longest} - {""}
    return len(names & keys), min(sum(len(key) < 40 for key in keys), 2)


def names_text(row: Sequence[Any], wanted: Wanted) -> bool:
    """Whether a row has the name of a text column."""
    return likeness(row, wanted._replace(others=[]))[0] > 0


def header_without_text(path: FilePath, sample: list[Row], wanted: Wanted) -> Header:
    """When no row names a text column, columns go by number, or the header is only needed for a message."""
    rows = [spelt(cells) for _, cells in sample]
    start = next((at for at, row in enumerate(rows) if sum(map(bool, row)) > 1), 0)
    first, *below = rows[start:]
    number = sample[start][0]
    by_number = [choice for choice in wanted.texts if all(name.isdecimal() for name in choice)]
    if not by_number:
        return Header(first, number, hint=_BY_NUMBER)
    if not _is_header(first, below, wanted):
        if start:
            message = "has only one cell filled, and is read as a document; delete it if it is a title"
            warnings.warn(f"{path}: row {sample[0][0]} {message}", stacklevel=2)
        return Header([str(place + 1) for place in range(max(map(len, rows)))], 0, is_numbered=True)
    if set(by_number[0]) <= set(first):
        return Header(first, number)
    warnings.warn(f"{path}: row {number} is taken for a header, and not for a document", stacklevel=2)
    return Header(first, number, is_numbered=True)


def _is_header(first: list[str], below: list[list[str]], wanted: Wanted) -> bool:
    """People number the columns of a table that has a header too, which must not become a document."""
    filled = list(filter(None, first))
    if len(filled) > 1 and filled in ([str(start + step) for step in range(len(filled))] for start in (0, 1)):
        return True  # As pandas names columns that have no names.
    if likeness(first, wanted)[0]:
        return True
    columns = [[row[place] for row in below if place < len(row) and row[place]] for place in range(len(first))]
    return not any(map(_is_prose, first)) and any(map(_heads, first, columns))


def _heads(name: str, column: list[str]) -> bool:
    """Whether a cell is a word above numbers, or above a few labels that it is none of."""
    if not (name and column) or name in column or _NUMBER.fullmatch(name):
        return False
    return len(column) >= 5 * len(set(column)) or all(map(_NUMBER.fullmatch, column))


def _is_prose(cell: str) -> bool:
    """A survey's header can be long too, but it asks."""
    return "?" not in cell and " " in cell.strip() and (len(cell) >= 60 or cell.rstrip().endswith((".", "!")))


def table_under(
    header: Header, sample: list[Row], rows: Callable[[], Iterator[Row]], progress: Callable[[], float]
) -> Table:
    """`rows` gives all the cells of the rows under the header, and `sample` has the first of them."""

    def picked(places: list[int]) -> Iterator[Row]:
        width = max(places) + 1
        for number, cells in rows():
            padded = cells if len(cells) >= width else [*cells, *[None] * (width - len(cells))]
            yield number, [padded[place] for place in places]

    body = [cells for number, cells in sample if number > header.above]
    filled = {place for cells in body for place, cell in enumerate(cells) if not is_blank(cell)}
    names = header.names + [""] * (max(filled, default=0) + 1 - len(header.names))
    file_places = [place for place, name in enumerate(names) if name.strip() or place in filled]
    return Table(
        header=names,
        file_places=file_places,
        rows=picked,
        progress=progress,
        is_numbered=header.is_numbered,
        hint=header.hint,
    )
