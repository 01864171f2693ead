"""Read and write LABELS itself."""

import codecs
import os
import re
import shutil
from collections.abc import Iterable, Mapping
from itertools import count
from pathlib import Path
from typing import NamedTuple

from svmsle.errors import FileError
from svmsle.formats import labels_file
from svmsle.formats.documents import read_documents
from svmsle.formats.files import FilePath, whole_file
from svmsle.formats.formulas import guarded
from svmsle.formats.tables.columns import ColumnNames
from svmsle.formats.tables.table import name_key
from svmsle.labelling.storage.keys import KEY
from svmsle.labelling.storage.sheet import Sheet, TextColumns
from svmsle.reports.tables import text_cells

_STAMP = re.compile(rf"({KEY.pattern})(?:\.([0-9]{{1,15}}))?")

# Changes whenever any program writes the file. None if there is no file.
Signature = tuple[int, int, int] | None


class StoredRow(NamedTuple):
    """Our cells of a row. `serial` is the entry of the journal that they show, or 0."""

    label: str = ""
    rationale: str = ""
    selection: str = ""
    serial: int = 0


class StoredTable(NamedTuple):
    """LABELS as it was found. A key is None where a row has no stamp. `places` are the rows' numbers."""

    keys: list[str | None]
    rows: list[StoredRow]
    columns: TextColumns
    places: list[int | str]


class ChangedMeanwhileError(Exception):
    """Another program saved the file while its next version was being written."""


def signature_of(file: FilePath | int) -> Signature:
    try:
        status = os.stat(file)
    except FileNotFoundError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size


def read_table(path: FilePath) -> StoredTable:
    """A file that is absent or empty has no rows."""
    if not os.path.exists(path) or not os.path.getsize(path):
        return StoredTable([], [], {}, [])
    columns: TextColumns = {}
    places: list[int | str] = []
    if labels_file.may_be_labels_file(path):
        names = ColumnNames(text_columns=(labels_file.STAMP,), other_columns=labels_file.COLUMNS, keep_all_columns=True)
        table = read_documents(path, names)
        columns = {name: text_cells(column) for name, column in table.others.items()}
        places = table.places
    if not columns:
        cause = f"lacks the column {labels_file.STAMP}, so svmsle label did not write it and will not overwrite it"
        raise FileError(path, f"{cause}; to go on from its labels, give it as DATA with a new name for LABELS")
    *ours, stamp_cells = (columns[name] for name in labels_file.COLUMNS)
    columns = {name: cells for name, cells in columns.items() if name_key(name) not in labels_file.COLUMNS}
    stamps = [_STAMP.fullmatch(cell.strip()) for cell in stamp_cells]
    serials = [int(stamp[2] or 0) if stamp else 0 for stamp in stamps]
    keys = [stamp[1] if stamp else None for stamp in stamps]
    return StoredTable(keys, list(map(StoredRow, *ours, serials)), columns, places)


class LabelsWriter:
    """The user's cells are encoded once, so that each new version of the file costs little more than its bytes."""

    def __init__(self, sheet: Sheet) -> None:
        self._header = codecs.BOM_UTF8 + _encoded([*sheet.columns, *labels_file.COLUMNS]) + b"\r\n"
        self._places = {key: place for place, key in enumerate(sheet.keys)}
        self._starts = list(map(_encoded, zip(*sheet.columns.values(), strict=True)))
        self._ends = [_line_end(key, StoredRow()) for key in sheet.keys]
        self._rows: dict[str, StoredRow] = {}

    def write(self, path: FilePath, rows: Mapping[str, StoredRow], expected: Signature) -> Signature:
        """Replace the file, if it is still the `expected` one. Keys that are not in `rows` are blank."""
        for key, row in rows.items():
            if row != self._rows.get(key) and key in self._places:
                self._rows[key] = row
                self._ends[self._places[key]] = _line_end(key, row)
        with whole_file(path) as file:
            file.write(self._header)
            file.writelines(map(bytes.__add__, self._starts, self._ends))
            file.flush()
            os.fsync(file.fileno())  # So that hardly any time passes between the check and the renaming.
            written = signature_of(file.fileno())
            if signature_of(path) != expected:
                raise ChangedMeanwhileError
        return written


def _line_end(key: str, row: StoredRow) -> bytes:
    stamp = f"{key}.{row.serial}" if row.serial else key
    return b"," + _encoded([row.label, row.rationale, row.selection, stamp]) + b"\r\n"


def _encoded(cells: Iterable[str]) -> bytes:
    """Readers drop the leading spaces of a cell that is not quoted."""
    quoted = ('"' + guarded(cell).replace('"', '""') + '"' if cell else "" for cell in cells)
    return ",".join(quoted).encode(errors="replace")


def keep_copy(path: FilePath) -> Path:
    """Copy the file to a name beside it that is not taken. A last copy with the same content will do."""
    original = Path(path)
    earlier = None
    for number in count(1):
        copy = original.with_name(f"{original.stem}.backup-{number}{original.suffix}")
        if not os.path.lexists(copy):
            break
        earlier = copy
    content = original.read_bytes()
    if earlier and earlier.is_file() and earlier.read_bytes() == content:
        return earlier
    with whole_file(copy) as file:
        shutil.copymode(original, file.name)
        file.write(content)
    return copy
