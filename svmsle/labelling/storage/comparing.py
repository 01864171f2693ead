"""Compare LABELS as it was found with the journal and with DATA.

A row's stamp says which answer its cells were written from. Cells that differ from that answer have been edited. Cells
that agree with it are at worst out of date, as after a crash, or when a spreadsheet saves what it opened an hour ago.
"""

from typing import NamedTuple

from svmsle.data.labels import is_missing
from svmsle.labelling.storage.answers import BLANK, Answer, labels_in
from svmsle.labelling.storage.history import History
from svmsle.labelling.storage.sheet import Sheet, TextColumns
from svmsle.labelling.storage.table_file import StoredTable


class Differences(NamedTuple):
    """The rows that the file has `edited`, with their `stamps`, and those for which it is `behind` the journal."""

    edited: dict[str, Answer]
    stamps: dict[str, int]
    behind: list[str]
    # Rows that were answered on the page too, after the version that was edited.
    contested: list[str]


def places_by_key(stored: StoredTable) -> dict[str, int]:
    """Of a row that has been copied, the first counts."""
    places: dict[str, int] = {}
    for place, key in enumerate(stored.keys):
        if key:
            places.setdefault(key, place)
    return places


def compare_answers(stored: StoredTable, history: History, multi_label: bool) -> Differences:
    places = places_by_key(stored)
    labels = labels_in([row.label for row in stored.rows], history.classes, multi_label)
    found = Differences({}, {}, [], [])
    for key, place in places.items():
        row = stored.rows[place]
        current = history.answers.get(key, BLANK)
        cells = labels[place], _as_written(row.rationale)
        if cells == current.cells:
            continue
        written = history.version(key, row.serial)
        if written and cells == written.cells:
            found.behind.append(key)
            continue
        # A row whose label was cleared is as if it had never been shown.
        flags = BLANK if cells[0] is None else current._replace(is_skipped=False)
        found.edited[key] = flags._replace(labels=cells[0], rationale=cells[1])
        found.stamps[key] = row.serial
        if written and written.cells != current.cells:
            found.contested.append(key)
    found.behind.extend(
        key for key, answer in history.answers.items() if key not in places and answer.labels is not None
    )
    return found


def _as_written(cell: str) -> str:
    """A rationale without what saving it elsewhere may have added."""
    return "" if is_missing(cell) else cell.replace("\r\n", "\n").strip()


def added_columns(stored: StoredTable, sheet: Sheet) -> TextColumns:
    """The columns that only the file has, such as notes, in the order of the sheet's rows."""
    places = places_by_key(stored)
    return {
        name: [cells[places[key]] if key in places else "" for key in sheet.keys]
        for name, cells in stored.columns.items()
        if name not in sheet.columns
    }


def has_other_content(stored: StoredTable, sheet: Sheet) -> bool:
    """Whether the file has rows, or cells in DATA's columns, that writing it again would lose."""
    row_of = {key: row for row, key in enumerate(sheet.keys)}
    rows = [row_of[key] for key in places_by_key(stored) if key in row_of]
    if len(rows) < len(stored.keys):
        return True
    return any(
        cell != ours[row] and cell.split() != ours[row].split()
        for name, ours in sheet.columns.items()
        if name in stored.columns
        for cell, row in zip(stored.columns[name], rows, strict=True)
    )
