"""What every table format is read into."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from svmsle.formats.spelling import plain

# A row's number, as the file's own program shows it, and its cells.
Row = tuple[int, Sequence[Any]]


class StoredCell(NamedTuple):
    """A Parquet cell that is to be copied to the output. `array` keeps the type that its Python `value` loses."""

    value: Any
    array: Any
    place: int


class Wanted(NamedTuple):
    """The names that a reader should look for. `texts` has the choices of text columns, the best first.

    If it `keeps_all` columns, those of a Parquet file come as `StoredCell`s.
    """

    texts: list[tuple[str, ...]]
    others: list[str]
    keeps_all: bool = False

    @property
    def text_names(self) -> list[str]:
        return [name for choice in self.texts for name in choice]

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(self.text_names + self.others))


@dataclass(frozen=True)
class Table:
    """`rows` takes places in `header`, and gives those cells of every row that is not empty.

    `header` has the file's columns, then any dotted names that were wanted and found. `file_places` has
    the places of the former, less those with neither a name nor content. `hint` ends the message about a missing
    column. `most_kept` limits how many columns are worth keeping. `class_names` has what the numbers 0, 1, 2 stand
    for, by the `name_key` of their column.
    """

    header: list[str]
    file_places: Sequence[int]
    rows: Callable[[list[int]], Iterator[Row]]
    progress: Callable[[], float]
    unit: str = "row"
    is_numbered: bool = False
    hint: str = ""
    most_kept: int | None = None
    class_names: dict[str, list[str]] = field(default_factory=dict)


def value_of(cell: Any) -> Any:
    return cell.value if isinstance(cell, StoredCell) else cell


@lru_cache(maxsize=4096)
def name_key(name: str) -> str:
    """Column names match in any case and spacing."""
    return " ".join(plain(name).casefold().split())
