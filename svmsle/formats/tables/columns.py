"""Choose a table's columns by their names."""

import warnings
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import NamedTuple

from svmsle.errors import FileError, InputError, abridged
from svmsle.formats.files import FilePath
from svmsle.formats.labels_file import is_labels_header
from svmsle.formats.tables.nested import leaves
from svmsle.formats.tables.table import Table, Wanted, name_key, value_of

_OUR_OUTPUT = ("label", "margin", "true_label")
# Prodigy shows a label, and keeps here whether it was accepted.
_ANSWER = "answer"
_ROWS_FOR_MESSAGE = 20
_SHORTEST_TEXT = 20


@dataclass(frozen=True)
class ColumnNames:
    """Where a file keeps things.

    Unnamed, the text and label columns are the remembered ones if the table has them, and else `text`
    and `label`. Only `other_columns` and the columns that are named must exist.
    """

    text_columns: tuple[str, ...] = ()
    label_column: str | None = None
    id_column: str | None = None
    encoding: str | None = None
    group_column: str | None = None
    rationale_columns: tuple[str, ...] = ()
    # With several labels for a document, a label cell is a dict from each of these columns, and the first, to its cell.
    is_multi_label: bool = False
    more_label_columns: tuple[str, ...] = ()
    other_columns: tuple[str, ...] = ()
    optional_columns: tuple[str, ...] = ()
    keep_all_columns: bool = False
    remembered_text_columns: tuple[str, ...] = ()
    remembered_label_column: str | None = None

    def for_labels(self, is_multi_label: bool) -> "ColumnNames":
        """With one label for a document, or with several."""
        if not is_multi_label and (self.more_label_columns or len(self.rationale_columns) > 1):
            subject = "labels" if self.more_label_columns else "rationales"
            raise InputError(f"several columns of {subject} need --multi-label")
        return replace(self, is_multi_label=is_multi_label)

    @property
    def names_columns(self) -> bool:
        return bool(self.text_columns or self.label_column or self.id_column or self.other_columns)

    @property
    def text_choices(self) -> list[tuple[str, ...]]:
        if self.text_columns:
            return [tuple(self.text_columns)]
        return [tuple(self.remembered_text_columns), ("text",)] if self.remembered_text_columns else [("text",)]

    @property
    def label_choices(self) -> list[str]:
        if self.label_column:
            return [self.label_column]
        return [self.remembered_label_column, "label"] if self.remembered_label_column else ["label"]

    @property
    def wanted(self) -> Wanted:
        named_id = [self.id_column] if self.id_column else []
        others = [*self.label_choices, *self.more_label_columns, *named_id, *self.other_columns, *self.optional_columns]
        return Wanted(self.text_choices, others, self.keep_all_columns)


class ColumnPlaces(NamedTuple):
    """Places in a table's header."""

    texts: list[int]
    label: int | None
    answer: int | None
    id: int | None
    others: dict[str, int]
    codes: list[int]

    @property
    def places(self) -> list[int]:
        every = [*self.texts, self.label, self.answer, self.id, *self.others.values(), *self.codes]
        return sorted({place for place in every if place is not None})


def choose_columns(path: FilePath, table: Table, column_names: ColumnNames, labelled: bool) -> ColumnPlaces:
    def find(name: str) -> int | None:
        return _place(path, table, name)

    def require(name: str, option: str = "") -> int:
        place = find(name)
        if place is None:
            raise _missing(path, table, name, option)
        return place

    # Once a table has one of a choice's columns, the others are required: a title must not drop out silently.
    begun = (choice for choice in column_names.text_choices if any(find(name) is not None for name in choice))
    texts = [require(name, "--text-column") for name in next(begun, column_names.text_choices[0])]
    label = next((place for place in map(find, column_names.label_choices) if place is not None), None)
    if not column_names.label_column and label == find("label") and None not in map(find, _OUR_OUTPUT):
        if labelled:
            raise FileError(path, "has svmsle's own predictions under 'label'; name the column of true labels")
        label = None
    if label is None and (labelled or column_names.label_column):
        raise _missing(path, table, column_names.label_choices[0], "--label-column")
    if labelled and label in texts:
        raise FileError(path, f"the column {table.header[label]!r} cannot be both the labels and a text to learn from")
    if column_names.id_column:
        id_place: int | None = require(column_names.id_column)
    else:
        named_id = [place for place in table.file_places if name_key(table.header[place]) == "id"]
        id_place = min(named_id, key=lambda place: table.header[place] != "id", default=None)
    others = _all_columns(path, table) if column_names.keep_all_columns else {}
    others.update((name, require(name)) for name in column_names.other_columns)
    others.update((name, require(name)) for name in column_names.optional_columns if find(name) is not None)
    has_answers = _ANSWER in table.header and label is not None and table.header.index(_ANSWER) not in [label, *texts]
    answer = table.header.index(_ANSWER) if has_answers and not is_labels_header(table.header) else None
    codes = []
    if column_names.is_multi_label and label is not None:
        codes = [label, *(require(name, "--label-column") for name in column_names.more_label_columns)]
    return ColumnPlaces(texts=texts, label=label, answer=answer, id=id_place, others=others, codes=codes)


def _place(path: FilePath, table: Table, name: str) -> int | None:
    alike = [place for place, cell in enumerate(table.header) if name_key(cell) == name_key(name)]
    found = [place for place in alike if table.header[place] == name] or alike
    if len(found) > 1:
        raise FileError(path, f"has {len(found)} columns named {name!r}; rename all but one")
    if found:
        return found[0]
    if table.is_numbered and name.isdecimal() and 1 <= int(name) <= len(table.header):
        return int(name) - 1
    return None


def _missing(path: FilePath, table: Table, name: str, option: str) -> FileError:
    lengths = _text_lengths(table)
    names = list(lengths)
    if option == "--text-column":
        names.sort(key=lambda column: -max(lengths[column], _SHORTEST_TEXT))
    present = abridged(list(map(repr, names)), 30) or "none"
    advice = f" (choose with {option})" if option and names else ""
    hint = f"; {table.hint}" if table.hint else ""
    return FileError(path, f"has no column {name!r}; its columns are: {present}{advice}{hint}")


def _text_lengths(table: Table) -> dict[str, int]:
    """Each column's name, even a nested one's, with the length of its longest text in the first rows."""
    places = [place for place in table.file_places if table.header[place].strip()]
    names = [table.header[place].strip() for place in places]
    lengths = dict.fromkeys(names, 0)
    with suppress(FileError):  # Under a wrong header rows fail too, but the header is the cause.
        for _, cells in islice(table.rows(places), _ROWS_FOR_MESSAGE) if places else ():
            for name, value in chain.from_iterable(map(leaves, map(value_of, cells), names)):
                lengths[name] = max(lengths.get(name, 0), len(value) if isinstance(value, str) else 0)
    return lengths


def _all_columns(path: FilePath, table: Table) -> dict[str, int]:
    """Every column under a name of its own."""
    kept = table.file_places[: table.most_kept]
    if len(kept) < len(table.file_places):
        message = (
            f"{path}: its records have {len(table.file_places):,} different keys; only the first {len(kept):,} are kept"
        )
        warnings.warn(message, stacklevel=2)
    columns: dict[str, int] = {}
    for place in kept:
        name = table.header[place] if table.header[place].strip() else f"column {place + 1}"
        while name in columns:
            name += f" ({place + 1})"
        columns[name] = place
    return columns
