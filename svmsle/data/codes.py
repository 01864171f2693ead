"""Codes: labels of which a document can have several, or none."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any, ClassVar

import numpy as np
import orjson

from svmsle.data.classes import UNLABELLED, Classes, Targets, commonest_spellings, has_label, in_order, typed
from svmsle.data.labels import MISSING_MARKS, Key, label_key, label_keys
from svmsle.errors import InputError, abridged
from svmsle.formats.blanks import is_blank
from svmsle.runtime.arrays import Mask, Vector

SEPARATORS = ";|#,"
_TICKED = frozenset({1, "x", "y", "yes", "true", "✓", "✔", "checked"})
_NO = frozenset({0, "n", "no", "false", "-", "unchecked"})
_NOT_TICKED = frozenset({None, *_NO, *MISSING_MARKS})


@dataclass(frozen=True)
class Codes(Classes):
    """A cell lists codes, or is a dict from columns to their cells. A column that is named after a code has ticks.

    A blank cell is a document with no code or, if `blanks_are_unlabelled`, one that no one has read.
    """

    blanks_are_unlabelled: bool = False

    are_codes: ClassVar[bool] = True
    noun: ClassVar[str] = "label"
    plural: ClassVar[str] = "labels"

    @classmethod
    def in_cells(cls, cells: Sequence[Any], listed: Sequence[str] | None, blanks_are_unlabelled: bool) -> Codes:
        """Several columns, or one that has only ticks, are a code each. `listed` chooses or groups codes."""
        columns = next((list(cell) for cell in cells if isinstance(cell, Mapping)), [])
        values = [value for cell in cells for value in values_in(cell)]
        are_ticks = len(columns) > 1 or (columns and all(map(_is_tick, values)))
        if are_ticks and listed:
            raise InputError("tick columns are chosen with --label-column, and not by listing classes")
        if are_ticks:
            return cls(tuple(columns), None, blanks_are_unlabelled)
        labels = list(chain.from_iterable(_split_all(values, ())))
        if not labels:
            raise InputError("no document has any label")
        if listed:
            chosen = Classes.listed(listed, labels)
            return cls(chosen.names, chosen.members, blanks_are_unlabelled)
        spellings = commonest_spellings(labels)
        are_strings = all(isinstance(label, str) for label in labels)
        names = typed(spellings) if columns or not are_strings else list(spellings.values())
        return cls(in_order(names), None, blanks_are_unlabelled)

    def in_brief(self) -> str:
        return f"{len(self)} labels that can go together" if len(self) > 1 else f"the label {self.names[0]}"

    def targets(self, labels: Sequence[Any]) -> Targets:
        """A row for each cell, which is all UNLABELLED for None. A code that is not ours is passed over."""
        targets = np.zeros((len(labels), len(self)), np.int64)
        for row, codes in enumerate(self.listed_in(labels)):
            if codes is None:
                targets[row] = UNLABELLED
            else:
                targets[row, [code for code in map(self._target, map(str, codes)) if code >= 0]] = 1
        return targets

    def listed_in(self, cells: Sequence[Any]) -> list[list[Any] | None]:
        """The codes of each cell, as it spells them."""
        # In a partly labelled table, nearly all are None.
        listed = iter(self._listed_in_given([cell for cell in cells if cell is not None]))
        return [None if cell is None else next(listed) for cell in cells]

    def _listed_in_given(self, cells: Sequence[Any]) -> list[list[Any] | None]:
        keys = set(map(label_key, self.known_labels()))
        columns = next((list(cell) for cell in cells if isinstance(cell, Mapping)), [])
        rows = list(map(values_in, cells))
        if len(columns) > 1 or (columns and label_key(columns[0]) in keys and all(_is_tick(row[0]) for row in rows)):
            found = [[name for name, value in (cell or {}).items() if _is_ticked(name, value)] for cell in cells]
        else:
            found = _split_all([row[0] for row in rows], keys)
        return [
            None if self.blanks_are_unlabelled and all(map(is_blank, row)) else codes
            for row, codes in zip(rows, found, strict=True)
        ]

    def foreign(self, labels: Sequence[Any], targets: Targets) -> list[Any]:
        return [
            next((code for code in codes or () if self._target(str(code)) < UNLABELLED), None)
            for codes in self.listed_in(labels)
        ]

    def named(self, targets: Targets) -> list[Any]:
        """A list of names for each document, or None."""
        return [
            None if row[0] < 0 else [name for name, has_it in zip(self.names, row, strict=True) if has_it]
            for row in targets.tolist()
        ]

    def presence(self, targets: Targets) -> Mask:
        return targets > 0

    def having(self, targets: Targets, target: int) -> Mask:
        return targets[:, target] > 0

    def lacking(self, targets: Targets, weights: Vector | None = None) -> Mask:
        """None, since a code that no document has is learnt as always absent."""
        return np.zeros(len(self), np.bool_)

    def counts(self, targets: Targets, weights: Vector | None = None) -> Vector:
        return ((targets > 0) * (1.0 if weights is None else weights[:, None])).sum(axis=0)

    def strata(self, targets: Targets) -> Targets:
        """Each document's rarest code, so that rare ones are on both sides of a split. Having none is one more."""
        by_rarity = np.argsort(self.counts(targets), kind="stable")
        has_code = np.column_stack([targets[:, by_rarity] > 0, np.ones(len(targets), np.bool_)])
        return np.where(has_label(targets), has_code.argmax(axis=1), UNLABELLED)


