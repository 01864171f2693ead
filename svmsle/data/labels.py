"""When a label is missing, and when two are the same. Files and Python both go by these rules."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from svmsle.formats.blanks import is_blank
from svmsle.formats.spelling import plain
from svmsle.runtime.arrays import Ids

Key = str | int

_NUMBER = re.compile(r"[-+]?(\d{1,15}(\.\d*|,\d\d?)?|\.\d+)(e[-+]?\d\d?)?")
_WHOLE_NUMBER = re.compile(r"([-+]?(?:0|[1-9]\d{0,14}))(\.0*|,00?)?")
# R, Excel and pandas write these for a missing value, but among words any of them can be a class.
MISSING_MARKS = frozenset({"na", "n/a", "#n/a", "nan", "null", "<na>", "none"})
BOOLEANS = frozenset({"false", "true"})


def label_key(label: Any) -> Key | None:
    """What a label is compared by, or None if it is blank.

    `Pos` equals `pos `, and `1` equals `1.0`. Codes such as `1.1` and `1.10`, or `01` and `1`, differ.
    """
    if is_blank(label):
        return None
    text = " ".join(plain(str(label)).casefold().split())
    whole = _WHOLE_NUMBER.fullmatch(text)
    return int(whole[1]) if whole else text or None


def number_in(key: Key | None) -> int | float | None:
    """The value of a label that could be a number."""
    if not isinstance(key, str):
        return key
    if not _NUMBER.fullmatch(key):
        return None
    number = float(key.replace(",", "."))
    return int(number) if number.is_integer() and abs(number) < 2**53 else number


def are_words(keys: Iterable[Key | None]) -> bool:
    """Whether NA and its like are labels beside these. Among numbers, or true and false, they are missing."""
    others = {key for key in keys if key is not None and key not in MISSING_MARKS}
    return others != BOOLEANS and any(number_in(key) is None for key in others)


def label_keys(cells: Sequence[Any]) -> list[Key | None]:
    """The key of each cell of a column, and None where it is missing."""
    spellings = [None if is_blank(cell) else str(cell) for cell in cells]
    key_of = {spelling: label_key(spelling) for spelling in set(spellings)}
    if not are_words(key_of.values()):
        key_of = {spelling: None if key in MISSING_MARKS else key for spelling, key in key_of.items()}
    return list(map(key_of.__getitem__, spellings))


def is_missing(cell: Any) -> bool:
    """For a cell that is no word, such as a number or a list."""
    key = label_key(cell)
    return key is None or key in MISSING_MARKS


def groups_of(cells: Sequence[Any]) -> Ids:
    """Equal numbers for equal cells. A missing cell is a group of its own."""
    first_rows: dict[Key, int] = {}
    keys = label_keys(cells)
    return np.array([row if key is None else first_rows.setdefault(key, row) for row, key in enumerate(keys)], np.int64)
