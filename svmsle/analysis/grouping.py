"""Turn a column into groups of documents, in their natural order."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from svmsle.data import from_python
from svmsle.data.labels import Key, label_keys, number_in
from svmsle.errors import DataWarning, InputError
from svmsle.runtime.arrays import Ids

# What reports call the group of blank cells.
BLANK_GROUP = "(blank)"
# These names sort as their dates do. Weeks are those of ISO 8601, which start on Monday.
PERIOD_FORMATS = {"week": "%G-W%V", "month": "%Y-%m", "year": "%Y"}

# The ways to write a date, by the periods that they are fine enough for.
_DAY_FORMATS = (
    "%Y-%m-%d",
    "%Y/%m/%d",
    "%Y.%m.%d",
    "%Y%m%d",
    "%d.%m.%Y",
    "%d %b %Y",
    "%d-%b-%Y",
    "%d-%b-%y",
    "%b %d %Y",
)
_MONTH_FORMATS = ("%Y-%m", "%Y/%m", "%m/%Y", "%b %Y", "%b-%Y", "%Y %b")
_FORMATS_FOR = {
    "week": _DAY_FORMATS,
    "month": (*_MONTH_FORMATS, *_DAY_FORMATS),
    "year": ("%Y", *_MONTH_FORMATS, *_DAY_FORMATS),
    None: (*_MONTH_FORMATS, *_DAY_FORMATS, "%b"),
}
_DAY_FIRST = ("%d/%m/%Y", "%d-%m-%Y", "%d/%m/%y")
_MONTH_FIRST = ("%m/%d/%Y", "%m-%d-%Y", "%m/%d/%y")
_TIME = re.compile(r"[ t]\d\d?:\d\d.*")
_MONTH_NAME = re.compile(
    r"\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\b\.?"
)
_DIGITS = re.compile(r"(\d{1,15})")


@dataclass(frozen=True, eq=False)
class Grouping:
    """`values` name the groups: numbers, then dates, then words, then None for blank cells.

    `numbers` has each document's place among them.
    """

    values: list[Any]
    numbers: Ids

    @classmethod
    def of(cls, cells: Sequence[Any], period: str | None = None, column: str = "by") -> Grouping:
        """Cells are the same if they would be the same label. With a `period`, they are dates, and it joins them."""
        if period is not None and period not in PERIOD_FORMATS:
            raise InputError(f"period must be one of {', '.join(PERIOD_FORMATS)}, not {period!r}")
        keys = label_keys(cells)
        spellings: dict[Key, Any] = {}
        for key, cell in zip(keys, cells, strict=True):
            if key is not None and key not in spellings:
                spellings[key] = _plain(cell)
        value_of = _periods(spellings, period, column) if period else _in_order(spellings, column)

        values = list(dict.fromkeys(value_of.values()))
        if None in keys:
            values.append(None)
        place_of = {value: place for place, value in enumerate(values)}
        return cls(values, np.array([place_of[None if key is None else value_of[key]] for key in keys], np.int64))

    @classmethod
    def of_array(cls, by: Any, documents: int, period: str | None = None) -> Grouping | None:
        """For what a Python caller gives, which may be no `by`."""
        if by is None:
            if period is not None:
                raise InputError("period groups the dates of by, so give by too")
            return None
        if isinstance(by, np.ndarray) and by.dtype.kind == "M":
            by = by.astype("datetime64[s]")  # As objects, nanoseconds would be integers.
        return cls.of(from_python.column("by", by, documents).tolist(), period)

    @property
    def sizes(self) -> Ids:
        return np.bincount(self.numbers, minlength=len(self.values))


class _AmbiguousDates(InputError):
    pass


def _plain(cell: Any) -> Any:
    """A number, or else trimmed text."""
    if isinstance(cell, np.number | np.bool_):
        cell = cell.item()
    if isinstance(cell, int | float):
        return cell
    return str(cell).strip().removesuffix(" 00:00:00")


def _in_order(spellings: dict[Key, Any], column: str) -> dict[Key, Any]:
    try:
        dates = _dates_among([key for key in spellings if number_in(key) is None], None, column)
    except _AmbiguousDates as error:
        warnings.warn(f"{error}; until then, they are in the order of their digits", DataWarning, stacklevel=2)
        dates = {}

    def order(key: Key) -> tuple[int, Any, str]:
        if (number := number_in(key)) is not None:
            return 0, number, str(key)
        if key in dates:
            return 1, dates[key], str(key)
        # "wave 2" comes before "wave 10".
        return 2, [int(part) if place % 2 else part for place, part in enumerate(_DIGITS.split(str(key)))], str(key)

    return {key: spellings[key] for key in sorted(spellings, key=order)}


def _periods(spellings: dict[Key, Any], period: str, column: str) -> dict[Key, str]:
    dates = _dates_among(list(spellings), period, column)
    for key, spelling in spellings.items():
        if key not in dates:
            raise InputError(
                f"{column} cannot be grouped by {period}, because {spelling!r:.60} is not a date within one; "
                "write dates as 2024-01-31, and leave unknown ones blank"
            )
    return {key: dates[key].strftime(PERIOD_FORMATS[period]) for key in sorted(dates, key=dates.__getitem__)}


def _dates_among(keys: list[Key], period: str | None, column: str) -> dict[Key, datetime]:
    """The whole column decides whether the day or the month comes first."""
    texts = {key: _MONTH_NAME.sub(r"\1", _TIME.sub("", str(key))).replace(",", "") for key in keys}
    distinct = dict.fromkeys(texts.values())
    certain = _parsed(distinct, _FORMATS_FOR[period])
    others = [text for text in distinct if text not in certain]
    day_first = _parsed(others, _DAY_FIRST)
    month_first = _parsed(others, _MONTH_FIRST)
    is_year_enough = period == "year" and day_first.keys() == month_first.keys()
    if day_first.keys() > month_first.keys() or is_year_enough:
        dates = certain | day_first
    elif day_first.keys() < month_first.keys() or day_first == month_first:
        dates = certain | month_first
    else:
        unclear = next(text for text in others if day_first.get(text) != month_first.get(text))
        raise _AmbiguousDates(
            f"the dates of {column}, such as {unclear}, do not agree on or do not show whether the day or the month "
            "comes first; write them as 2024-01-31"
        )
    return {key: dates[text] for key, text in texts.items() if text in dates}


def _parsed(texts: Iterable[str], formats: Sequence[str]) -> dict[str, datetime]:
    """Each text that fits a format, by the first that it fits."""
    dates = {}
    for text in texts:
        for form in formats:
            # Without its zeros, 202411 would be read as 1 January.
            if form != "%Y%m%d" or len(text) == len("20240131"):
                with suppress(ValueError):
                    dates[text] = datetime.strptime(text, form)
                    break
    return dates