def cell_that_lists(names: Sequence[Any]) -> Any:
    """One of some supposed classes that is really a list: of other classes, or of the same parts as another."""
    keys = set(map(label_key, names))
    part_sets = set()
    for name in names:
        if isinstance(name, str) and len(_as_list(name) or ()) > 1:
            return name
        for separator in SEPARATORS if isinstance(name, str) else "":
            parts = frozenset(label_keys(name.split(separator))) - {None}
            if len(parts) > 1 and (parts <= keys or (separator, parts) in part_sets):
                return name
            part_sets.add((separator, parts))
    return None


def as_literal(cell: Any) -> Any:
    """The list or dict that a cell spells out in JSON or Python, or else the cell."""
    if isinstance(cell, str) and cell.strip()[:1] + cell.strip()[-1:] in ("[]", "{}", "()"):
        for parse in orjson.loads, ast.literal_eval:
            with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
                return parse(cell.strip())
    return cell


def spell_out_none(cells: Sequence[Any]) -> bool:
    """Whether a reader wrote out that a document has no code: as [] or, among ticks, as 0 or no."""
    values = [value for cell in cells if cell is not None for value in values_in(cell)]
    if any(_as_list(value) == [] for value in values):
        return True
    return all(map(_is_tick, values)) and not _NO.isdisjoint(map(label_key, values))


def values_in(cell: Any) -> list[Any]:
    return list(cell.values()) if isinstance(cell, Mapping) else [cell]


def _is_tick(value: Any) -> bool:
    return not isinstance(value, list) and (label_key(value) in _TICKED or label_key(value) in _NOT_TICKED)


def _is_ticked(column: str, value: Any) -> bool:
    """Survey tools repeat the column's name for a tick."""
    if not _is_tick(value) and label_key(value) != label_key(column):
        raise InputError(f"the tick column {column!r} has {abridged([repr(value)])}; write 1 or x, and 0 or nothing")
    return label_key(value) not in _NOT_TICKED


def _as_list(cell: Any) -> list[Any] | None:
    listed = as_literal(cell)
    return list(listed) if isinstance(listed, list | tuple | set | np.ndarray) else None


def _split_all(cells: Sequence[Any], known: Collection[Key | None]) -> list[list[Any]]:
    """The separator is the one that gives the fewest different codes. Others part only codes that occur alone."""
    lists = list(map(_as_list, cells))
    texts = {str(cell) for cell, listed in zip(cells, lists, strict=True) if listed is None and not is_blank(cell)}
    whole = {text for text in texts if label_key(text) in known}

    def keys_under(separator: str) -> set[Key | None]:
        return {*known, *(label_key(part) for text in texts - whole for part in text.split(separator))}

    used = [separator for separator in SEPARATORS if any(separator in text for text in texts - whole)]
    separator = min(used or SEPARATORS, key=lambda separator: len(keys_under(separator)))
    keys = keys_under(separator)

    def parts_of(text: str) -> Iterable[str]:
        for part in [text] if text in whole else text.split(separator):
            splits = (part.split(other) for other in used if other in part and label_key(part) not in known)
            yield from next((pieces for pieces in splits if set(map(label_key, pieces)) <= keys), [part])

    parts = {text: [part.strip() for part in parts_of(text)] for text in texts}
    found = (parts.get(str(cell), []) if listed is None else listed for cell, listed in zip(cells, lists, strict=True))
    return [[code for code in codes if not is_blank(code)] for codes in found]
