"""In a table that is only partly labelled: which rows have been read, and which of those were drawn at random."""

from __future__ import annotations

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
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


def without_exported_blanks(cells: Sequence[Any], meant: Iterable[Any]) -> list[Any]:
    """Label cells with None for NA and its like, unless that is one of the `meant` classes.

    As a class, it would make every unread row a labelled one.
    """
    marks = _EXPORTED_BLANKS - set(map(label_key, meant))
    spellings = {value for cell in cells for value in values_in(cell) if isinstance(value, str)}
    blanks = {spelling for spelling in spellings if label_key(spelling) in marks and not is_blank(spelling)}
    if not blanks:
        return list(cells)
    message = f"{abridged(sorted(map(repr, blanks)))} is taken for no label; if it is a class, list it in --classes"
    warnings.warn(message, DataWarning, stacklevel=2)

    def cleaned(cell: Any) -> Any:
        if isinstance(cell, dict):
            return {column: cleaned(value) for column, value in cell.items()}
        return None if isinstance(cell, str) and cell in blanks else cell

    return list(map(cleaned, cells))


def with_unread_as_none(cells: Sequence[Any], selection: Sampling | None, advice: str | None) -> list[Any]:
    """Cells of codes to count, where a blank one could be unread or have no code.

    It is unread unless the selection lists it. With no selection, some other row must show how "no code" is
    written, or else the doubt is an error that gives the `advice`. With no advice, the user has settled it.
    """
    is_empty = np.array([cell is not None and all(map(is_blank, values_in(cell))) for cell in cells])
    if selection is not None:
        is_empty &= ~selection.is_listed
    elif advice and is_empty.any():
        written = [cell for cell, empty in zip(cells, is_empty, strict=True) if cell is not None and not empty]
        if written and not spell_out_none(written):
            raise InputError(
                f"the labels of {is_empty.sum():,} of the {len(cells):,} rows are blank, which could mean that no one "
                f"has read them or that they have none of the codes; {advice}"
            )
    return [None if empty else cell for cell, empty in zip(cells, is_empty, strict=True)]


def blanks_are_unread(batches: Iterable[Sequence[Any]]) -> bool:
    """In a table of codes, a blank cell has no code, unless other cells spell that out or all are blank."""
    is_any_filled = False
    for cells in batches:
        if spell_out_none(cells):
            return True
        is_any_filled = is_any_filled or not all(map(is_unfilled, cells))
    return not is_any_filled


def with_evident_unread_as_none(cells: list[Any]) -> list[Any]:
    """The cells of codes of a whole table, to learn from or to score."""
    return with_blanks_as_none(cells) if any(map(is_unfilled, cells)) and blanks_are_unread([cells]) else cells


def with_blanks_as_none(cells: list[Any]) -> list[Any]:
    return [None if is_unfilled(cell) else cell for cell in cells]


def is_unfilled(cell: Any) -> bool:
    return all(
        is_blank(value) or (isinstance(value, str) and label_key(value) in _EXPORTED_BLANKS)
        for value in values_in(cell)
    )
