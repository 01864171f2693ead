"""In a table that is only partly labelled: which rows have been read, and which of those were drawn at random."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from svmsle.data.classes import Classes
from svmsle.data.codes import Codes, spell_out_none, values_in
from svmsle.data.labels import MISSING_MARKS, label_key, label_keys
from svmsle.errors import DataWarning, InputError, abridged
from svmsle.formats.blanks import is_blank
from svmsle.formats.labels_file import CHOSEN, RANDOM, SELECTION
from svmsle.runtime.arrays import Mask

SELECTION_COLUMN = SELECTION
# What R, Excel and pandas write in an empty cell. A person may well mean the other two.
_EXPORTED_BLANKS = MISSING_MARKS - {"none", "n/a"}


class Sampling(NamedTuple):
    """`is_listed` has the rows that were picked for labelling, at random or not."""

    is_random: Mask
    is_listed: Mask

    @classmethod
    def in_column(cls, cells: Sequence[Any] | None) -> Sampling | None:
        """None if there is no such column, or it is about something else."""
        keys = label_keys([None if label_key(cell) in MISSING_MARKS else cell for cell in cells or ()])
        if not {RANDOM, CHOSEN} & set(keys):
            return None
        if others := set(keys) - {RANDOM, CHOSEN, None}:
            raise InputError(
                f"{SELECTION_COLUMN} has {abridged(sorted(map(repr, others)))}; write {RANDOM} for a row that was "
                f"drawn at random, {CHOSEN} for any other labelled row, and nothing for the rest"
            )
        return cls(np.array([key == RANDOM for key in keys]), np.array([key is not None for key in keys]))

    @classmethod
    def of_array(cls, cells: Sequence[Any]) -> Sampling:
        """For what a Python caller gives, which may also be a mask of the random rows."""
        if all(isinstance(cell, bool | np.bool_) for cell in cells):
            return cls(np.array(cells), np.array(cells))
        if (selection := cls.in_column(cells)) is None:
            raise InputError(f"{SELECTION_COLUMN} must hold {RANDOM!r}, {CHOSEN!r} and None, or else True and False")
        return selection


def as_read(classes: Classes) -> Classes:
    """For cells in which only None is unread."""
    return replace(classes, blanks_are_unlabelled=False) if isinstance(classes, Codes) else classes


def are_unfilled(cells: Sequence[Any], meant: Sequence[Any]) -> Mask:
    """The cells that hold only blanks, or NA and its like. A label that is `meant` is never a blank."""
    marks = _marks_of_blanks(meant)
    return np.array(
        [all(is_blank(value) or _is_mark(value, marks) for value in values_in(cell)) for cell in cells], np.bool_
    )


def with_none_at(cells: Sequence[Any], rows: Mask) -> list[Any]:
    return [None if is_chosen else cell for cell, is_chosen in zip(cells, rows.tolist(), strict=True)]


def without_exported_blanks(cells: Sequence[Any], meant: Sequence[Any]) -> list[Any]:
    """Label cells with None for NA and its like, unless that is one of the `meant` labels.

    As a class, it would make every unread row a labelled one.
    """
    marks = _marks_of_blanks(meant)
    spellings = {value for cell in cells for value in values_in(cell) if isinstance(value, str)}
    blanks = {spelling for spelling in spellings if _is_mark(spelling, marks)}
    if not blanks:
        return list(cells)
    message = f"{abridged(sorted(map(repr, blanks)))} is taken for no label; if it is a class, list it in --classes"
    warnings.warn(message, DataWarning, stacklevel=2)

    def cleaned(cell: Any) -> Any:
        if isinstance(cell, dict):
            return {column: cleaned(value) for column, value in cell.items()}
        return None if isinstance(cell, str) and cell in blanks else cell

    return list(map(cleaned, cells))


def with_unread_as_none(
    cells: Sequence[Any], meant: Sequence[Any], selection: Sampling | None, advice: str | None
) -> list[Any]:
    """Cells of codes to count, where an unfilled one could be unread or have no code.

    It is unread unless the selection lists it. With no selection, some other row must show how "no code" is
    written, or else it is an error that gives the `advice`. With no advice, the user has settled it.
    """
    is_unfilled = are_unfilled(cells, meant)
    if selection is not None:
        return with_none_at(cells, is_unfilled & ~selection.is_listed)
    unclear = sum(cell is not None for cell in compress(cells, is_unfilled))
    if advice and unclear and not blanks_are_unread([cells], meant):
        raise InputError(
            f"the labels of {unclear:,} of the {len(cells):,} rows are blank, which could mean that no one "
            f"has read them or that they have none of the codes; {advice}"
        )
    return with_none_at(cells, is_unfilled)


def with_evident_unread_as_none(cells: list[Any], meant: Sequence[Any] = ()) -> list[Any]:
    """The cells of codes of a whole table, to learn from or to score."""
    is_unfilled = are_unfilled(cells, meant)
    return with_none_at(cells, is_unfilled) if is_unfilled.any() and blanks_are_unread([cells], meant) else cells


def blanks_are_unread(batches: Iterable[Sequence[Any]], meant: Sequence[Any]) -> bool:
    """In a table of codes, an unfilled cell has no code, unless other cells spell that out or all are unfilled."""
    is_any_filled = False
    for cells in batches:
        filled = list(compress(cells, ~are_unfilled(cells, meant)))
        if spell_out_none(filled):
            return True
        is_any_filled = is_any_filled or bool(filled)
    return not is_any_filled


def _marks_of_blanks(meant: Sequence[Any]) -> frozenset[str]:
    return _EXPORTED_BLANKS - set(map(label_key, meant))


def _is_mark(value: Any, marks: frozenset[str]) -> bool:
    return isinstance(value, str) and label_key(value) in marks
